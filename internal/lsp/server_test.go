package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const (
	contracts = "contracts/shop.yaml"
	policies  = "policies/shop.cedar"
	tests     = "tests/shop.yaml"
)

var shop = workspacetest.Files(`
-- dogwood.yaml --
agents: [{id: support}, {id: analyst, tools: [look]}]
vars: {limits: {cap: 500}}
-- contracts/shop.yaml --
name: look
version: 1
description: Finds where an order is.
permission: read
input_schema: {type: object, properties: {id: {type: string, description: The order to find.}}, required: [id]}
output_schema: {type: object, properties: {status: {type: string}}}
remember: [{fact: order, key: args.id, value: result.status}]
---
name: refund
version: 1
description: Gives money back.
permission: write
confirm: false
groups: [billing]
allowed_roles: [clerk]
input_schema:
  type: object
  properties:
    id: {type: string}
    amount: {type: integer, description: In whole dollars.}
    to: {$ref: "#/$defs/account"}
  required: [id, amount]
  $defs: {account: {type: object, properties: {iban: {type: string}}}}
derive: {large: {type: boolean, value: args.amount > vars.limits.cap}}
totals: {refunded: {add: args.amount}}
rules:
  - id: looked-up
    check: >
      "look" in called &&
      args.id in facts.order
    fix: Call look first.
---
match: {tools: [refund]}
rules: [{id: positive, check: "args.amount > 0", fix: Ask for more.}]
labels: [paid]
-- policies/shop.cedar --
@id("all")
permit (principal, action, resource);

@id("cap")
forbid (principal, action, resource == Tool::"refund")
when { context.amount > 100 || context.totals.refunded > 500 };
-- tests/shop.yaml --
defaults: {agent: support, user: {id: u1, roles: [clerk]}}
tests:
  - steps:
      - {tool: look, args: {id: A1}, result: {status: paid}, expect: allow}
      - {tool: refund, args: {id: A1, amount: 5}, expect: allow}
      - {tool: refund, args: {id: A1, amount: 101}, expect: deny, policy: cap}
  - {tool: look, args: {id: B2}, expect: allow}
-- traces/shop.jsonl --
{"tool_name": "look", "parameters": {"id": "A1"}, "agent_id": "support", "session_id": "s"}
`)

func TestDiagnosticsFollowUnsavedText(t *testing.T) {
	e := newEditor(t, shop)
	e.edit(policies, "context.amount", `"订单😀" == "" || context.amont`)
	e.wantErrors(policies, "policy-unknown-attribute amont")

	// Positions count UTF-16 units.
	e.notify("textDocument/didChange", object{"textDocument": e.id(policies), "contentChanges": []object{{"range": span{position{5, 34}, position{5, 34}}, "text": "u"}}})
	e.wantErrors(policies)
	e.close(policies)

	e.edit(contracts, "    amount: {type: integer,", "    amount: {type: string,")
	e.wantErrors(policies, "policy-type >")
	e.close(contracts)
	e.wantErrors(policies)

	e.set("policies/new/unsaved.cedar", "forbid (principal, action, resource == Tool::\"look\")\r\nwhen { context.id == \"B2\" };\r\n")
	e.wantErrors(tests, "test-failed - {tool: look, args: {id: B2}, expect: allow}")
	e.close("policies/new/unsaved.cedar")
	e.edit(tests, "policy: cap", "policy: cup")
	e.wantErrors(tests, "unknown-policy cup")
	e.edit(tests, "tests:", "proofs: [{name: a, order: {first: [lok], then: [refund]}}]\ntests:")
	e.wantErrors(tests, "unknown-tool lok")

	if err := os.WriteFile(filepath.Join(e.dir, "dogwood.yaml"), []byte("agnets: []"), 0o644); err != nil {
		t.Fatal(err)
	}
	e.notify("workspace/didChangeWatchedFiles", object{})
	e.wantErrors("dogwood.yaml", "unknown-key agnets")
}

func TestAPackIsEditedAsPartOfItsWorkspace(t *testing.T) {
	const rules = "../rules/contracts/limits.yaml"
	e := newEditor(t, shop)
	if err := os.CopyFS(filepath.Join(e.dir, "../rules"), workspacetest.Files("-- contracts/limits.yaml --\n{match: {tools: [look]}, confirm: false}")); err != nil {
		t.Fatal(err)
	}
	e.call("textDocument/hover", e.edit("dogwood.yaml", "agents", "extends: [../rules]\nagents"), nil)
	var items []struct{ Label string }
	if e.call("textDocument/completion", e.edit(rules, "false", "args.‸"), &items); fmt.Sprint(items) != "[{id}]" {
		t.Errorf("got %v", items)
	}
	e.edit(rules, "false", "true")
	e.wantErrors(tests, "test-failed - {tool: look, args: {id: A1}, result: {status: paid}, expect: allow}", "test-failed - {tool: look, args: {id: B2}, expect: allow}")
}

