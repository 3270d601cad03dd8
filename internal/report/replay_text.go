package report

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/replay"
)

func replayText(p *Printer, result *replay.Result) {
	if result.Steps != nil {
		replaySteps(p, result.Steps)
	} else {
		replayGroups(p, slices.Concat(result.Changes, result.Asked))
	}
	if other := result.Summary.OtherWorkspace; other > 0 && !result.Options.Update {
		p.Linef("%s", p.paint(caution, fmt.Sprintf("Today's workspace is not the one that decided %d of these calls; --at REF replays on an earlier one.", other)))
	}
	p.verdictLine(result.OK(), replaySummary(result.Summary))
	if asked := len(result.Asked); asked > 0 {
		p.Linef("Of the unchanged calls, %d would first have asked a person.", asked)
	}
	for _, file := range result.Updated {
		p.Linef("updated %s", Safe(file))
	}
	if slices.ContainsFunc(result.Changes, lacksAgent) {
		p.Linef("%s", p.paint(caution, "Some refused calls have no agent_id; dogwood import traces --agent ID gives them one."))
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

func kindStyle(kind replay.Kind) textStyle {
	switch kind {
	case replay.Unchanged:
		return faint
	case replay.Inconclusive:
		return caution
	}
	return bad
}

func replayGroups(p *Printer, changes []*replay.Change) {
	const examples, tools = 3, 10
	for _, group := range groupChanges(changes, changeCause) {
		heading := p.paint(kindStyle(group.kind), kindName(group.kind))
		if group.kind == replay.Unchanged {
			heading = p.paint(caution, "would ask a person")
		}
		p.Linef("%s %s: %s", heading, Clip(group.cause, 300), group.size())
		byTool := groupChanges(group.changes, func(c *replay.Change) string { return c.ToolName })
		for _, tool := range byTool[:min(len(byTool), tools)] {
			p.Linef("  %s: %s", p.paint(strong, Clip(tool.cause, 80)), Count(len(tool.changes), "call"))
			told := ""
			for _, change := range tool.changes[:min(len(tool.changes), examples)] {
				if reason := changeReason(change); reason != told {
					told = reason
					p.Linef("    %s", Clip(reason, 600))
				}
				p.Linef("      %s  %s%s", Safe(changePlace(change)), p.paint(faint, Safe(change.Arguments)), changeNote(change))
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
			if o.Fix != "" {
				p.Linef("         %s", p.paint(faint, Clip(o.Fix, 600)))
			}
			if o.Error != "" {
				p.Linef("         %s", p.paint(caution, Clip(o.Error, 300)))
			}
		}
		p.Linef("   %s%s\n", p.paint(kindStyle(step.Change), kindName(step.Change)), changeNote(step))
	}
}
