package report

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/policytest"
)

// explainedFailures is how many failures get their explanation in text. One
// mistake can fail hundreds of tests, and the list of them must stay readable.
const explainedFailures = 20

// Tests shows a run of policy tests, with its coverage and mutants if it has any.
func Tests(result *policytest.Result) View {
	return View{
		Data: struct {
			OK bool `json:"ok"`
			*policytest.Result
		}{result.OK(), result},
		Text:     func(p *Printer) { testsText(p, result) },
		Sections: func() []Section { return testSections(result) },
	}
}

// PassedTests lists the tests that passed, which Tests only counts.
func PassedTests(p *Printer, result *policytest.Result) {
	for _, test := range result.Tests {
		if test.Status == policytest.Pass {
			p.Linef("%s   %s:%d %s", p.paint(good, "ok"), Safe(test.File), test.Line, Clip(test.Name, 200))
		}
	}
}

func testsText(p *Printer, result *policytest.Result) {
	failures := 0
	for _, test := range result.Tests {
		if test.Message == "" {
			continue
		}
		label := p.paint(caution, "NOTE")
		if test.Status == policytest.Fail {
			label = p.paint(bad, "FAIL")
			failures++
		}
		p.Linef("%s %s:%d %s", label, Safe(test.File), test.Line, Clip(test.Name, 200))
		p.Linef("  %s", Clip(test.Message, 800))
		if test.Explanation != nil && failures <= explainedFailures {
			stagesText(p, "    ", test.Explanation)
		}
		p.Linef("")
	}
	if result.Coverage != nil {
		coverageGaps(p, result.Coverage)
	}
	survivorsText(p, result.Mutants)

	p.verdictLine(result.Summary.Failed == 0, testSummary(result))
	if c := result.Coverage; c != nil {
		p.verdictLine(c.OK, coverageSummary(c, result.Options.MinCoverage))
	}
	if m := result.Mutation; m != nil {
		p.verdictLine(m.OK, mutationSummary(m, result.Options.MinScore))
	} else if result.Options.Mutate {
		p.Linef("no mutants were tried: the tests must pass first")
	}
}

func (p *Printer) verdictLine(ok bool, text string) {
	style := good
	if !ok {
		style = bad
	}
	p.Linef("%s", p.paint(style, text))
}

func testSummary(result *policytest.Result) string {
	return fmt.Sprintf("%s: %d passed, %d failed", Count(len(result.Tests), "test"), result.Summary.Passed, result.Summary.Failed)
}

func testSections(result *policytest.Result) []Section {
	tests := Section{Name: "test", Summary: testSummary(result), OK: result.Summary.Failed == 0}
	for _, test := range result.Tests {
		c := Case{Name: test.Name, Rule: "policy-test", File: test.File, Line: test.Line, Message: test.Message}
		if test.Status == policytest.Fail {
			c.Outcome = Failed
		} else if test.Message != "" {
			c.Outcome = Warned
		}
		tests.Cases = append(tests.Cases, c)
	}
	sections := []Section{tests}
	if c := result.Coverage; c != nil {
		sections = append(sections, scoredSection("coverage", coverageSummary(c, result.Options.MinCoverage), c.OK, coverageCases(c)))
	}
	if m := result.Mutation; m != nil {
		sections = append(sections, scoredSection("mutation", mutationSummary(m, result.Options.MinScore), m.OK, survivorCases(result.Mutants)))
	}
	return sections
}

// scoredSection makes a section for coverage or mutation. Its findings are only warnings, and it fails if its score
// is below the minimum.
func scoredSection(name, summary string, ok bool, findings []Case) Section {
	score := Case{Name: name, Rule: "min-" + name, Message: summary}
	if !ok {
		score.Outcome = Failed
	}
	return Section{Name: name, Summary: summary, OK: ok, Cases: append(findings, score)}
}

func belowMinimum(met bool, minimum float64) string {
	if met {
		return ""
	}
	return fmt.Sprintf("; below the minimum of %v%%", minimum)
}
