package prove

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// desk keeps each of the three claims below. Each {{name}} is a part that a twin can change.
const desk = `
-- contracts/all.yaml --
name: get_order
version: 1
description: Looks up an order.
permission: read
input_schema: {required: [order_id], properties: {order_id: {type: string}}}
{{remember}}
---
name: refund
version: 1
description: Refunds.
permission: write
confirm: false
input_schema: {required: [order_id, amount], properties: {order_id: {type: string}, other_id: {type: string}, amount: {type: number, minimum: 0}}}
rules: [{id: looked-up, check: '{{rule}}'}]
totals: {paid: {type: number, add: {{add}}, {{scope}}}}
{{refund}}
---
name: voucher
version: 1
description: Gives a voucher.
permission: write
confirm: false
input_schema: {required: [amount], properties: {order_id: {type: string}, amount: {type: integer, minimum: 0, maximum: 200}}}
{{voucher}}
---
name: get_issue
version: 1
description: Reads a stranger's text.
permission: read
input_schema: {properties: {repo: {enum: [ours, theirs], default: ours}}}
{{label}}
---
name: post
version: 1
description: Posts.
permission: write
confirm: false
input_schema: {properties: {text: {type: string, default: hello}}}
{{post}}
-- policies/all.cedar --
permit (principal, action, resource);
forbid (principal, action, resource) when { {{cap}} };
{{effect}} (principal, action, resource == Tool::"post") when { {{guard}} };
`

var usualParts = map[string]string{
	"remember": "remember: [{fact: order, key: args.order_id, value: result.status}]",
	"rule":     "args.order_id in facts.order",
	"add":      "args.amount", "scope": "scope: user, window: 24h", "refund": "", "post": "",
	"voucher": "totals: {paid: {type: number, add: args.amount, {{scope}}}}",
	"cap":     `context has totals.paid && context.totals.paid.greaterThan(decimal("500.0"))`,
	"label":   "labels: [untrusted]", "effect": "@confirm forbid", "guard": `principal.labels.contains("untrusted")`,
}

const (
	dailyCap   = "total: {calls: [refund, voucher], of: args.amount, per: user, window: 24h, at_most: 500}"
	lookUp     = "order: {first: [get_order], then: [refund], same: args.order_id}"
	anyLookUp  = "order: {first: [get_order], then: [refund]}"
	onePost    = "total: {calls: post, of: 1, per: session, at_most: 1}"
	notUnasked = "never_after: {first: [get_issue], then: [post], unless_confirmed: true}"
)

// byFact lets a session post only while a fact is absent.
const byFact = "rules: [{check: '!has(facts.posted)'}]\nremember: [{fact: posted, value: 'true'}]"

type parts map[string]string

func (changed parts) load(tb testing.TB) *workspace.Workspace {
	text := desk
	for range 2 {
		for name, part := range usualParts {
			if other, ok := changed[name]; ok {
				part = other
			}
			text = strings.ReplaceAll(text, "{{"+name+"}}", part)
		}
	}
	return workspacetest.Load(tb, text)
}

// settle runs one claim. A refutation's test must load, and fail at its last step and no sooner.
func settle(t *testing.T, ws *workspace.Workspace, claim, status, says string) *Outcome {
	t.Helper()
	result, err := run(t, ws, "proofs:\n  - name: it\n    "+claim, Options{Depth: 3})
	if err != nil {
		t.Fatal(err)
	}
	got := result.Proofs[0]
	said := got.Reason
	if got.Counterexample != nil {
		said = strings.Join(got.Counterexample.Story(), "\n") + "\n" + said
	}
	if got.Status != status || !strings.Contains(said, says) {
		t.Fatalf("want %s with %q, got %s:\n%s", status, says, got.Status, said)
	}
	if status == Refuted {
		failsAtItsEnd(t, ws, got)
	}
	return got
}

func failsAtItsEnd(tb testing.TB, ws *workspace.Workspace, got *Outcome) {
	tb.Helper()
	suite, problems := policytest.Parse(ws, &source.File{Name: "t.yaml", Text: "tests:\n" + got.Test})
	if len(problems) > 0 {
		tb.Fatalf("%v\n%s", problems, got.Test)
	}
	steps := suite.Tests[0].Steps
	if verdict := policytest.Run(tb.Context(), ws, suite, policytest.Options{}).Tests[0]; verdict.Status != policytest.Fail || verdict.Line != steps[len(steps)-1].Pos.Line {
		tb.Errorf("the test gives %+v\n%s", verdict, got.Test)
	}
}

