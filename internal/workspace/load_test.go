package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// tool writes a contract with the arguments id and path, and any more keys.
func tool(name, version, more string) string {
	return fmt.Sprintf("name: %s\nversion: %s\ndescription: d\npermission: WRITE\n"+
		"input_schema: {type: object, properties: {id: {type: string}, path: {type: string}}}\n%s\n---\n", name, version, more)
}

func TestBrokenWorkspacesSayWhereAndHowToFix(t *testing.T) {
	a := "-- contracts/a.yaml --\n"
	schema := func(s string) string {
		return a + "name: a\nversion: 1\ndescription: d\npermission: read\ninput_schema: " + s
	}
	for _, c := range []struct {
		archive, want string
		servable      bool
	}{
		{a + tool("a", "1", "allowd_roles: [x]"), `a.yaml:6:1: error: unknown key "allowd_roles" [unknown-key] write allowed_roles`, true},
		{a + "name: a\nversion: 1\npermission: read\ninput_schema: {}", "description is missing", true},
		{a + tool("a", "one", ""), `a.yaml:2:10: error: "one" is not a version`, true},
		{a + tool("a", "1", "") + tool("a", "v1.0", ""), "a@1.0.0 is also at contracts/a.yaml:1:7", true},
		{a + tool("a", "1", "owner:\nconfirm: true"), "owner is empty", true},
		{a + tool("a", "1", "cache: true"), "cannot be cached", true},
		{a + tool("a", "1", "rules: [{check: arg.id == 'x'}]"), "a.yaml:6:17: error: there is no variable or function arg [expression] write args", true},
		{a + tool("a", "1", "confirm: no"), "a.yaml:6:10: error: there is no variable or function no [expression] write true or false", true},
		{a + tool("a", "1", "rules: [{check: result.ok}]"), "use result only in remember", true},
		{a + tool("a", "1", "rules: [{check: size(args)}]"), "gives int, not boolean", true},
		{a + tool("a", "1", "rules: [{check: \"args.id.matches('(')\"}]"), "missing closing )", true},
		{a + tool("a", "1", "rules:\n- check: "+strings.Repeat("(", 500)+"true"+strings.Repeat(")", 500)), "recursion", true},
		{a + tool("a", "1", "derive: {id: {type: string, value: agent}}"), "a has an argument id, so the model could set", true},
		{schema("{properties: {totals: {}}}"), "a has an argument totals", true},
		{a + tool("a", "1", "paths: ['path.*']"), "one argument's name or dotted path", true},
		{a + tool("a", "1", "paths: [pth]"), "a has no argument pth [unknown-argument] write path", true},
		{a + tool("a", "1", "sql: {argument: query}"), "a has no argument query", true},
		{a + tool("a", "1", "sensitive_fields: ['users[*].phone']"), "a path goes through lists by itself", true},
		{a + tool("a", "1", "mocks: [{when: 'true'}]"), "either a result or an error", true},
		{schema("{properties: {n: {type: strng}}}"), `a.yaml:5:39: error: properties.n.type is not valid`, true},
		{schema("{properties: {n: {required: true}}}"), "list the required names", true},
		{schema("{properties: {n: {pattern: '('}}}"), "properties.n.pattern is not valid", true},
		{schema("{$ref: '#/$defs/n'}"), "a.yaml:5:22: error: $ref points to #/$defs/n", true},
		{schema("{$ref: 'http://127.0.0.1:1/s.json'}"), "not a file inside the workspace", true},
		{schema("{$ref: '../../outside.json'}"), "not a file inside the workspace", true},
		{schema("{$ref: 'file:///tmp/s.json'}"), "not a file inside the workspace", true},
		{a + "name: a\nversion: [", "not valid YAML", true},

		{a + "match: {tools: [a]}\nrules: [", "not valid YAML", false},
		{a + "mach: {tools: [a]}", `unknown key "mach"`, false},
		{a + tool("a", "1", "") + "match: {tools: [a, aa]}", "there is no tool aa [match] write a", false},
		{a + tool("a", "1", "") + "match: {permission: read}", "matches no tool", false},
		{a + tool("a", "1", "") + "match: {tools: []}", "tools is empty", false},
		{a + tool("a", "1", "") + "match: {tools: [a]}\ndescription: x", "cannot set description", false},
		{a + tool("a", "1", "") + "match: {tools: [a]}\npaths: [pth]", "no tool that the document matches has an argument pth", false},
		{a + tool("a", "1", "") + "match: {tools: ['a*']}\ntimeout: 1\n---\nmatch: {tools: ['*']}\ntimeout: 2", "a gets one timeout here and another at", true},
		{a + tool("a", "1", "totals: {n: {add: 1}}") + tool("b", "1", "totals: {n: {add: 1, scope: user}}"), "the total n has another type, scope", false},
		{a + tool("a", "1", "remember: [{fact: f, value: '1'}, {fact: f, key: args.id, value: '1'}]"), "the fact f has a key in only one", false},
		{a + tool("a", "1", "") + "-- dogwood.yaml --\nagents: [{id: x, tools: [a@2]}]", "a has no version 2", false},
		{a + tool("a", "1", "") + "-- dogwood.yaml --\nrollouts: [{tool: b, shadow: true}]", "there is no tool b", false},
		{"-- dogwood.yaml --\nversion: 2\nnew_key: 1", "upgrade dogwood", false},
		{"-- dogwood.yaml --\ncheck: {steps: []}", "check could never fail", false},
		{"-- dogwood.yml --\nagents: []", "rename the file to dogwood.yaml", false},
		{"-- policies/forbid.cedar.txt --\n", "rename it to forbid.cedar", false},
	} {
		ws, problems := workspacetest.Try(c.archive)
		var got string
		for _, problem := range problems {
			if got += problem.String() + " " + problem.Fix + "\n"; problem.Line == 0 || problem.Column == 0 || problem.Fix == "" {
				t.Errorf("%v lacks a place or a fix", problem)
			}
		}
		if !strings.Contains(got, c.want) || ws.Servable() != c.servable || (c.servable && ws.Versions("a") != nil) {
			t.Errorf("%s\ngot servable %v, %swant %v, %s", c.archive, ws.Servable(), got, c.servable, c.want)
		}
	}
}