func TestCompletion(t *testing.T) {
	e := newEditor(t, shop)
	for _, c := range [][4]string{
		{policies, "context.amount", "context.‸", "amount id large to totals"},
		{policies, "context.amount > 100", "context has t‸o", "amount id large to totals"},
		{policies, "context.amount", "context.to.‸", "iban"},
		{policies, "totals.refunded", "totals.‸", "refunded"},
		{policies, "context.amount", "principal.vars.limits.‸", "cap"},
		{policies, "context.amount", "principal.user.roles.‸", "contains containsAll containsAny isEmpty"},
		{policies, "context.amount", `principal.user.roles.containsAny(["clerk", "‸"])`, "clerk"},
		{policies, "context.amount", `principal.called.contains("‸`, "look refund"},
		{policies, "context.amount", `principal.labels.contains("‸")`, "paid private untrusted"},
		{policies, `"refund")`, `"‸)`, "look refund"},
		{policies, `"refund"`, `‸`, `"look" "refund"`},
		{policies, `== Tool::"refund"`, `in ToolGroup::"b‸"`, "billing"},
		{policies, "(principal,", `(principal == Agent::"‸",`, "analyst support"},
		{policies, "resource);", `resource) when { resource.name == "look" && context.‸`, "id totals"},
		{policies, "resource);", `resource in ToolGroup::"billing") unless { resource == Tool::"look" || context.to.‸ };`, "iban"},
		{policies, "@id", "// context.‸\n@id", ""},
		{contracts, "key: args.id", "key: args.‸", "id"},
		{contracts, "result.status", "result.‸", "status"},
		{contracts, "args.id in facts.order", "args.id in facts.‸", "order"},
		{contracts, "args.id in facts.order", "args.to.‸ == 1 +", "iban"},
		{contracts, `"look" in`, `"‸" in`, "look refund"},
		{contracts, "vars.limits.cap", "vars.limits.‸", "cap"},
		{contracts, "vars.limits.cap", "user.‸", "id roles tenant"},
		{contracts, `"args.amount > 0", fix: Ask for more.}]`, `"args.‸`, "amount id to"},
		{contracts, "tools: [refund]", "tools: [refund, ‸]", "look refund"},
		{contracts, "Gives money back.", "args.‸", ""},
		{tests, "tool: look", "tool: ‸", "look refund"},
		{tests, "amount: 5", "‸", "amount id to"},
		{tests, "policy: cap", "policy: ‸", "all cap looked-up positive"},
		{tests, "agent: support", "agent: s‸", "analyst support"},
		{tests, "result: {status: paid}", "given: {facts: {‸}}", "order"},
		{tests, "  - {tool: look, args: {id: B2}, expect: allow}", "  - tool: refund\n    args:\n      id: A1\n      ‸", "amount id to"},
		{"dogwood.yaml", "tools: [look]", "tools: [‸]", "look refund"},
	} {
		var items []struct{ TextEdit textEdit }
		e.call("textDocument/completion", e.edit(c[0], c[1], c[2]), &items)
		var got []string
		for _, item := range items {
			if got = append(got, item.TextEdit.NewText); strings.ContainsAny(e.marked(c[0], item.TextEdit.Range), `.")}`) {
				t.Errorf("%s: it would replace %q", c[2], e.marked(c[0], item.TextEdit.Range))
			}
		}
		if strings.Join(got, " ") != c[3] {
			t.Errorf("%s: got %q, want %s", c[2], got, c[3])
		}
		e.close(c[0])
	}
}

