package diff

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func proved(t *testing.T, was, is files) *Result {
	t.Helper()
	c := compare(workspacetest.Load(t, was.archive()), workspacetest.Load(t, is.archive()))
	if err := c.prove(t.Context()); err != nil {
		t.Fatal(err)
	}
	return c.result()
}

func TestProofsSettleWhichWayAPolicyGoes(t *testing.T) {
	testenv.Program(t, "z3")
	for condition, want := range map[string]string{"> 9": "widening", "> 2": "breaking", ">= 6": "safe", "< 5": "breaking widening"} {
		r := proved(t, policies(capAt5), policies(strings.Replace(capAt5, "> 5", condition, 1)))
		if got := severities(r); got != want || len(r.Changes) != len(strings.Fields(want)) || want != "safe" && r.Changes[0].Proof.Example == nil {
			t.Errorf("%s: got %q in %d changes, want %q with an example", condition, got, len(r.Changes), want)
		}
	}
}

func TestProofsSettleAVarThatOnlyPoliciesRead(t *testing.T) {
	testenv.Program(t, "z3")
	for _, c := range []struct{ limit, keys, want string }{
		{"2", "", "breaking"},
		{"9", "", "widening"},
		{"2", "rules: [{check: args.n + vars.cap != 9}]", "breaking widening"},
		{"2", "derive: {d: {type: integer, value: vars.cap}}", "breaking widening"},
		{"2", "confirm: 'vars.exists(name, vars[name] > 3)'", "breaking widening"},
	} {
		capped := func(limit string) files {
			return files{keys: c.keys, settings: "vars: {cap: " + limit + "}", policies: permitAll + strings.Replace(capAt5, "> 5", "> principal.vars.cap", 1)}
		}
		if got := severities(proved(t, capped("5"), capped(c.limit))); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestARewrittenPolicyDoesNotHideAMovedPin(t *testing.T) {
	at := func(test, pin string) files {
		return files{more: payV2, settings: "agents: [{id: a, tools: [pay@" + pin + "]}]", policies: permitAll + "forbid (principal, action, resource) when { resource.version.major " + test + " };"}
	}
	if got := severities(proved(t, at("== 1", "1"), at("< 2", "2"))); !strings.Contains(got, "widening") {
		t.Errorf("got %q", got)
	}
}

func TestWithoutASolverBothDirectionsStand(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	r := proved(t, policies(capAt5), policies(strings.Replace(capAt5, "> 5", ">= 6", 1)))
	if severities(r) != "breaking widening" || !strings.Contains(r.Changes[0].Proof.Unknown, "z3") {
		t.Errorf("got %+v", r.Changes[0])
	}
}

func TestProofsDoNotClearAForbidThatANewToolLoses(t *testing.T) {
	testenv.Program(t, "z3")
	const reads = `forbid (principal, action, resource) when { resource.permission == "read" };`
	lock := proved(t, policies(reads), files{policies: permitAll + reads, more: otherTool}).Accept(&workspace.Lock{}, "agreed")
	if proved(t, policies(reads), withLock(files{more: otherTool}, lock)).OK() {
		t.Error("the forbid went without a new acceptance")
	}
}

func TestAPermitForANewToolIsNotProvedIdle(t *testing.T) {
	testenv.Program(t, "z3")
	const forPay, forOther = `permit (principal, action, resource == Tool::"pay");`, `permit (principal, action, resource == Tool::"other");`
	if r := proved(t, files{policies: forPay}, files{policies: forPay + forOther, more: otherTool}); r.Summary != (Summary{Widening: 2}) {
		t.Errorf("got %+v", r.Summary)
	}
}
