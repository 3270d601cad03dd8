package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/explain"
)

// Explanation shows one decision, stage by stage.
func Explanation(e *explain.Explanation) View {
	return View{Data: e, Text: func(p *Printer) {
		style := good
		switch e.Decision {
		case "deny":
			style = bad
		case "confirm":
			style = wary
		}
		grounds := ""
		if len(e.Policies) > 0 {
			grounds = " by " + Clip(strings.Join(e.Policies, ", "), 300)
		}
		p.Linef("%s: %s%s (%s)\n", Clip(e.Tool, 200), p.paint(style, e.Decision), grounds, e.Code)
		stagesText(p, "  ", e)
		if e.Error != "" {
			p.Linef("\n%s %s", p.paint(bad, "error:"), Clip(e.Error, 600))
		}
		if e.Decision == "deny" {
			p.Linef("\nthe model is told: %s", Safe(e.Message))
		}
	}}
}

func stagesText(p *Printer, indent string, e *explain.Explanation) {
	under := indent + "  "
	for _, stage := range e.Stages {
		status := p.paint(good, "ok  ")
		switch stage.Status {
		case explain.Refused:
			status = p.paint(bad, "deny")
		case explain.Skipped:
			status, stage.Detail = p.paint(faint, "-   "), "not reached"
		}
		p.Linef("%s", strings.TrimRight(indent+status+" "+stage.Name+strings.Repeat(" ", len("ownership ")-len(stage.Name))+Clip(stage.Detail, 600), " "))
		for _, check := range stage.Checks {
			if !slices.ContainsFunc(stage.Closest, func(other explain.Check) bool { return other.ID == check.ID }) {
				checkText(p, under+"   ", check)
			}
		}
		if len(stage.Closest) > 0 {
			p.Linef("%s   the permits that came closest:", under)
		}
		for _, check := range stage.Closest {
			checkText(p, under+"   ", check)
		}
	}
}

func checkText(p *Printer, indent string, check explain.Check) {
	kind, outcome := check.Kind, check.Outcome
	if kind == "confirm" {
		kind = "@confirm forbid"
	}
	if check.Decided && outcome == explain.Matched {
		outcome += ", and decided"
	}
	if check.Decided {
		outcome = p.paint(strong, outcome)
	}
	p.Linef("%s%s %s: %s %s", indent, kind, Clip(check.ID, 200), outcome, p.paint(faint, fmt.Sprintf("(%s:%d)", Safe(check.File), check.Line)))
	if check.Condition != "" {
		p.Linef("%s  stopped at: %s", indent, Clip(check.Condition, 300))
	}
	for _, value := range check.Values {
		p.Linef("%s  %s = %s", indent, Clip(value.Name, 200), Clip(value.Value, 200))
	}
}
