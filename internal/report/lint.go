package report

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Lint shows what lint found.
func Lint(result *lint.Result) View {
	return View{
		Data:     result,
		Text:     func(p *Printer) { lintText(p, result) },
		Sections: func() []Section { return []Section{lintSection(result)} },
	}
}

func lintText(p *Printer, result *lint.Result) {
	Diagnostics(p, result.Findings)
	style := good
	if !result.OK(result.Strict) {
		style = bad
	} else if len(result.Findings) > 0 {
		style = wary
	}
	p.Linef("%s", p.paint(style, lintSummary(result.Summary)))
}

func lintSummary(s lint.Summary) string {
	return fmt.Sprintf("%s and %s in %s and %s",
		Count(s.Errors, "error"), Count(s.Warnings, "warning"), Count(s.Contracts, "contract"), Count(s.Policies, "policy"))
}

func lintSection(result *lint.Result) Section {
	section := Section{Name: "lint", Summary: lintSummary(result.Summary), OK: result.OK(result.Strict)}
	for _, finding := range result.Findings {
		outcome := Failed
		if finding.Severity == source.Warning && !result.Strict {
			outcome = Warned
		}
		section.Cases = append(section.Cases, Case{
			Name: fmt.Sprintf("%s at %s:%d:%d", finding.Rule, finding.File, finding.Line, finding.Column),
			Rule: finding.Rule, Outcome: outcome,
			File: finding.File, Line: finding.Line, Column: finding.Column,
			Message: finding.Message, Fix: finding.Fix,
		})
	}
	return section
}
