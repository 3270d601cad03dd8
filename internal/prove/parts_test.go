package prove

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const fileTools = `
-- dogwood.yaml --
upstreams: [{name: files, mcp: {command: [server]}}]
-- contracts/tools.yaml --
{name: read, version: 1, description: d, permission: read, paths: [path], input_schema: {type: object, required: [path], properties: {path: {type: string}}}}
---
{name: local, version: 1, description: d, permission: write, upstream: files, paths: [path], input_schema: {type: object, properties: {path: {type: string}}}}
---
{name: many, version: 1, description: d, permission: read, paths: [paths], input_schema: {type: object, properties: {paths: {type: array, items: {type: string}}}}}
---
name: move
version: 1
description: d
permission: write
paths: [from, to]
input_schema: {type: object, required: [from, to], properties: {from: {type: string}, to: {type: string}}}
---
{name: run, version: 1, description: d, permission: exec, shell: {argument: command}, input_schema: {type: object, properties: {command: {type: string}}}}
---
name: strict
version: 1
description: d
permission: exec
shell: {argument: command, opaque: deny}
input_schema: {type: object, properties: {command: {type: string}}}
-- policies/p.cedar --
permit (principal, action, resource);
`

// settleOnParts returns the outcome of a claim about one tool, under one forbid.
func settleOnParts(t *testing.T, forbid, claim, tool, condition string) (*workspace.Workspace, *Outcome) {
	ws := workspacetest.Load(t, fileTools+"forbid (principal, action, resource) when { "+forbid+" };")
	permit := fmt.Sprintf("permit (principal, action, resource == Tool::%q) when { %s };", tool, condition)
	result, err := run(t, ws, fmt.Sprintf("proofs: [{name: it, %s: %s}]", claim, strconv.Quote(permit)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return ws, result.Proofs[0]
}

func TestClaimsAboutParts(t *testing.T) {
	testenv.Program(t, "z3")
	const (
		env    = `context has part.name && context.part.name == ".env"`
		etc    = `context has part.path && context.part.path like "/etc/*"`
		srv    = `context has part.path && context.part.path like "/srv/*"`
		writes = `context has part.writes && context.part.writes`
		push   = `context has part.program && context.part.program == "git" && context.part.subcommand == "push"`
		forced = push + ` && context.part.flags.contains("--force")`
	)
	for _, c := range []struct{ forbid, claim, tool, condition, status, says string }{
		{env, Never, "read", env, Proved, ""},
		{env, Never, "run", `context has part.path && context.part.path like "*/.env"`, Proved, ""},
		{env, Never, "read", `context.path like "*/.env"`, Proved, ""},
		{env, Never, "move", `context.to == "/a/.env"`, Proved, ""},
		{env, Never, "many", etc, Refuted, `"paths":["/etc/`},
		{env, Never, "run", etc, Refuted, "/etc/"},
		{etc, Never, "read", `context.path like "*etc/*"`, Refuted, ""},
		{forced, Never, "run", push, Refuted, `"command":"git push"`},
		{push, Never, "run", forced, Proved, ""},
		{env, Never, "run", `context has part.opaque`, Refuted, "a person confirms"},
		{env, Never, "strict", `context has part.opaque`, Proved, ""},

		{etc, Always, "read", srv, Proved, ""},
		{etc, Always, "read", `context.path like "/srv/*"`, Proved, ""},
		{etc, Always, "many", srv, Proved, ""},
		{writes, Always, "many", "true", Proved, ""},
		{env, Always, "read", srv, Refuted, `/.env"`},
		{etc, Always, "move", `context.from like "/srv/*"`, Refuted, `"to":"/etc/`},
		{push, Always, "run", srv, Proved, ""},
		{forced, Always, "run", push, Refuted, "git push --force"},
		{"false", Always, "run", "true", Proved, ""},
		{"false", Always, "strict", "true", Refuted, "shell-opaque"},
		{etc, Always, "local", srv, Unknown, "own files"},
	} {
		_, got := settleOnParts(t, c.forbid, c.claim, c.tool, c.condition)
		says := got.Reason
		if got.Counterexample != nil {
			says += string(got.Counterexample.Args)
		}
		if got.Status != c.status || !strings.Contains(says, c.says) {
			t.Errorf("%s %s when %s, forbidding %s:\ngot %s: %s\nwant %s: %s", c.claim, c.tool, c.condition, c.forbid, got.Status, says, c.status, c.says)
		}
	}
}

// The engine is the witness: no call of a fixed list may break a claim that is proved.
func TestNoCallBreaksAProofAboutParts(t *testing.T) {
	testenv.Program(t, "z3")
	testenv.Seed(t, 10)
	condition := rapid.SampledFrom([]string{
		`context has part.name && context.part.name == ".env"`, `context has part.path && context.part.path like "/etc/*"`,
		`context has part.path && context.part.outside`, `context has part.relative && context.part.relative == "a"`,
		`context has part.writes && context.part.writes`, `context has part.effects && context.part.effects.contains("delete")`,
		`context has part.program && context.part.program == "rm"`, `context has part.computed`, `context has part.opaque`,
		`context has part.used_by`, `!(context has part)`, `context has path && context.path like "*.env"`, `context has to && context.to == "a"`,
	})
	paths := []string{"a", ".", "/", "/etc", "/etc/.env", ".env", "/p/a", "~/a", "a.env", ""}
	calls := map[string][]jsonvalue.Object{"run": {{}, {"command": `eval "$x"`}, {"command": "rm $(x)"}}}
	for _, path := range paths {
		calls["read"] = append(calls["read"], jsonvalue.Object{"path": path})
		calls["run"] = append(calls["run"], jsonvalue.Object{"command": "rm " + path}, jsonvalue.Object{"command": "cat < " + path})
		for _, other := range paths {
			calls["move"] = append(calls["move"], jsonvalue.Object{"from": path, "to": other})
		}
	}
	rapid.Check(t, func(r *rapid.T) {
		claim, name := rapid.SampledFrom([]string{Never, Always}).Draw(r, "claim"), rapid.SampledFrom([]string{"read", "move", "run"}).Draw(r, "tool")
		described := condition.Filter(func(text string) bool { return strings.Contains(text, " part") }).Draw(r, "described")
		ws, got := settleOnParts(t, condition.Draw(r, "forbid"), claim, name, described)
		if got.Status != Proved {
			return
		}
		tool := ws.Versions(name)[0]
		permit := workspacetest.Load(t, fileTools+"forbid (principal, action, resource) unless { "+described+" };").Versions(name)[0].Policy
		for _, args := range calls[name] {
			for _, dir := range []string{"", "/p", "/etc"} {
				step := &policytest.Step{Args: jsonvalue.Encode(args)}
				step.Tags = map[string]string{"cwd": dir}
				call := try(ws, tool, step)
				if call != nil && (call.decision.Effect == policy.Deny) == (claim == Always) &&
					call.described(claim == Always, func(r *policy.Request) bool { return permit.Decide(r).Effect == policy.Allow }) {
					r.Fatalf("proved, but %s in %q is %s", step.Args, dir, call.decision.Effect)
				}
			}
		}
	})
}