func TestYAMLNeverDropsPartOfAnExpression(t *testing.T) {
	const test = `args.id == "x"`
	expressions := []string{"!!args.id", "&id", "&args.id", "*id", "|", ">", ">2", `args.id == "x #y"`, "true # why\n    && false", "true ? true : false"}
	for _, indicator := range []string{"!", "! ", "!!", "!! ", "! ! ", "&a ! ", "& ", "&& ", "* ", "? ", "- ", ": ", "| ", "|| ", "> "} {
		expressions = append(expressions, indicator+test)
	}
	for _, place := range []string{"confirm: %s", "confirm:\n  %s", "rules: [{check: %s}]", "rules:\n- check: %s"} {
		for _, expression := range expressions {
			keys := fmt.Sprintf(place, expression)
			ws, problems := workspacetest.Try("-- contracts/a.yaml --\n" + tool("a", "1", keys))
			if problems.HasErrors() {
				continue
			}
			if loaded := ws.Tools[0].Expressions(); len(loaded) != 1 || loaded[0].Source != expression {
				t.Errorf("%q loads as something else", keys)
			}
		}
	}
}

func TestEveryBrokenFileShowsInOneRun(t *testing.T) {
	_, problems := workspacetest.Try("-- dogwood.yaml --\nvar: {}\n-- contracts/a.yaml --\nname: [\n-- contracts/b/b.json --\n{\n-- policies/p.cedar --\npermit (\n")
	var files []string
	for _, problem := range problems {
		files = append(files, problem.File)
	}
	if want := []string{"contracts/a.yaml", "contracts/b/b.json", "dogwood.yaml", "policies/p.cedar"}; !slices.Equal(files, want) {
		t.Errorf("got %v", problems)
	}
}

func TestAnOldVersionNeverStandsInForABrokenOne(t *testing.T) {
	for _, broken := range []string{tool("a", "2", "timeout: soon"), "name: a\nversion: 2\n  oops: ["} {
		ws, _ := workspacetest.Try("-- contracts/1.yaml --\n" + tool("a", "1", "") + tool("b", "1", "") + "-- contracts/2.yaml --\n" + broken)
		if !ws.Servable() || ws.Resolve("x", "a", "") != nil || ws.Resolve("x", "b", "") == nil {
			t.Errorf("withheld %v of %v", ws.Withheld, ws.Names())
		}
	}
}