func TestTrueClaimsAboutSequencesAreProved(t *testing.T) {
	testenv.Program(t, "z3")
	over := func(limit string) string { return strings.Replace(usualParts["cap"], "500.0", limit, 1) }
	for name, c := range map[string]struct {
		claim   string
		changed parts
	}{
		"a daily cap":               {dailyCap, nil},
		"a wider scope and window":  {dailyCap, parts{"scope": "scope: tenant, window: 48h"}},
		"half the cap, twice a day": {dailyCap, parts{"scope": "scope: user, window: 12h", "cap": over("250.0")}},
		"a key that is the user":    {dailyCap, parts{"scope": "scope: global, key: user.id"}},
		"a total in cents":          {"total: {calls: refund, of: args.amount, window: 24h, at_most: 500}", parts{"add": "args.amount * 100", "cap": over("50000.0")}},
		"a sum that is not encoded": {`total: {calls: refund, of: "[args.amount].sum()", window: 24h, at_most: 500}`, parts{"add": `"[args.amount].sum()"`}},
		"a count beside a cap": {dailyCap, parts{
			"voucher": "totals: {given: {add: 1, scope: user}}", "cap": over("300.0") + " || context has totals.given && context.totals.given > 1",
		}},
		"once, by called":                {onePost, parts{"post": `rules: [{check: '!("post" in called)'}]`}},
		"once, by a fact":                {onePost, parts{"post": byFact}},
		"a look-up":                      {lookUp, nil},
		"a look-up that a refund renews": {lookUp, parts{"refund": "remember: [{fact: order, key: args.order_id, value: '\"refunded\"'}]"}},
		"the last order looked up":       {lookUp, parts{"remember": `remember: [{fact: order, value: '{"id": args.order_id}'}]`, "rule": "facts.order.id == args.order_id"}},
		"an id that the tool repeats":    {lookUp, parts{"remember": "remember: [{fact: order, key: result.id, value: 'true', when: result.id == args.order_id}]"}},
		"a value that others never store": {lookUp, parts{
			"voucher": "remember: [{fact: order, key: args.order_id, value: '\"closed\"'}]", "rule": `facts.order[args.order_id] == "open"`,
		}},
		"any look-up":          {anyLookUp, parts{"rule": `"get_order" in called`}},
		"a label":              {notUnasked, nil},
		"a label for the user": {"never_after: {first: get_issue, then: post}", parts{"label": "labels: [{name: untrusted, scope: user}]", "effect": "forbid"}},
	} {
		t.Run(name, func(t *testing.T) { settle(t, c.changed.load(t), c.claim, Proved, "") })
	}
}

