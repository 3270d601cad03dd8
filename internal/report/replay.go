package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

var kindOrder = []replay.Kind{replay.NewlyAllowed, replay.NewlyDenied, replay.Changed, replay.Inconclusive, replay.Unchanged}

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
		if c.Before.Decision == "unknown" {
			return "because under the base, " + c.Before.Message
		}
		return "because a check reads a value that was masked or not recorded"
	case replay.Unchanged: // It is among Result.Asked.
		return "by " + strings.Join(c.After.Policies, ", ")
	case replay.NewlyDenied:
		return strings.TrimPrefix(outcomeWords(c.After), "deny ")
	}
	words := outcomeWords
	if c.Before.Decision == c.After.Decision && c.After.Decision != "deny" {
		words = endingWords
	}
	return "from " + words(c.Before) + " to " + words(c.After)
}

// endingWords describes how a permitted call ended, as in "a result withheld by own-order (OUTPUT_BLOCKED)".
func endingWords(o replay.Outcome) string {
	switch {
	case o.Code == "" || o.Code == "OK":
		return "a result shown"
	case o.ResultRule != "":
		return "a result withheld by " + o.ResultRule + " (" + o.Code + ")"
	case o.Withholds():
		return "a result withheld (" + o.Code + ")"
	}
	return "no result (" + o.Code + ")"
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

// size describes how many calls and users the group has, and how many of the calls had failed in the tool anyway.
func (g *changeGroup) size() string {
	words, failed := Count(len(g.changes), "call"), 0
	if users := replay.CountUsers(g.changes); users > 0 {
		words += " of " + Count(users, "user")
	}
	for _, change := range g.changes {
		if change.ToolFailed {
			failed++
		}
	}
	if failed > 0 {
		words += fmt.Sprintf("; %d had failed in the tool anyway", failed)
	}
	return words
}

func changeNote(c *replay.Change) (note string) {
	if c.ToolFailed {
		note = " (the tool had failed)"
	}
	if c.AfterDivergence {
		note += " (after divergence)"
	}
	return note
}

func changeReason(c *replay.Change) string {
	switch {
	case c.Change == replay.Inconclusive:
		return cmp.Or(c.After.Fix, c.Before.Fix)
	case c.Change == replay.NewlyAllowed && c.Before.Message != "":
		return "It was told: " + c.Before.Message
	case c.After.Error != "":
		return c.After.Message + " [" + c.After.Error + "]"
	}
	return c.After.Message
}

func replaySummary(s replay.Summary) string {
	parts := []string{fmt.Sprintf("%d unchanged", s.Unchanged)}
	for i, count := range []int{s.NewlyAllowed, s.NewlyDenied, s.Changed, s.Inconclusive} {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, kindName(kindOrder[i])))
		}
	}
	line := fmt.Sprintf("%s in %s: %s", Count(s.Calls, "call"), Count(s.Sessions, "session"), strings.Join(parts, ", "))
	if s.UsersAffected > 0 {
		line += "; " + Count(s.UsersAffected, "user") + " affected"
	}
	return line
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
