package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/dogwood-cli/dogwood/internal/replay"
)

// Replay shows what a replay found.
func Replay(result *replay.Result) View {
	return View{
		Data:     result,
		Text:     func(p *Printer) { replayText(p, result) },
		Sections: func() []Section { return []Section{replaySection(result)} },
	}
}

// changeGroup is the changes of one kind that have one cause.
type changeGroup struct {
	kind    replay.Kind
	cause   string
	changes []*replay.Change
}

var kindOrder = []replay.Kind{replay.NewlyAllowed, replay.NewlyDenied, replay.Changed, replay.Inconclusive}

func groupChanges(changes []*replay.Change, key func(*replay.Change) string) []*changeGroup {
	var groups []*changeGroup
	known := map[[2]string]*changeGroup{}
	for _, change := range changes {
		id := [2]string{string(change.Change), key(change)}
		if known[id] == nil {
			known[id] = &changeGroup{kind: change.Change, cause: id[1]}
			groups = append(groups, known[id])
		}
		known[id].changes = append(known[id].changes, change)
	}
	slices.SortFunc(groups, func(a, b *changeGroup) int {
		return cmp.Or(slices.Index(kindOrder, a.kind)-slices.Index(kindOrder, b.kind), len(b.changes)-len(a.changes), cmp.Compare(a.cause, b.cause))
	})
	return groups
}

func kindName(kind replay.Kind) string { return strings.ReplaceAll(string(kind), "_", " ") }

func changeCause(c *replay.Change) string {
	switch c.Change {
	case replay.Inconclusive:
		if c.After.Decision == "unknown" {
			return "because " + c.After.Message
		}
		return "because a check reads a value that was masked or not recorded"
	case replay.NewlyDenied:
		return strings.TrimPrefix(outcomeWords(c.After), "deny ")
	}
	return "from " + outcomeWords(c.Before) + " to " + outcomeWords(c.After)
}

// outcomeWords reads like "deny by refund-cap (POLICY_DENIED)".
func outcomeWords(o replay.Outcome) string {
	words := o.Decision
	if len(o.Policies) > 0 {
		words += " by " + strings.Join(o.Policies, ", ")
	} else if o.Code == "POLICY_DENIED" {
		words += " for want of a permit"
	}
	if o.Code != "" && o.Code != "OK" {
		words += " (" + o.Code + ")"
	}
	return words
}

func changePlace(c *replay.Change) string {
	if c.File == "" {
		return "trace " + c.TraceID
	}
	return fmt.Sprintf("%s:%d", c.File, c.Line)
}

func replayText(p *Printer, result *replay.Result) {
	if result.Steps != nil {
		replaySteps(p, result.Steps)
	} else {
		replayGroups(p, result.Changes)
	}
	if other := result.Summary.OtherWorkspace; other > 0 && !result.Options.Update {
		p.Linef("%s", p.paint(wary, fmt.Sprintf("Today's workspace is not the one that decided %d of these calls; --at REF replays on an earlier one.", other)))
	}
	style := good
	if !result.OK() {
		style = bad
	}
	p.Linef("%s", p.paint(style, replaySummary(result.Summary)))
	for _, file := range result.Updated {
		p.Linef("updated %s", Safe(file))
	}
	if slices.ContainsFunc(result.Changes, lacksAgent) {
		p.Linef("%s", p.paint(wary, "Some refused calls have no agent_id; dogwood import traces --agent ID gives them one."))
	}
	inFiles := len(result.Changes) > 0 && result.Changes[0].File != "" && result.Steps == nil
	if inFiles && !result.Options.Update && len(result.Changes) > result.Summary.Inconclusive {
		p.Linef("%s", p.paint(faint, "If that is what you meant, record it with dogwood replay --update. --format json lists every call."))
	}
	if result.Summary.Inconclusive > 0 && !result.Options.AllowInconclusive {
		p.Linef("%s", p.paint(faint, "--allow-inconclusive lets the calls that cannot be judged pass."))
	}
}

// lacksAgent reports whether a call may be refused only because it names no agent.
func lacksAgent(c *replay.Change) bool {
	unpermitted := c.After.Code == "UNKNOWN_TOOL" || c.After.Code == "POLICY_DENIED" && len(c.After.Policies) == 0
	return c.AgentID == "" && c.Change == replay.NewlyDenied && unpermitted
}

func kindStyle(kind replay.Kind) lipgloss.Style {
	switch kind {
	case replay.Unchanged:
		return faint
	case replay.Inconclusive:
		return wary
	}
	return bad
}

