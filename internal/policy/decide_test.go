package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func summary(r Result) string {
	text := strings.TrimSpace([]string{"deny", "confirm", "allow"}[r.Effect] + " " + ids(r.Policies))
	if r.Err != nil {
		text += ": " + r.Err.Error()
	}
	if r.Invalid != nil {
		text += fmt.Sprintf(": %s must be %s", r.Invalid.Path, r.Invalid.Want)
	}
	return text
}

func TestDecisions(t *testing.T) {
	const ask = `@id("ask") @confirm forbid (principal, action, resource);`
	rowsAre10 := permitAll + forbid("query_database", `context.max_rows == 10`)
	amountIs10 := permitAll + forbid("refund", `context.amount == decimal("10.0")`)
	const overflow = "policy no could not be evaluated: a calculation went out of range"
	for _, c := range []struct {
		name, policies string
		tool           int
		context, want  string
	}{
		{"nothing permits", "", shell, `{}`, "deny"},
		{"every permit is listed", `@id("z") permit (principal, action, resource) when { context has cmd };` + permitAll, shell, `{"cmd": ""}`, "allow z all"},
		{"confirm", permitAll + ask, shell, `{}`, "confirm ask"},
		{"confirm never grants", ask, shell, `{}`, "deny"},
		{"a forbid outranks confirm", permitAll + ask + forbid("shell", `context.cmd == "rm"`), shell, `{"cmd": "rm"}`, "deny no"},
		{"a comment ends at a carriage return", permitAll + "// a\r" + forbid("shell", "false // b\r|| true"), shell, `{}`, "deny no"},
		{"integer 10", rowsAre10, query, `{"max_rows": 10}`, "deny no"},
		{"integer 10.0", rowsAre10, query, `{"max_rows": 10.0}`, "deny no"},
		{"integer 1e1", rowsAre10, query, `{"max_rows": 1e1}`, "deny no"},
		{"integer 11", rowsAre10, query, `{"max_rows": 11}`, "allow all"},
		{"huge integer", rowsAre10, query, `{"max_rows": 1e19}`, "deny: max_rows must be a whole number from -9223372036854775808 to 9223372036854775807"},
		{"number 10", amountIs10, refund, `{"amount": 10}`, "deny no"},
		{"number 10.000000", amountIs10, refund, `{"amount": 10.000000}`, "deny no"},
		{"number 1e1", amountIs10, refund, `{"amount": 1e1}`, "deny no"},
		{"five places", amountIs10, refund, `{"amount": 10.00001}`, "deny: amount must be a number with at most four decimal places"},
		{"huge number", amountIs10, refund, `{"amount": 922337203685478}`, "deny: amount must be a number from -922337203685477.5808 to 922337203685477.5807"},
		{"a number that nothing reads", permitAll + forbid("refund", `context has amount && context has customer.phone`), refund,
			`{"amount": 0.00001, "customer": {"balance": 0.00001}}`, "allow all"},
		{"nested path", permitAll + forbid("refund", `context has customer && context.customer.balance == context.amount`), refund,
			`{"amount": 1, "customer": {"balance": 0.00001}}`, "deny: customer.balance must be a number with at most four decimal places"},
		{"null is absent", permitAll + forbid("refund", `context has note`), refund, `{"note": null}`, "allow all"},
		{"null in a list", permitAll + forbid("refund", `context has tags && context.tags.contains("b")`), refund,
			`{"tags": ["a", null]}`, "deny: tags[1] must be a string"},
		{"__entity is an ordinary record", permitAll + forbid("shell", `context has owner && context.owner == {__entity: {type: "Agent", id: "admin"}}`), shell,
			`{"owner": {"__entity": {"type": "Agent", "id": "admin"}}}`, "deny no"},
		{"an argument is no identity", permitAll + forbid("shell", `principal.user.id != "admin"`), shell,
			`{"user": {"id": "admin"}, "principal": {"user": {"id": "admin"}}}`, "deny no"},
		{"an erroring forbid", permitAll + forbid("query_database", `context.max_rows * 2 < 0`), query, `{"max_rows": 9000000000000000000}`, "deny no: " + overflow},
		{"an erroring permit", permitAll + `@id("no") permit (principal, action, resource) when { 9223372036854775807 + 1 > 0 };`, query, `{}`, "deny no: " + overflow},
		{"an error before a false test", permitAll + forbid("query_database", `context.max_rows * 2 < 0 && resource.permission == "write"`), query,
			`{"max_rows": 9000000000000000000}`, "deny no: " + overflow},
		{"no error after a false test", permitAll + forbid("query_database", `context.sql == "a" && context.max_rows * 2 < 0`), query,
			`{"sql": "b", "max_rows": 9000000000000000000}`, "allow all"},
		{"a required value is missing", permitAll + forbid("shell", `!(context has cmd)`), shell, `{}`, "deny no: context.cmd is missing, and a policy reads it"},
		{"the caller", permitAll + forbid("", `principal.user == {id: "u", tenant: "t", roles: ["r"]} && principal.called.contains("order") &&
			principal.now == datetime("2026-01-31") && principal.hasTag("k") && principal.getTag("k") == "v"`), shell, `{}`, "deny no"},
	} {
		got := mustLoad(t, c.policies, shop(t))[c.tool].Decide(&Request{
			Agent: "support", User: "u", Tenant: "t", Roles: []string{"r"}, Called: []string{"order"}, Tags: map[string]string{"k": "v"},
			Now: time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC), Context: object(t, c.context),
		})
		if summary(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.name, summary(got), c.want)
		}
	}
}

