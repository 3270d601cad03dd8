package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policytest"
)

func mutationSummary(m *policytest.Mutation, minimum float64) string {
	summary := fmt.Sprintf("mutation score %v%%: %d killed, %d survived", m.Score, m.Killed, m.Survived)
	if m.Invalid+m.Equivalent > 0 {
		summary += fmt.Sprintf(" (not counted: %d that do not type-check, %d that change nothing)", m.Invalid, m.Equivalent)
	}
	return summary + belowMinimum(m.OK, minimum)
}

func survivorsText(p *Printer, mutants []policytest.Mutant) {
	for _, m := range mutants {
		if m.Status != policytest.Survived {
			continue
		}
		p.Linef("%s %s:%d %s: %s", p.paint(caution, "SURVIVED"), Safe(m.File), m.Line, Clip(m.Policy, 200), Clip(m.Change, 200))
		removed, added := changedLines(m.Before, m.After)
		for _, line := range removed {
			p.Linef("  %s", p.paint(red, "- "+Clip(line, 200)))
		}
		for _, line := range added {
			p.Linef("  %s", p.paint(green, "+ "+Clip(line, 200)))
		}
		if m.Test == "" {
			p.Linef("  No test that kills it was found: it may take a call unlike those in the tests, or make no difference.\n")
		} else {
			p.Linef("  To kill it, check that this test is right, and add it:\n\n%s", m.Test)
		}
	}
}

// changedLines returns the lines in which two texts differ. It drops blank lines, and the lines at the start and the
// end that both have.
func changedLines(before, after string) (removed, added []string) {
	lines := func(text string) []string {
		return slices.DeleteFunc(strings.Split(strings.ReplaceAll(text, "\t", "  "), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	}
	removed, added = lines(before), lines(after)
	for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
		removed, added = removed[1:], added[1:]
	}
	for len(removed) > 0 && len(added) > 0 && removed[len(removed)-1] == added[len(added)-1] {
		removed, added = removed[:len(removed)-1], added[:len(added)-1]
	}
	return removed, added
}

func survivorCases(mutants []policytest.Mutant) []Case {
	var cases []Case
	for _, m := range mutants {
		if m.Status != policytest.Survived {
			continue
		}
		c := Case{
			Name: m.Policy + ": " + m.Change, Rule: "mutant-survived", Outcome: Warned, File: m.File, Line: m.Line,
			Message: fmt.Sprintf("no test fails if you %s, in %s", m.Change, m.Policy),
		}
		if m.Test != "" {
			c.Fix = "add this test:\n" + m.Test
		}
		cases = append(cases, c)
	}
	return cases
}
