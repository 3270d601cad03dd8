package policytest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

var fewTests = header +
	"  - {name: cap, steps: [" + lookUp + ", {" + refund(499) + ", expect: confirm}, {" + refund(2) + ", expect: deny, policy: cap}]}\n" +
	"  - {name: search, agent: analyst, tool: search, expect: allow}\n"

func TestCoverageCountsWhatWasEvaluated(t *testing.T) {
	more := "  - {agent: analyst, tool: search, args: {rows: 1001, table: salaries}, expect: deny}\n"
	c := mustPass(t, shop(t), fewTests+more, Options{Coverage: true, MinCoverage: 70}).Coverage
	got := map[string][2]int{}
	for _, check := range slices.Concat(c.Policies, c.Rules) {
		got[check.ID] = [2]int{check.Decided}
		for _, condition := range check.Conditions {
			got[condition.Text] = [2]int{condition.True, condition.False}
		}
	}
	for _, tool := range c.Tools {
		got[tool.Name] = [2]int{tool.Allowed, tool.Refused}
	}
	for name, want := range map[string][2]int{
		"support": {1}, "cap": {1}, "large": {1}, "looked-up": {0},
		"context.rows <= 1000":         {1, 1},
		`principal.vars.env == "prod"`: {1, 0}, // The call with too many rows never got here.
		"context has table":            {0, 1},
		`context.table == "salaries"`:  {0, 0},
		"args.order_id in facts.order": {2, 0},
		"refund":                       {1, 1}, "note": {0, 0}, "query_order": {1, 0},
	} {
		if counts, found := got[name]; !found || counts != want {
			t.Errorf("%s: got %v, want %v", name, counts, want)
		}
	}
	if c.Covered != 21 || c.Total != 35 || c.Percent != 60 || c.OK {
		t.Errorf("%d of %d is %v%%, OK %t", c.Covered, c.Total, c.Percent, c.OK)
	}
}

func TestAToolThatIsAlwaysDeniedNeedsNoAllowedTest(t *testing.T) {
	ws := workspacetest.Load(t, shopText(t)+`forbid (principal, action, resource == Tool::"note");`+"\n")
	for _, tool := range mustPass(t, ws, fewTests, Options{Coverage: true}).Coverage.Tools {
		if tool.NeverAllowed != (tool.Name == "note") {
			t.Errorf("%+v", tool)
		}
	}
}

func TestPastingTheOfferedTestsKillsEverySurvivor(t *testing.T) {
	ws := shop(t)
	before := mustPass(t, ws, fewTests, Options{Mutate: true, MinScore: 90})
	if before.OK() || before.Mutation.Survived < 10 || before.Mutation.Invalid == 0 {
		t.Fatalf("%+v", before.Mutation)
	}
	r := &runner{ws: ws, present: time.Now()}
	trials := slices.Concat(r.policyTrials(), r.termTrials())
	for _, m := range before.Mutants {
		if m.Status != Survived {
			continue
		}
		mustPass(t, ws, header+m.Test, Options{})
		r.tests = parse(t, ws, header+m.Test).Tests
		same := slices.IndexFunc(trials, func(other *trial) bool {
			return other.Policy == m.Policy && other.Change == m.Change && other.After == m.After
		})
		if !killedByAny(t, r, trials[same]) {
			t.Errorf("%s: %s survives\n%s", m.Policy, m.Change, m.Test)
		}
	}
}

func TestATestIsOfferedForALimitThatIsInVars(t *testing.T) {
	ws := workspacetest.Load(t, `
-- dogwood.yaml --
vars: {cap: 100}
-- contracts/pay.yaml --
name: pay
version: 1
description: Pays.
permission: read
input_schema: {properties: {n: {type: integer}}, required: [n]}
totals: {paid: {add: args.n}}
-- policies/p.cedar --
permit (principal, action, resource) when { context.totals.paid <= principal.vars.cap };
`)
	result := mustPass(t, ws, "tests: [{agent: a, tool: pay, args: {n: 1}, expect: allow}]", Options{Mutate: true})
	if result.Mutation.Survived == 0 {
		t.Fatalf("%+v", result.Mutation)
	}
	for _, m := range result.Mutants {
		if m.Status == Survived && m.Test == "" {
			t.Errorf("no test is offered for: %s", m.Change)
		}
	}
}

// Mutants are compiled alone and tried on few tests. Editing the file and running
// every test must give the same verdicts.
func TestMutantsFareAsEditedFilesWould(t *testing.T) {
	ws := shop(t)
	r := &runner{ws: ws, present: time.Now(), tests: parse(t, ws, fewTests).Tests}
	r.outcomes = make([][]outcome, len(r.tests))
	for i := range r.tests {
		r.verdict(t.Context(), i)
	}
	for _, trial := range slices.Concat(r.policyTrials(), r.termTrials()) {
		r.try(t.Context(), trial)
		if trial.policy == nil {
			if killedByAny(t, r, trial) != (trial.Status == Killed) {
				t.Errorf("%s: %s is %s", trial.Policy, trial.Change, trial.Status)
			}
			continue
		}
		want := []string{invalid}
		if edited, problems := workspacetest.Try(strings.Replace(shopText(t), trial.Before, trial.After, 1)); len(problems) == 0 {
			if want = []string{Killed}; Run(t.Context(), edited, &Suite{Tests: r.tests}, Options{}).OK() {
				want = []string{Survived, equivalent}
			}
		}
		if !slices.Contains(want, trial.Status) {
			t.Errorf("%s: %s is %s, want %v", trial.Policy, trial.Change, trial.Status, want)
		}
	}
}

func TestNoMutantsAreTriedWhileATestFails(t *testing.T) {
	ws := shop(t)
	if result := Run(t.Context(), ws, parse(t, ws, header+"- {"+query+", expect: deny}"), Options{Mutate: true}); result.Mutants != nil || result.OK() {
		t.Errorf("%+v", result)
	}
}

func TestTheExamplesAreFullyCoveredAndLeaveNoSurvivor(t *testing.T) {
	ws, problems := workspace.Load(filepath.Join(testenv.Root(t), "examples"), nil)
	suite, more := Load(ws, nil)
	if err := append(problems, more...).Err(); err != nil {
		t.Fatal(err)
	}
	result := Run(t.Context(), ws, suite, Options{Coverage: true, MinCoverage: 100, Mutate: true, MinScore: 100})
	if !result.OK() || len(result.Tests) < 30 || len(result.Mutants) < 50 {
		t.Errorf("%+v, coverage %v%%, %+v; see dogwood -C examples test --coverage --mutate", result.Summary, result.Coverage.Percent, result.Mutation)
	}
}

func TestTheManualsExamplePassesOnTheExamples(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "testing.md"))
	ws, problems := workspace.Load(filepath.Join(testenv.Root(t), "examples"), nil)
	if err != nil || problems.HasErrors() {
		t.Fatal(err, problems)
	}
	_, block, _ := strings.Cut(string(page), "```yaml\n")
	block, _, _ = strings.Cut(block, "```")
	if len(mustPass(t, ws, block, Options{}).Tests) == 0 {
		t.Error("the page has no example")
	}
}
