package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/prove"
)

// Prove shows how each proof ended.
func Prove(result *prove.Result) View {
	return View{
		Data:     result,
		Text:     func(p *Printer) { proveText(p, result) },
		Sections: func() []Section { return []Section{proveSection(result)} },
	}
}

func proveText(p *Printer, result *prove.Result) {
	for _, proof := range result.Proofs {
		style := good
		if proof.Status != prove.Proved {
			style = bad
		}
		p.Linef("%s %s:%d %s", p.paint(style, fmt.Sprintf("%-7s", strings.ToUpper(proof.Status))), Safe(proof.File), proof.Line, Safe(proof.Name))
		if proof.Counterexample != nil {
			for _, line := range proof.Counterexample.Story() {
				p.Linef("  %s", Safe(line))
			}
		}
		if proof.Reason != "" {
			p.Linef("  %s", Safe(proof.Reason))
		}
		for _, note := range proof.Notes {
			p.Linef("  %s %s", p.paint(caution, "note:"), Safe(note))
		}
		if proof.Test != "" {
			p.Linef("  to keep it as a test, paste this under tests:\n\n%s", proof.Test)
		}
	}
	p.verdictLine(result.OK(), proveSummary(result.Summary))
}

func proveSummary(s prove.Summary) string {
	return fmt.Sprintf("%d proved, %d refuted, %d unknown", s.Proved, s.Refuted, s.Unknown)
}

func proveSection(result *prove.Result) Section {
	section := Section{Name: "prove", Summary: proveSummary(result.Summary), OK: result.OK()}
	for _, proof := range result.Proofs {
		c := Case{Name: proof.Name, Rule: proof.Status, Outcome: Failed, File: proof.File, Line: proof.Line}
		lines := proof.Notes
		switch {
		case proof.Counterexample != nil:
			lines = slices.Concat(proof.Counterexample.Story(), []string{proof.Reason}, lines)
			c.Fix = "change the rules, and keep this as a test:\n" + proof.Test
		case proof.Status == prove.Unknown:
			lines = append([]string{proof.Reason}, lines...)
		case len(lines) > 0:
			c.Outcome = Warned
		default:
			c.Outcome = Passed
		}
		c.Message = strings.Join(lines, "\n")
		section.Cases = append(section.Cases, c)
	}
	return section
}
