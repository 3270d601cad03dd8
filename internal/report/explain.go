package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/explain"
	"github.com/dogwood-cli/dogwood/internal/packs"
)

// Explanation shows one decision, stage by stage.
func Explanation(e *explain.Explanation) View {
	return View{Data: e, Text: func(p *Printer) {
		grounds := ""
		if len(e.Policies) > 0 {
			grounds = " by " + Clip(strings.Join(e.Policies, ", "), 300)
		}
		p.Linef("%s: %s%s (%s)\n", Clip(e.Tool, 200), paintDecision(p, e.Decision), grounds, e.Code)
		stagesText(p, "  ", e)
		if e.Error != "" {
			p.Linef("\n%s %s", p.paint(bad, "error:"), Clip(e.Error, 600))
		}
		if e.Decision == "deny" {
			p.Linef("\nthe model is told: %s", Safe(e.Message))
		}
	}}
}

// paintDecision colours a text that is a decision, with any padding.
func paintDecision(p *Printer, text string) string {
	switch strings.TrimSpace(text) {
	case "deny":
		return p.paint(bad, text)
	case "confirm":
		return p.paint(caution, text)
	}
	return p.paint(good, text)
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
		var idle []string // These are listed on one line: a built-in pack has many policies, and its user did not write them.
		for _, check := range stage.Checks {
			if check.Outcome == explain.Unmatched && strings.HasPrefix(check.File, packs.Prefix) {
				idle = append(idle, check.ID)
			} else if !slices.ContainsFunc(stage.Closest, func(other explain.Check) bool { return other.ID == check.ID }) {
				checkText(p, under+"   ", check)
			}
		}
		if len(idle) > 0 {
			p.Linef("%s   %s", under, p.paint(faint, "not matched, of the built-in pack: "+strings.Join(idle, ", ")))
		}
		if len(stage.Closest) > 0 {
			p.Linef("%s   the permits that came closest:", under)
		}
		for _, check := range stage.Closest {
			checkText(p, under+"   ", check)
		}
	}
	partsText(p, indent, e.Parts)
}

func partsText(p *Printer, indent string, parts []explain.Part) {
	const most = 30 // Past these, only a part that is not allowed is shown.
	if len(parts) > 0 {
		p.Linef("\n%s%s, and the strictest answer wins:", indent, Count(len(parts), "part"))
	}
	shown := 0
	for i, part := range parts {
		if !part.Decided && (shown >= 2*most || i >= most && part.Decision == "allow") {
			continue
		}
		shown++
		grounds := ""
		if part.Decision != "allow" {
			grounds = " (" + cmp.Or(Clip(strings.Join(part.Policies, ", "), 200), "no permit matches") + ")"
		}
		p.Linef("%s%s %s%s", indent, paintDecision(p, fmt.Sprintf("%-7s", part.Decision)), Safe(part.Name), grounds)
		if part.Attributes != nil {
			p.Linef("%s        %s", indent, p.paint(faint, Clip(string(part.Attributes), 300)))
		}
	}
	if shown < len(parts) {
		p.Linef("%sand %d more; --format json lists them", indent, len(parts)-shown)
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