func TestHoverDefinitionAndReferences(t *testing.T) {
	e := newEditor(t, shop)
	for _, c := range []struct{ file, at, hover, definition, references string }{
		{policies, "context.amo‸unt", "amount: Long\n\nIn whole dollars.", "contracts:20", "contracts:20 contracts:24 contracts:25 contracts:34 policies:6 tests:5 tests:6"},
		{policies, `"ref‸und"`, "refund: tool\n\nGives money back.", "contracts:9", "contracts:33 contracts:9 policies:5 tests:5 tests:6"},
		{policies, "totals.ref‸unded", "refunded: Long", "contracts:25", "contracts:25 policies:6"},
		{contracts, "key: args.i‸d", "id: string\n\nThe order to find.", "contracts:5", "contracts:5 contracts:7 tests:4 tests:7"},
		{contracts, "facts.or‸der", "order: fact", "contracts:7", "contracts:30 contracts:7"},
		{contracts, "limits.c‸ap", "cap: ", "dogwood.yaml:2", "contracts:24 dogwood.yaml:2"},
		{tests, "policy: c‸ap", "cap: policy or rule\n\n@id(\"cap\")\nforbid", "policies:4", "policies:4 tests:6"},
		{tests, "agent: sup‸port", "support: agent", "dogwood.yaml:1", "dogwood.yaml:1 tests:1"},
	} {
		request := e.edit(c.file, strings.Replace(c.at, "‸", "", 1), c.at)
		var hover struct{ Contents struct{ Value string } }
		if e.call("textDocument/hover", request, &hover); !strings.HasPrefix(hover.Contents.Value, c.hover) {
			t.Errorf("%s: hover %q, want %q", c.at, hover.Contents.Value, c.hover)
		}
		for method, want := range map[string]string{"definition": c.definition, "references": c.references} {
			var found []location
			var got []string
			e.call("textDocument/"+method, request, &found)
			for _, at := range found {
				folder, _, _ := strings.Cut(e.nameOf(at.URI), "/")
				if got = append(got, fmt.Sprint(folder, ":", at.Range.Start.Line+1)); !strings.HasPrefix(c.hover, e.marked(e.nameOf(at.URI), at.Range)+":") {
					t.Errorf("%s: %v marks %q", c.at, at, e.marked(e.nameOf(at.URI), at.Range))
				}
			}
			if slices.Sort(got); strings.Join(got, " ") != want {
				t.Errorf("%s: %s %v, want %s", c.at, method, got, want)
			}
		}
	}
}

func TestAQuickFixMendsWhatItIsFor(t *testing.T) {
	e := newEditor(t, shop)
	for _, c := range [][4]string{
		{policies, "context.amount", "context.am‸ont", "context.amount"},
		{policies, `Tool::"refund"`, `Tool::"ref‸nud"`, `Tool::"refund"`},
		{policies, "||", "o‸r", "||"},
		{policies, "context.amount > 100", `context.large && u‸ser.id == "a"`, `context.large && principal.user.id == "a"`},
		{policies, "context.amount > 100", `context.id.starts‸With("A")`, `context.id like "A*"`},
		{contracts, "groups: [billing]", "gro‸ps: [billing]", "groups: [billing]"},
		{contracts, "args.amount > vars", "1 + args.amount + args.am‸ont > vars", "1 + args.amount + args.amount > vars"},
		{tests, "policy: cap", "policy: c‸up", "policy: cap"},
		{policies, "context.amount > 100", "context.amount /‸ 2 > 50", ""},
	} {
		var actions []struct {
			Edit struct{ Changes map[string][]textEdit }
		}
		e.call("textDocument/codeAction", e.edit(c[0], c[1], c[2]), &actions)
		got, want := "", ""
		for _, action := range actions {
			edit := action.Edit.Changes[uriOf(filepath.Join(e.dir, c[0]))][0]
			got += document{File: e.text(c[0])}.edited(&edit.Range, edit.NewText).Text
		}
		if e.close(c[0]); c[3] != "" {
			want = strings.Replace(e.text(c[0]).Text, c[1], c[3], 1)
		}
		if got != want {
			t.Errorf("%s became\n%s", c[2], got)
		}
	}
}

func TestLensesCountTestsAndRecordedCalls(t *testing.T) {
	e := newEditor(t, shop)
	var lenses []struct {
		Range   span
		Command struct{ Title string }
	}
	e.call("textDocument/codeLens", e.edit(policies, "@id", "\n@id"), &lenses)
	if got, want := fmt.Sprint(lenses), "[{{{1 0} {1 0}} {decides 2 tests and 1 recorded call}} {{{4 0} {4 0}} {decides 1 test and 0 recorded calls}}]"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

// The editor fails the test if the server logs a panic or answers with an error.
func TestNoHalfTypedFileStopsTheServer(t *testing.T) {
	e := newEditor(t, shop)
	for _, name := range []string{policies, contracts, tests, "dogwood.yaml"} {
		text := e.text(name).Text
		for cut := 0; cut < len(text); cut += 23 {
			request := e.set(name, text[:cut]+"‸"+[]string{"", "\x00😀", text[min(len(text), cut+5):]}[cut%3])
			for method := range requests {
				e.call(method, request, nil)
			}
		}
		e.close(name)
	}
	if err := e.conn.Call(t.Context(), "textDocument/unheardOf", object{}, nil); err == nil {
		t.Error("an unknown method was answered")
	}
	e.edit(policies, "context.amount", "context.amont")
	e.wantErrors(policies, "policy-unknown-attribute amont")
}