func replayGroups(p *Printer, changes []*replay.Change) {
	const examples, tools = 3, 10
	for _, group := range groupChanges(changes, changeCause) {
		p.Linef("%s %s: %s", p.paint(kindStyle(group.kind), kindName(group.kind)), Clip(group.cause, 200), Count(len(group.changes), "call"))
		byTool := groupChanges(group.changes, func(c *replay.Change) string { return c.ToolName })
		for _, tool := range byTool[:min(len(byTool), tools)] {
			p.Linef("  %s: %s", p.paint(strong, Clip(tool.cause, 80)), Count(len(tool.changes), "call"))
			told := ""
			for _, change := range tool.changes[:min(len(tool.changes), examples)] {
				if reason := changeReason(change); reason != told {
					told = reason
					p.Linef("    %s", Clip(reason, 600))
				}
				p.Linef("      %s  %s%s", Safe(changePlace(change)), p.paint(faint, Clip(change.Arguments, 90)), divergenceNote(change))
			}
			if more := len(tool.changes) - examples; more > 0 {
				p.Linef("      and %d more", more)
			}
		}
		if more := len(byTool) - tools; more > 0 {
			p.Linef("  and %s", Count(more, "more tool"))
		}
		p.Linef("")
	}
}

func divergenceNote(c *replay.Change) string {
	if c.AfterDivergence {
		return " (after divergence)"
	}
	return ""
}

func changeReason(c *replay.Change) string {
	switch {
	case c.Change == replay.Inconclusive:
		return ""
	case c.Change == replay.NewlyAllowed && c.Before.Message != "":
		return "It was told: " + c.Before.Message
	case c.After.Error != "":
		return c.After.Message + " [" + c.After.Error + "]"
	}
	return c.After.Message
}

func replaySteps(p *Printer, steps []*replay.Change) {
	for i, step := range steps {
		when := ""
		if step.Timestamp != 0 {
			when = step.Timestamp.Time().Format("2006-01-02 15:04:05.000Z")
		}
		p.Linef("%d. %s %s  %s", i+1, p.paint(strong, Clip(step.ToolName, 80)), Safe(step.Arguments), p.paint(faint, when))
		for _, side := range []struct {
			label   string
			outcome replay.Outcome
		}{{"then", step.Before}, {"now ", step.After}} {
			o := side.outcome
			version := ""
			if o.Version != "" {
				version = ", on " + o.Version
			}
			p.Linef("   %s  %s", side.label, Clip(outcomeWords(o)+version, 200))
			if o.Message != "" && (side.label == "then" || o.Message != step.Before.Message) {
				p.Linef("         %s", p.paint(faint, Clip(o.Message, 600)))
			}
			if o.Error != "" {
				p.Linef("         %s", p.paint(wary, Clip(o.Error, 300)))
			}
		}
		p.Linef("   %s%s\n", p.paint(kindStyle(step.Change), kindName(step.Change)), divergenceNote(step))
	}
}

func replaySummary(s replay.Summary) string {
	parts := []string{fmt.Sprintf("%d unchanged", s.Unchanged)}
	for i, count := range []int{s.NewlyAllowed, s.NewlyDenied, s.Changed, s.Inconclusive} {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, kindName(kindOrder[i])))
		}
	}
	return fmt.Sprintf("%s in %s: %s", Count(s.Calls, "call"), Count(s.Sessions, "session"), strings.Join(parts, ", "))
}

func replaySection(result *replay.Result) Section {
	section := Section{Name: "replay", Summary: replaySummary(result.Summary), OK: result.OK()}
	for _, change := range result.Changes {
		outcome := Failed
		if inconclusive := change.Change == replay.Inconclusive; inconclusive && result.Options.AllowInconclusive {
			outcome = Warned
		} else if !inconclusive && result.Options.Update {
			outcome = Noted
		}
		section.Cases = append(section.Cases, Case{
			Name: change.ToolName + " at " + changePlace(change), Rule: string(change.Change), Outcome: outcome, File: change.File, Line: change.Line,
			Message: strings.TrimSpace(fmt.Sprintf("%s is %s %s. %s", change.ToolName, kindName(change.Change), changeCause(change), changeReason(change))),
		})
	}
	if unchanged := result.Summary.Unchanged; unchanged > 0 {
		section.Cases = append(section.Cases, Case{Name: Count(unchanged, "unchanged call"), Rule: string(replay.Unchanged), Outcome: Passed})
	}
	return section
}