func TestMatchDocumentsAddUp(t *testing.T) {
	ws := workspacetest.Load(t, "-- contracts/tools.yaml --\n"+tool("x/a", "1", "rules: [{id: own, check: 'true'}]\ntimeout: 1")+tool("b", "1", "")+`
-- contracts/1.yaml --
match: {upstream: shop, has_args: [id], permission: write}
rules: [{id: first, check: 'true'}]
timeout: 2
-- contracts/2.yaml --
match: {tools: ["*"]}
upstream: shop
rules: [{check: 'true'}]
derive: {tags: {type: [string], value: user.roles}}
`)
	var got []string
	for _, tool := range ws.Tools {
		for _, rule := range tool.Rules {
			got = append(got, rule.ID)
		}
		got = append(got, tool.Timeout.String(), tool.Derive[0].Type)
	}
	if want := "first b#2 2s [string] own first x/a#3 1s [string]"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAPinOutranksARolloutWhichOutranksTheHighestVersion(t *testing.T) {
	ws := workspacetest.Load(t, "-- contracts/a.yaml --\n"+tool("a", "1.9", "")+tool("a", "1.10", "")+tool("a", "2", "")+tool("a", "3", "")+tool("b", "1", "")+tool("b", "2", "")+`
-- dogwood.yaml --
agents: [{id: pinned, tools: ["*", a@1]}, {id: free}, {id: none, tools: []}]
rollouts: [{tool: a, stable: 2, canary: 3, percent: 10}]
`)
	canaries := 0
	for i := range 2000 {
		session := fmt.Sprint(i)
		if got := ws.Resolve("pinned", "a", session).ID(); got != "a@1.10.0" {
			t.Fatal(got)
		}
		served := ws.Resolve("free", "a", session)
		if canaries += int(served.Version.Major - 2); served != ws.Resolve("free", "a", session) {
			t.Fatal("a session changed version")
		}
	}
	if canaries < 160 || canaries > 240 || ws.Resolve("pinned", "b", "").ID() != "b@2.0.0" || ws.Resolve("none", "b", "") != nil || ws.Resolve("stranger", "b", "") != nil {
		t.Errorf("%d of 2,000 sessions got the canary, or an agent got the wrong tools", canaries)
	}
}

func TestConfigFilesMergeOverTheSettings(t *testing.T) {
	config := filepath.Join(t.TempDir(), "staging.yaml")
	if err := os.WriteFile(config, []byte("vars: {Env: staging, repos: [b]}\nagents: [{id: x, budget: {max_calls: 9}}, {id: z}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	files := workspacetest.Files("-- dogwood.yaml --\nvars: {Env: prod, keep: 1, repos: [a]}\nagents: [{id: x, budget: {max_calls: 1, max_repeats: 2}}, {id: y}]")
	plain, _ := workspace.LoadFS(files, ".", nil)
	ws, problems := workspace.LoadFS(files, ".", []string{config})
	got := fmt.Sprintln(problems, ws.Settings.Vars, ws.Budget("x"), len(ws.Settings.Agents), ws.Digest() == plain.Digest())
	if want := " map[Env:staging keep:1 repos:[b]] {9 0s 0 2 0} 3 false\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestReferencedSchemasAreBundled(t *testing.T) {
	ws := workspacetest.Load(t, `
-- contracts/a.yaml --
{name: a, version: 1, description: d, permission: read, inputSchema: {properties: {to: {$ref: "common.json#/$defs/address"}}}}
-- contracts/common.json --
{"$defs": {"address": {"properties": {"zip": {"$ref": "../schemas/zip.yaml"}, "next": {"$ref": "#/$defs/address"}}}}}
-- schemas/zip.yaml --
type: string
`)
	bundled := ws.Tools[0].Input.Node.JSON()
	alone := workspacetest.Load(t, "-- contracts/a.json --\n"+`{"name": "a", "version": 1, "description": "d", "permission": "read", "input_schema": `+string(bundled)+"}")
	if zip := alone.Tools[0].Input.Shape.Properties["to"].Properties["next"].Properties["zip"]; zip.Type() != "string" {
		t.Errorf("the bundle lost a part: %s", bundled)
	}
}

func TestLinkedFoldersAreRead(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, workspacetest.Files("-- elsewhere/p.cedar --\nforbid (principal, action, resource);\n-- policies/.hidden.cedar --\nnot cedar")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("../elsewhere", filepath.Join(dir, "policies", "team")); err != nil {
		t.Skip(err)
	}
	if ws, problems := workspace.Load(dir, nil); len(problems) > 0 || len(ws.Policies.Policies) != 1 {
		t.Errorf("%d policies, %v", len(ws.Policies.Policies), problems)
	}
	if err := os.Symlink(".", filepath.Join(dir, "policies", "loop")); err != nil {
		t.Fatal(err)
	}
	if _, problems := workspace.Load(dir, nil); !strings.Contains(problems.Error(), "limit of 32 levels") {
		t.Errorf("a loop of links gave %.300v", problems)
	}
}