func TestBrokenTwinsAreRefutedByTheShortestSequence(t *testing.T) {
	testenv.Program(t, "z3")
	for name, c := range map[string]struct {
		claim   string
		changed parts
		calls   int
		says    string
	}{
		"a wrong add":             {dailyCap, parts{"add": "1"}, 2, "over 500"},
		"a tool that is left out": {dailyCap, parts{"voucher": ""}, 3, "together they come to"},
		"a scope too narrow":      {dailyCap, parts{"scope": "scope: session, window: 24h"}, 3, "in a new session"},
		"a window too short":      {dailyCap, parts{"scope": "scope: user, window: 1h"}, 3, "at 2026-01-01T13:00:00Z"},
		"a total for each order":  {dailyCap, parts{"scope": "scope: user, key: args.order_id"}, 3, ""},
		"a role that is excused":  {dailyCap, parts{"cap": usualParts["cap"] + ` && !principal.user.roles.contains("boss")`}, 2, "boss"},
		"cents that are dropped":  {dailyCap, parts{"add": "int(args.amount)"}, 2, ""},
		"a cap for each user":     {strings.Replace(dailyCap, "per: user", "per: tenant", 1), nil, 3, `user "u2"`},

		"a fact that is forgotten": {onePost, parts{"post": byFact, "voucher": "remember: [{fact: posted, value: null}]"}, 3, "voucher"},
		"a fact from the result":   {onePost, parts{"post": strings.Replace(byFact, "'true'", "result", 1)}, 2, "come to 2"},

		"no rule":                       {lookUp, parts{"rule": "true"}, 1, "no call of get_order has succeeded"},
		"any order will do":             {lookUp, parts{"rule": `"get_order" in called`}, 2, "as args.order_id"},
		"the wrong argument":            {lookUp, parts{"rule": "args.other_id in facts.order"}, 2, ""},
		"the tool chooses the key":      {lookUp, parts{"remember": "remember: [{fact: order, key: result.id, value: 'true'}]"}, 2, "the tool answers"},
		"another tool stores the fact":  {anyLookUp, parts{"voucher": "remember: [{fact: order, key: args.order_id, value: 'true'}]"}, 2, "voucher"},
		"small refunds are not checked": {lookUp, parts{"rule": "args.amount < 5 || args.order_id in facts.order"}, 1, ""},

		"no label":      {notUnasked, parts{"label": ""}, 2, "nobody is asked"},
		"a failed call": {notUnasked, parts{"guard": `principal.called.contains("get_issue")`}, 2, "it fails"},
		"a refusal that gives a total back": {notUnasked, parts{
			"label": "totals: {read: {add: 1}}", "post": "totals: {read: {add: 0}}", "guard": "context.totals.read > 0",
		}, 2, "it fails"},
		"a label that ends":    {notUnasked, parts{"label": "labels: [{name: untrusted, window: 1h}]"}, 2, "T13:00:00Z"},
		"a label for some":     {notUnasked, parts{"label": `labels: [{name: untrusted, when: args.repo == "theirs"}]`}, 2, ""},
		"a text that slips by": {notUnasked, parts{"guard": usualParts["guard"] + ` && context.text != "ok"`}, 2, `"ok"`},
		"a person may allow":   {"never_after: {first: get_issue, then: post}", nil, 2, "a person confirms it"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := settle(t, c.changed.load(t), c.claim, Refuted, c.says); len(got.Counterexample.Steps) != c.calls {
				t.Errorf("want %d calls, got\n%s", c.calls, got.Test)
			}
		})
	}
}

func TestWhatIsNeitherShownNorBrokenIsUnknown(t *testing.T) {
	testenv.Program(t, "z3")
	for says, c := range map[string]struct {
		claim   string
		changed parts
	}{
		"up to 3 calls":         {"total: {calls: voucher, of: args.amount, at_most: 1000}", parts{"voucher": ""}},
		"`of` gives no number":  {"total: {calls: voucher, of: 'args.order_id == \"\" ? 1 : 0', at_most: 100}", nil},
		"repeat of its request": {lookUp, parts{"refund": "idempotent: true\nremember: [{fact: order, key: args.order_id, value: 'true'}]"}},
	} {
		t.Run(says, func(t *testing.T) {
			if got := settle(t, c.changed.load(t), c.claim, Unknown, says); got.Depth != 3 {
				t.Errorf("the depth is %d", got.Depth)
			}
		})
	}
}

func TestASlipInAClaimIsAnError(t *testing.T) {
	ws := parts{}.load(t)
	for claim, want := range map[string]string{
		"total: {calls: [refnd], of: 1, at_most: 1}":           "there is no tool refnd",
		"total: {calls: [], of: 1, at_most: 1}":                "says nothing",
		"total: {calls: refund, of: args.amout, at_most: 1}":   "has an argument amout",
		"total: {calls: refund, of: 1, at_most: 0.00001}":      "an amount",
		"total: {calls: refund, of: 1, at_most: 1, per: team}": "one of session",
		"total: {calls: refund, of: 1}":                        "at_most is missing",
		"order: {first: get_order, then: refund, same: }":      "same is missing",
		"never_after: {first: 'x*', then: post}":               "there is no tool x*",
		"order: [get_order, refund]":                           "a map",
	} {
		if _, err := run(t, ws, fmt.Sprintf("proofs: [{name: a, %s}]", claim), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", claim, want, err)
		}
	}
}
