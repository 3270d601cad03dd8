package explain_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/explain"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const bank = `
-- contracts/pay.yaml --
name: pay
version: 1
description: Pays.
permission: read
input_schema:
  type: object
  properties:
    amount: {type: integer, default: 1}
    pin: {type: string, default: "9137"}
    salary: {type: integer, default: 77123}
    note: {type: string}
    payee: {type: object, properties: {pin: {type: string}, city: {type: string}}}
sensitive_fields: [pin, salary]
rules: [{id: no-zero, check: 'args.amount != 0 || args.pin == "" || has(facts.card.pin) && facts.card.pin == ""'}]
derive: {start: {type: string, value: "args.pin.substring(0, 3)"}}
totals: {paid: {add: args.salary}}
-- policies/p.cedar --
@id("far") permit (principal == Agent::"other", action, resource);
@id("two-misses") permit (principal, action, resource) when { context.amount < 10 && principal.hasTag("ok") };
@id("one-miss") permit (principal, action, resource)
when {
  resource.permission == "read" && // a comment
  (context.amount < 100 ||
   context has note)
};
@id("secrets") forbid (principal, action, resource)
when { context.pin == "0" || context.start == "0" || context.totals.paid == 0 || context has payee || context has note && context.note == "" };
@id("overflow") forbid (principal, action, resource) when { context.amount * 2 == 7 };
`

func explainCall(t *testing.T, args string, given session.Given) *explain.Explanation {
	t.Helper()
	step := &policytest.Step{Setting: policytest.Setting{Caller: decide.Caller{Agent: "teller"}, Given: given}, Tool: "pay", Args: jsonvalue.Raw(args)}
	e, err := policytest.Explain(t.Context(), workspacetest.Load(t, bank), step)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestADefaultDenyShowsTheClosestPermits(t *testing.T) {
	e := explainCall(t, `{"amount": 500}`, session.Given{})
	var got []string
	for _, check := range e.Stages[len(e.Stages)-1].Closest {
		got = append(got, fmt.Sprint(check.ID, ":", check.Line, " ", check.Condition, " ", check.Values))
	}
	want := `one-miss:6 (context.amount < 100 || context has note) [{context.amount 500} {context.note absent}]
two-misses:2 context.amount < 10 [{context.amount 500}]
far:1 principal == Agent::"other" [{principal Agent::"teller"}]`
	if strings.Join(got, "\n") != want || e.Decision != "deny" || len(e.Policies) != 0 {
		t.Errorf("%s by %v:\n%s", e.Decision, e.Policies, strings.Join(got, "\n"))
	}
}

func TestStagesEndWhereTheEngineDid(t *testing.T) {
	for args, want := range map[string]string{
		`{}`:                              "OK pass pass pass pass pass pass pass one-miss:matched",
		`{"amount": "5"}`:                 "INVALID_ARGUMENTS pass pass pass fail skipped skipped skipped",
		`{"amount": 0}`:                   "RULE_VIOLATION pass pass pass pass pass fail no-zero:errored skipped",
		`{"note": ""}`:                    "POLICY_DENIED pass pass pass pass pass pass fail secrets:matched",
		`{"amount": 9223372036854775807}`: "POLICY_DENIED pass pass pass pass pass pass fail overflow:errored",
	} {
		e := explainCall(t, args, session.Given{})
		got := e.Code
		for _, stage := range e.Stages {
			got += " " + stage.Status
			for _, check := range stage.Checks {
				if check.Decided {
					got += " " + check.ID + ":" + check.Outcome
				}
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestMaskedValuesStayMasked(t *testing.T) {
	given := session.Given{Facts: jsonvalue.Object{"card": jsonvalue.Object{"pin": "5566"}}}
	for _, args := range []string{
		`{}`, `{"amount": 0}`, `{"pin": "9137", "amount": 0}`, `{"pin": 9137}`, `{"pin": "9137", "payee": {"pin": "5566", "city": "Oslo"}}`,
		`{"note": "card 4111 1111 1111 1111"}`,
	} {
		text, _ := json.Marshal(explainCall(t, args, given))
		for _, secret := range []string{"913", "77123", "5566", "4111 1111"} {
			if strings.Contains(string(text), secret) {
				t.Errorf("%s shows %s: %s", args, secret, text)
			}
		}
	}
}
