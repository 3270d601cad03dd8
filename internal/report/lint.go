package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	setup := slices.DeleteFunc(slices.Clone(result.Notes), func(d source.Diagnostic) bool { return lint.IsAboutWording(d.Rule) })
	Diagnostics(p, slices.Concat(setup, result.Findings))
	lintTally(p, result.Findings)
	if wording := len(result.Notes) - len(setup); wording > 0 {
		p.Linef("%s on the wording of imported contracts; --format json lists them.", Count(wording, "note"))
	}
	if live := result.Live; live != nil {
		p.Linef("Compared with %s.", Safe(strings.Join(live.Compared, ", ")))
		if len(live.Skipped) > 0 {
			p.Linef("Not compared, since only MCP servers list their tools: %s.", Safe(strings.Join(live.Skipped, ", ")))
		}
	}
	style := good
	if !result.OK(result.Strict) {
		style = bad
	} else if len(result.Findings) > 0 {
		style = caution
	}
	p.Linef("%s", p.paint(style, lintSummary(result.Summary)))
}

// lintTally ends a long report with a count for each rule. Errors come last, so that they do not scroll away.
func lintTally(p *Printer, findings source.Diagnostics) {
	const long = 10
	if len(findings) <= long {
		return
	}
	type kind struct {
		severity source.Severity
		rule     string
	}
	counts := map[kind]int{}
	for _, finding := range findings {
		counts[kind{finding.Severity, finding.Rule}]++
	}
	summaries := map[string]string{}
	for _, rule := range lint.Rules {
		summaries[rule.ID] = rule.Summary
	}
	for _, k := range slices.SortedFunc(maps.Keys(counts), func(a, b kind) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), counts[b]-counts[a], cmp.Compare(a.rule, b.rule))
	}) {
		p.Linef("%6d %-7s  %-26s %s", counts[k], k.severity, k.rule, p.paint(faint, cmp.Or(summaries[k.rule], "cannot be turned off")))
	}
	p.Linef("")
}

func lintSummary(s lint.Summary) string {
	return fmt.Sprintf("%s and %s in %s and %s",
		Count(s.Errors, "error"), Count(s.Warnings, "warning"), Count(s.Contracts, "contract"), Count(s.Policies, "policy"))
}

func lintSection(result *lint.Result) Section {
	section := Section{Name: "lint", Summary: lintSummary(result.Summary), OK: result.OK(result.Strict)}
	if len(result.Notes) > 0 {
		section.Summary += "; dogwood lint has " + Count(len(result.Notes), "note") + " on imported contracts"
	}
	for _, finding := range result.Findings {
		outcome := Failed
		if finding.Severity == source.Warning && !result.Strict {
			outcome = Warned
		}
		section.Cases = append(section.Cases, diagnosticCase(finding, outcome))
	}
	return section
}
