package workspace_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const packedTool = `
-- team/contracts/get.yaml --
{name: get, version: 1.0.0, description: Gets., permission: read, input_schema: {type: object}, output: {max_tokens: 9000}}
`

// loadTeam loads the folder team of an archive, from disk.
func loadTeam(t *testing.T, archive string) (*workspace.Workspace, source.Diagnostics) {
	t.Helper()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	dir := t.TempDir()
	if err != nil || os.CopyFS(dir, files) != nil {
		t.Fatal("cannot write the archive", err)
	}
	return workspace.Load(filepath.Join(dir, "team"), nil)
}

func TestMatchDocumentsAreRanked(t *testing.T) {
	for _, c := range []struct {
		name, pack, own string
		want            time.Duration
	}{
		{"a name outranks a pattern", "", "{match: {tools: ['g*']}, timeout: 1s}\n---\n{match: {tools: [get]}, timeout: 2s}", 2 * time.Second},
		{"the workspace outranks a pack", "{match: {tools: [get]}, timeout: 1s}", "{match: {tools: [get]}, timeout: 2s}", 2 * time.Second},
		{"also among patterns", "{match: {tools: ['*']}, timeout: 1s}", "{match: {permission: read}, timeout: 2s}", 2 * time.Second},
		{"a pack's name outranks a pattern", "{match: {tools: [get, gone]}, timeout: 1s}", "{match: {tools: ['*']}, timeout: 2s}", time.Second},
	} {
		ws, problems := loadTeam(t, packedTool+"-- team/dogwood.yaml --\nextends: [../rules]\n-- team/contracts/m.yaml --\n"+c.own+"\n-- rules/contracts/m.yaml --\n"+c.pack)
		if len(problems) > 0 {
			t.Errorf("%s: %v", c.name, problems.Err())
		} else if got := ws.Versions("get")[0].Timeout; got != c.want {
			t.Errorf("%s: the time-out is %v, want %v", c.name, got, c.want)
		}
	}
}

func TestPacksAddToAWorkspace(t *testing.T) {
	ws, problems := loadTeam(t, packedTool+`
-- team/dogwood.yaml --
extends: [../rules, ../later]
disable: [second]
vars: {a: team}
-- later/dogwood.yaml --
extends: [../base]
vars: {a: later, b: later}
-- rules/dogwood.yaml --
extends: [../base]
vars: {b: rules, c: rules}
-- base/policies/p.cedar --
forbid (principal == Agent::"other", action, resource) when { resource in ToolGroup::"gone" || context has gone };
-- rules/contracts/m.yaml --
match: {tools: ["*"]}
output: {max_tokens: 10, injection: warn}
rules: [{id: first, check: "true"}, {id: second, check: "false"}]
-- rules/contracts/put.yaml --
{name: put, version: 1.0.0, description: Puts., permission: write, input_schema: {$ref: ../schemas/put.json}}
-- rules/schemas/put.json --
{"type": "object", "properties": {"key": {"type": "string"}}}
`)
	if len(problems) > 0 {
		t.Fatal(problems.Err())
	}
	get, vars := ws.Versions("get")[0], ws.Settings.Vars
	if get.Masking.MaxTokens != 9000 || get.Masking.Injection != "warn" {
		t.Errorf("output did not merge key by key: %+v", get.Masking)
	}
	if len(get.Rules) != 1 || get.Rules[0].ID != "first" {
		t.Errorf("the rules are %v, want only first", get.Rules)
	}
	if vars["a"] != "team" || vars["b"] != "later" || vars["c"] != "rules" {
		t.Errorf("the vars are %v", vars)
	}
	if !slices.ContainsFunc(ws.OwnFiles(), func(own string) bool { return strings.HasSuffix(own, filepath.Join("base", "policies")) }) {
		t.Errorf("a pack's policies are not among %v", ws.OwnFiles())
	}
	if ws.Versions("put")[0].Input.Shape.Properties["key"] == nil || len(ws.Policies.Policies) != 1 {
		t.Error("a pack's $ref was not followed, or a pack that is extended twice was not read once")
	}
}

func TestABrokenPackStopsTheLoad(t *testing.T) {
	for _, c := range []struct{ settings, files, want string }{
		{"extends: [../gone]", "", "there is no folder ../gone"},
		{"extends: [builtin:gone]", "", "there is no built-in pack gone"},
		{"extends: [/rules]", "", "cannot be absolute"},
		{"extends: [contracts]", "", "already read"},
		{"extends: [../rules]", "-- rules/README.md --\n", "has no contracts"},
		{"extends: [../rules]", "-- rules/dogwood.yaml --\nextends: [.]", "extends itself"},
		{"extends: [../rules]", "-- rules/dogwood.yaml --\nagents: [{id: a}]", "a pack cannot set agents"},
		{"extends: [../rules]", "-- rules/tests/t.yaml --\n-- rules/no.cedar --\nforbid (principal, action, resource);", "is not read from here"},
		{"extends: [../rules]", "-- rules/policies/p.cedar --\nforbid (principal, action, resource) when { context.gone };", "has no argument gone"},
		{"disable: [mine]", "-- team/policies/p.cedar --\n@id(\"mine\") forbid (principal, action, resource);", `no pack has a policy, rule, test or proof "mine"`},
	} {
		ws, problems := loadTeam(t, packedTool+"-- team/dogwood.yaml --\n"+c.settings+"\n"+c.files)
		if ws.Servable() || !strings.Contains(problems.Err().Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.settings, problems.Err(), c.want)
		}
	}
}

func TestTheDefaultContractNeverStandsInForOneThatIsBrokenOrGone(t *testing.T) {
	ws, _ := loadTeam(t, `
-- team/dogwood.yaml --
default_contract: other
-- team/contracts/all.yaml --
{name: other, version: 1, description: d, permission: read, input_schema: {type: object}}
---
{name: gone, version: 1, description: d, permission: read, input_schema: {type: object}}
---
{name: broken, version: 1, description: d, permission: raed, input_schema: {type: object}}
`)
	ws = ws.WithTools(ws.Versions("other"))
	for name, judged := range map[string]bool{"new": true, "gone": false, "broken": false, "": false} {
		if got := ws.Resolve("a", name, "") != nil; got != judged {
			t.Errorf("%q resolves: %v, want %v", name, got, judged)
		}
	}
}

func TestTheDefaultContractNeverRunsAnUpstreamToolWhoseContractIsBroken(t *testing.T) {
	for permission, judged := range map[string]bool{"write": true, "wirte": false} {
		ws, _ := loadTeam(t, `
-- team/dogwood.yaml --
default_contract: other
upstreams: [{name: files, mcp: {command: [server]}}]
-- team/contracts/all.yaml --
{name: other, version: 1, description: d, permission: read, input_schema: {type: object}, upstream: files}
---
{name: files_delete, version: 1, description: d, permission: `+permission+`, input_schema: {type: object}, upstream: {name: files, tool: delete}}
`)
		if tool := ws.Resolve("a", ws.NameOf("files", "delete"), ""); tool != nil && tool.Name == "other" {
			t.Errorf("%s: the default contract judges delete", permission)
		}
		if got := ws.Resolve("a", ws.NameOf("files", "new"), "") != nil; got != judged {
			t.Errorf("%s: a tool with no contract resolves: %v", permission, got)
		}
	}
}
