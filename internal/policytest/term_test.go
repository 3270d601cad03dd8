package policytest

import (
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const bank = `
-- contracts/bank.yaml --
name: look
version: 1
description: Looks.
permission: read
input_schema: {properties: {id: {type: string}, user: {type: string}, tenant: {type: string}}, required: [id, user, tenant]}
tenant: args.tenant
owner: {value: args.user, except_roles: [clerk]}
result_rules: [{id: small, check: result.balance < 1000, fix: Ask a person.}]
remember: [{fact: account, key: args.id, value: result, when: result.state == "open"}]
labels: [{name: private, when: args.id != "public", scope: user, window: 1h}]
mocks: [{result: {balance: 5, state: open}}]
---
name: pay
version: 1
description: Pays.
permission: write
input_schema: {properties: {id: {type: string}, amount: {type: integer}}, required: [id, amount]}
allowed_roles: [customer, clerk]
rules: [{id: known, check: args.id in facts.account, fix: Look first.}]
totals: {paid: {add: args.amount, key: args.id, scope: user, window: 24h}}
confirm: args.amount > 600
---
name: post
version: 1
description: Posts.
permission: write
input_schema: {properties: {files: {type: array, items: {type: string}}}, required: [files]}
paths: [files]
confirm: false
-- policies/bank.cedar --
@id("all") permit (principal, action, resource);
@id("cap") forbid (principal, action, resource == Tool::"pay") when { context.totals.paid > 900 };
@id("leak") forbid (principal, action, resource == Tool::"post") when { principal.labels.contains("private") };
@id("env") forbid (principal, action, resource == Tool::"post") when { context has part.name && context.part.name == ".env" };
`

// Single calls, which say nothing of what one call leaves for the next.
const bankTests = `defaults: {agent: a, user: {id: u1, tenant: t1, roles: [customer]}}
tests:
  - {tool: look, args: {id: A1, user: u1, tenant: t1}, expect: allow}
  - {given: {facts: {account: {A1: {state: open}}}}, tool: pay, args: {id: A1, amount: 900}, expect: confirm}
  - {given: {facts: {account: {A1: {state: open}}}}, tool: pay, args: {id: A1, amount: 901}, expect: deny, policy: cap}
  - {tool: post, args: {files: [/a]}, expect: allow}
  - {given: {labels: [private]}, tool: post, args: {files: [/a]}, expect: deny}
`

func TestEachMistakeInAContractGetsATestThatAnEditedFileFails(t *testing.T) {
	ws := workspacetest.Load(t, bank)
	result, pasted := mustPass(t, ws, bankTests, Options{Mutate: true}), bankTests
	for _, m := range result.Mutants {
		if pasted += m.Test; m.Status == Survived && m.Test == "" {
			t.Errorf("no test is offered for %s: %s", m.Policy, m.Change)
		}
	}
	for name, edit := range map[string][2]string{
		"total paid: change scope to session":            {"user, window: 24h", "session, window: 24h"},
		"total paid: change scope to tenant":             {"user, window: 24h", "tenant, window: 24h"},
		"total paid: halve the window":                   {"24h", "12h"},
		"total paid: double the window":                  {"24h", "48h"},
		"total paid: drop the key":                       {}, // Its test gives a key, and would not load.
		"add to paid of pay: forget":                     {}, // No file can say this.
		"confirm of pay: set confirm to true":            {"args.amount > 600", "true"},
		"confirm of pay: change > to >=":                 {"> 600", ">= 600"},
		"allowed_roles of pay: allow any role":           {"[customer, clerk]", "[]"},
		"allowed_roles of pay: drop clerk":               {"customer, clerk", "customer"},
		"tenant of look: drop":                           {"tenant: args.tenant", ""},
		"owner of look: drop the owner":                  {"owner: {value: args.user, except_roles: [clerk]}", ""},
		"owner of look: drop clerk":                      {"except_roles: [clerk]", "except_roles: []"},
		"small: change < to <=":                          {"< 1000", "<= 1000"},
		"remember account of look: drop the entry":       {`result.state == "open"`, "false"},
		"remember account of look: drop when":            {`result.state == "open"`, "true"},
		"label private of look: drop the label":          {`args.id != "public"`, "false"},
		"label private of look: drop when":               {`args.id != "public"`, "true"},
		"label private of look: change scope to session": {"user, window: 1h", "session, window: 1h"},
		"label private of look: double the window":       {"1h", "2h"},
		"env: drop the policy":                           {`".env"`, `".never"`},
	} {
		at := slices.IndexFunc(result.Mutants, func(m Mutant) bool { return strings.HasPrefix(m.Policy+": "+m.Change, name) })
		if at < 0 || result.Mutants[at].Status != Survived {
			t.Errorf("%s is no survivor", name)
			continue
		}
		if edit[0] == "" {
			continue
		}
		edited := workspacetest.Load(t, strings.Replace(bank, edit[0], edit[1], 1))
		if Run(t.Context(), edited, parse(t, edited, "tests:\n"+result.Mutants[at].Test), Options{}).OK() {
			t.Errorf("%s: the edited file passes\n%s", name, result.Mutants[at].Test)
		}
	}
	if after := mustPass(t, ws, pasted, Options{Mutate: true}); after.Mutation.Survived > 0 {
		t.Errorf("with the offered tests: %+v", after.Mutation)
	}
}

func TestCoverageCountsEachKeyAndEachPart(t *testing.T) {
	ws := workspacetest.Load(t, bank)
	for tests, want := range map[string]map[string][3]int{
		bankTests: {
			"total paid": {0}, "allowed_roles of pay": {0}, "owner of look": {0}, "small": {0, 1, 0},
			"confirm of pay": {1, 1, 0}, "remember account of look": {1, 1, 0}, "label private of look": {1, 1, 0},
		},
		bankTests + `  - {tool: post, args: {files: [/a, /b/.env]}, expect: deny, policy: env}
  - {tool: look, args: {id: public, user: u1, tenant: t1}, result: {balance: 1000}, expect: OUTPUT_BLOCKED, policy: small}
  - {tool: look, args: {id: A1, user: u2, tenant: t1}, expect: deny}
  - steps:
      - {tool: look, args: {id: A1, user: u1, tenant: t1}, expect: allow}
      - {tool: pay, args: {id: A1, amount: 600}, expect: allow}
      - {tool: pay, args: {id: A1, amount: 600}, expect: deny, policy: cap}
`: {"total paid": {1}, "owner of look": {1}, "small": {1, 2, 1}, "confirm of pay": {1, 1, 1}, "label private of look": {2, 2, 1}, "env": {1, 1, 3}},
	} {
		got := map[string][3]int{}
		for _, check := range mustPass(t, ws, tests, Options{Coverage: true}).Coverage.Checks() {
			got[check.ID] = [3]int{check.Decided}
			for _, condition := range check.Conditions {
				got[check.ID] = [3]int{check.Decided, condition.True, condition.False}
			}
		}
		for id, counts := range want {
			if found, ok := got[id]; !ok || found != counts {
				t.Errorf("%s: got %v, want %v", id, found, counts)
			}
		}
	}
}
