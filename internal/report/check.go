package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/check"
)

// Check shows the gate's steps together. viewOf gives a step's own view of its report.
func Check(result *check.Result, viewOf func(check.Outcome) View) View {
	data := map[string]any{"ok": result.OK()}
	views := make([]View, len(result.Steps))
	statuses := make([]check.Outcome, len(result.Steps))
	for i, step := range result.Steps {
		if views[i] = withoutReport(step); step.Report != nil {
			views[i] = viewOf(step)
		}
		data[step.Name], statuses[i] = views[i].Data, check.Outcome{Name: step.Name, Status: step.Status, Message: step.Message}
	}
	data["steps"] = statuses
	return View{
		Data: data,
		Text: func(p *Printer) { gateText(p, result, views) },
		Sections: func() (sections []Section) {
			for _, view := range views {
				sections = append(sections, view.Sections()...)
			}
			return sections
		},
	}
}

// withoutReport shows a step that had no input, could not run, or could not read its files.
func withoutReport(step check.Outcome) View {
	section := Section{Name: step.Name, Summary: step.Message, OK: step.Status == check.Skipped, Skipped: len(step.Problems) == 0}
	switch step.Status {
	case check.NotRun:
		section.Summary = "not run: " + step.Message
	case check.Skipped:
		section.Summary = "no input: " + step.Message
	}
	if len(step.Problems) > 0 && step.Status == check.NotRun {
		section.Summary += "; its own files have errors too"
	}
	for _, d := range step.Problems {
		section.Cases = append(section.Cases, diagnosticCase(d, Failed))
	}
	return View{Data: step, Text: func(p *Printer) { Diagnostics(p, step.Problems) }, Sections: func() []Section { return []Section{section} }}
}

// gateText gives the details of the steps that have any, and then a line for each step.
func gateText(p *Printer, result *check.Result, views []View) {
	var sections []Section
	for i, view := range views {
		own := view.Sections()
		sections = append(sections, own...)
		if slices.ContainsFunc(own, Section.hasDetails) {
			p.Linef("%s\n", p.paint(strong, "== "+result.Steps[i].Name))
			if view.Text(p); result.Steps[i].Report != nil {
				p.Linef("")
			}
		}
	}
	var failed []string
	for _, section := range sections {
		style := good
		if section.Skipped {
			style = caution
		} else if !section.OK {
			style, failed = bad, append(failed, section.Name)
		}
		p.Linef("%s  %-7s  %s", p.paint(style, fmt.Sprintf("%-4s", section.verdict())), section.Name, Safe(section.Summary))
	}
	if result.OK() {
		p.Linef("%s", p.paint(good, "check passed"))
	} else {
		p.Linef("%s", p.paint(bad, "check failed: "+strings.Join(failed, ", ")))
	}
}

func (s Section) hasDetails() bool {
	return !s.OK && !s.Skipped || slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Outcome != Passed })
}
