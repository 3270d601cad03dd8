package contract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

const pay = `name: pay
version: 2.1
description: Pays.
permission: write
input_schema:
  required: [amount]
  properties:
    amount: {type: number}
    count: {type: integer, default: 1}
    note: {type: string}
    to: {type: array, items: {type: string}}
    any: {}
`

// load reads the pay tool with more keys. Later documents are match documents.
func load(t *testing.T, more string) (*contract.Contract, source.Diagnostics) {
	t.Helper()
	documents, problems := source.Parse(&source.File{Name: "pay.yaml", Text: pay + more})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	loader := &contract.Loader{}
	var matches []*contract.Match
	for _, document := range documents[1:] {
		match, found := loader.LoadMatch(document)
		matches, problems = append(matches, match), append(problems, found...)
	}
	c, _, found := loader.Load(documents[0], matches)
	return c, append(problems, found...)
}

func TestASlipThatWouldWeakenAContractStopsItsLoad(t *testing.T) {
	for more, want := range map[string]string{
		"owner:":                                    "owner is empty",
		"rule: [{check: 'true'}]":                   "rule",
		"rules: [{fix: Stop.}]":                     "check",
		"paths: [nte]":                              "has no argument nte",
		"sql: {argument: query}":                    "has no argument query",
		"cache: 30s":                                "not a read tool",
		"sensitive_fields: ['a.*']":                 "dotted path",
		"totals: {paid: {add: '\"text\"'}}":         "gives string, not integer",
		"derive: {note: {type: integer, value: 1}}": "the model could set a value that policies trust",
		"rules: [{id: a, check: 'true'}, {id: a, check: 'false'}]":                           "the rule a is also at",
		"---\n{match: {tools: []}, timeout: 1s}":                                             "matches no tool",
		"---\n{match: {tools: [pay]}, permission: read}":                                     "cannot set permission",
		"---\n{match: {tools: [pay]}, retries: 1}\n---\n{match: {tools: [pay]}, retries: 3}": "gets one retries here and another",
	} {
		if _, problems := load(t, more); !problems.HasErrors() || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %v, want %s", more, problems, want)
		}
	}
}

func TestMatchDocumentsAddToTheToolsThatTheyMatch(t *testing.T) {
	for match, applies := range map[string]bool{
		"tools: [pay]": true, "tools: ['p*']": true, "tools: [pay@2]": true, "tools: [pay@2.0]": false, "permission: read": false,
		"has_args: [amount, note]": true, "has_args: [amount, other]": false, "tools: [pay], upstream: bank": false,
	} {
		c, problems := load(t, "retries: 7\nrules: [{id: own, check: 'true'}]\n---\n{match: {"+match+"}, retries: 1, rules: [{id: shared, check: 'true'}]}")
		if len(problems) > 0 || (len(c.Rules) == 2) != applies || c.Rules[0].ID != "own" || c.Retries != 7 {
			t.Errorf("%s: got %d rules and %d retries, %v", match, len(c.Rules), c.Retries, problems)
		}
	}
}

func TestPoliciesSeeArgumentsByTheirSchema(t *testing.T) {
	c, _ := load(t, "derive: {large: {type: boolean, value: 'args.amount > 5', when: 'has(args.note)'}}")
	for name, want := range map[string]struct {
		kind     policy.Kind
		optional bool
	}{
		"amount": {policy.Decimal, false}, "count": {policy.Long, false}, "note": {policy.String, true},
		"to": {policy.SetOf, true}, "any": {policy.None, true}, "large": {policy.Boolean, true},
	} {
		if got := c.PolicyTool().Context.Attributes[name]; got.Type.Kind != want.kind || got.Optional != want.optional {
			t.Errorf("%s: got %v, %t", name, got.Type.Kind, got.Optional)
		}
	}
	if !c.Confirm.Always {
		t.Error("a write needs no person by default")
	}
}

func TestATotalTakesOnlyWhatItCanHoldExactly(t *testing.T) {
	for _, c := range []struct{ total, amount, want string }{
		{"type: number, add: args.amount * 3", "19.99", "59.97 <nil>"},
		{"type: number, add: args.amount", "0.00001", "at most four decimal places"},
		{"type: number, add: args.amount", "-1", "not negative"},
		{"add: args.amount", "1.5", "a whole number"},
	} {
		tool, problems := load(t, "totals: {paid: {"+c.total+"}}")
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		scope := &expr.Scope{}
		scope.Args, scope.Shape = jsonvalue.Object{"amount": jsonvalue.Number(c.amount)}, tool.Input.Shape
		if got := fmt.Sprintln(tool.Totals[0].Addend(scope)); !strings.Contains(got, c.want) {
			t.Errorf("%s of %s: got %s", c.total, c.amount, got)
		}
	}
}