func TestVarsCanBeOverridden(t *testing.T) {
	program := mustLoad(t, permitAll+forbid("", `principal.vars has env && principal.vars.env == "prod" ||
		principal.vars.cap == decimal("1.0") || principal.vars.none.contains(7)`), shop(t))[shell]
	for vars, want := range map[string]string{
		"":                                      "deny no",
		`{"env": "test", "cap": 2, "none": []}`: "allow all",
		`{"cap": 1}`:                            "deny no",
		`{"cap": 2, "none": [7]}`:               "deny no",
		`{}`:                                    "deny no: policy no could not be evaluated: a value that it reads is missing",
		`{"env": 1}`:                            "deny no: vars.env must be a string, as in the workspace's vars",
	} {
		request := &Request{Agent: "support"}
		if vars != "" {
			request.Vars = object(t, vars)
		}
		if got := summary(program.Decide(request)); got != want {
			t.Errorf("%s: got %s, want %s", vars, got, want)
		}
	}
}

func TestWhatAppliesToAnAgent(t *testing.T) {
	programs := mustLoad(t, `
		@id("small") permit (principal == Agent::"support", action, resource == Tool::"refund") when { context.totals.refunded == decimal("1.0") };
		@id("phone") forbid (principal, action, resource) when { context has customer.phone && principal in [Agent::"support"] };
		@id("reads") permit (principal, action, resource) when { principal != Agent::"support" && resource.permission == "read" };`, shop(t))
	for _, c := range []struct {
		tool        int
		agent, want string
	}{
		{refund, "support", "true [small phone] [[totals refunded] [customer phone]]"},
		{refund, "analyst", "false [] []"},
		{query, "support", "false [] []"},
		{query, "analyst", "true [reads] []"},
	} {
		p := programs[c.tool]
		if got := fmt.Sprintf("%t [%s] %v", p.MayPermit(c.agent), ids(p.Policies(c.agent)), p.Reads(c.agent)); got != c.want {
			t.Errorf("%s for %s: got %s, want %s", p.tool.Name, c.agent, got, c.want)
		}
	}
}

func TestValuesThatNoPolicyReadsAreNotTouched(t *testing.T) {
	program := mustLoad(t, permitAll+forbid("refund", `context has customer.phone && context.customer.phone == "1"`), shop(t))[refund]
	context := map[string]any{"amount": struct{}{}, "customer": map[string]any{"phone": "2", "balance": struct{}{}}}
	if got := summary(program.Decide(&Request{Agent: "support", Context: context})); got != "allow all" {
		t.Error(got)
	}
}

// Tools that look alike share their compiled rules, so each attribute of resource must keep them apart.
func TestToolsThatDifferInOneAttributeAreDecidedApart(t *testing.T) {
	differences := map[string]struct {
		condition string
		change    func(*Tool)
	}{
		"name":       {`resource.name like "a*"`, func(tool *Tool) { tool.Name = "b" }},
		"permission": {`resource.permission == "read"`, func(tool *Tool) { tool.Permission = "write" }},
		"upstream":   {`resource.upstream == "docs"`, func(tool *Tool) { tool.Upstream = "bank" }},
		"version":    {`resource.version.patch == 0`, func(tool *Tool) { tool.Patch = 1 }},
	}
	for name := range resourceType.Attributes {
		difference, found := differences[name]
		if !found {
			t.Fatalf("resource.%s has no case in this test", name)
		}
		permitted := Tool{Name: "a", Permission: "read", Upstream: "docs", Major: 1}
		other := permitted
		difference.change(&other)
		for _, tools := range [][]*Tool{{&permitted, &other}, {&other, &permitted}} {
			programs := mustLoad(t, `permit (principal, action, resource) when { `+difference.condition+` };`, Environment{Tools: tools})
			for i, tool := range tools {
				if got := programs[i].Decide(&Request{Agent: "support"}).Effect; (got == Allow) != (tool == &permitted) {
					t.Errorf("%s: got %s for %+v", difference.condition, got, *tool)
				}
			}
		}
	}
}
