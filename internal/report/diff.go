package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/diff"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/wording"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Diff shows the changes between two workspaces.
func Diff(result *diff.Result) View {
	return View{
		Data: struct {
			OK bool `json:"ok"`
			*diff.Result
		}{result.OK(), result},
		Text:     func(p *Printer) { diffText(p, result) },
		Sections: func() []Section { return []Section{diffSection(result)} },
	}
}

var diffHeadings = map[diff.Severity]string{
	diff.Breaking:  "a call that was valid may be refused, or a promised output be missing",
	diff.Widening:  "a call that was stopped may run, a masked value show, or a safeguard be weaker",
	diff.Behaviour: "the model reads something else; run dogwood regress",
	diff.Safe:      "a listed rule shows that no stopped call can run",
}

func diffText(p *Printer, result *diff.Result) {
	for i, change := range result.Changes {
		if i == 0 || result.Changes[i-1].Severity != change.Severity {
			style := map[diff.Severity]textStyle{diff.Breaking: bad, diff.Widening: bad, diff.Behaviour: caution, diff.Safe: good}[change.Severity]
			p.Linef("%s: %s", p.paint(style, string(change.Severity)), diffHeadings[change.Severity])
		}
		place := ""
		if change.File != "" {
			place = p.paint(faint, fmt.Sprintf("  %s:%d", Safe(change.File), change.Line))
		}
		p.Linef("  %s%s", Clip(change.Message, 600), place)
		for _, note := range diffNotes(change) {
			p.Linef("      %s", Clip(note, 300))
		}
		if i == len(result.Changes)-1 || result.Changes[i+1].Severity != change.Severity {
			p.Linef("")
		}
	}
	p.verdictLine(result.OK(), Safe(diffSummary(result)))
	if !result.OK() {
		p.Linef("%s", p.paint(faint, "If they are meant, "+Safe(acceptAdvice(result))+"."))
	}
}

// diffNotes returns the lines shown under a change: the old and new text, the tools that it reaches, the recorded
// calls that it affects, and why it was accepted.
func diffNotes(change *diff.Change) (notes []string) {
	const tools, examples = 8, 3
	if change.IsProse() {
		notes = wording.ChangedSentences(change.Old, change.New)
	} else if !strings.Contains(change.Message, change.Old) || !strings.Contains(change.Message, change.New) {
		notes = wording.ChangedLines(change.Old, change.New)
	}
	if change.Kind == "policy" || change.Kind == "vars" {
		if reached := change.Tools; len(reached) > tools {
			notes = append(notes, fmt.Sprintf("reaches %s and %d more", strings.Join(reached[:tools], ", "), len(reached)-tools))
		} else if len(reached) > 0 {
			notes = append(notes, "reaches "+strings.Join(reached, ", "))
		} else if change.Tool != "" && !strings.HasPrefix(change.Message, change.Tool+"@") {
			notes = append(notes, "reaches "+change.Tool)
		}
	}
	if len(change.Overlays) > 0 {
		notes = append(notes, "depends on the edit to "+strings.Join(change.Overlays, ", "))
	}
	if proof := change.Proof; proof.Example != nil {
		notes = append(notes, fmt.Sprintf("was %s, now %s: %s", proof.Before, proof.After, proof.Example))
	} else if proof.Unknown != "" {
		notes = append(notes, "not proved: "+proof.Unknown)
	}
	if change.AffectedCalls > 0 {
		notes = append(notes, "affects "+Count(change.AffectedCalls, "recorded call")+":")
	}
	for _, call := range change.Calls[:min(len(change.Calls), examples)] {
		notes = append(notes, fmt.Sprintf("  %s %s %s, was %s, now %s", changePlace(call), call.ToolName, Clip(call.Arguments, 60), shortOutcome(call.Before), shortOutcome(call.After)))
	}
	if change.Accepted {
		notes = append(notes, "accepted: "+change.Reason)
	}
	return notes
}

func shortOutcome(o replay.Outcome) string {
	if o.Code == "" || o.Code == "OK" {
		return o.Decision
	}
	return o.Code
}

func diffSummary(result *diff.Result) string {
	summary := "no changes since " + result.Base
	if s := result.Summary; len(result.Changes) > 0 {
		var parts []string
		for i, count := range []int{s.Breaking, s.Widening, s.Behaviour, s.Safe} {
			if count > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", count, diff.Severities[i]))
			}
		}
		summary = fmt.Sprintf("%s since %s: %s", Count(len(result.Changes), "change"), result.Base, strings.Join(parts, ", "))
		if s.Accepted > 0 {
			summary += fmt.Sprintf(" (%d accepted)", s.Accepted)
		}
		if result.Traffic.Calls == 0 && !slices.ContainsFunc(result.Changes, func(c *diff.Change) bool { return c.Kind == "traces" }) {
			return summary + "; no recorded calls to try them on"
		}
	}
	if result.Traffic.Calls > result.Traffic.Unchanged || result.Traffic.Calls > 0 && len(result.Changes) > 0 {
		summary += "; " + replaySummary(result.Traffic)
	}
	return summary
}

var shellPlain = lazy.Regexp(`^[\pL\pN_./@+-][\pL\pN_./@+~-]*$`)

// shellWord quotes text for a command that the user may paste.
func shellWord(text string) string {
	if shellPlain.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func acceptAdvice(result *diff.Result) string {
	configs := ""
	if slices.ContainsFunc(result.Changes, func(c *diff.Change) bool { return len(c.Overlays) > 0 }) {
		configs = " with the same --config files,"
	}
	return fmt.Sprintf(`run dogwood diff %s --accept "REASON"%s and commit %s`, shellWord(result.Base), configs, workspace.LockFile)
}

func diffSection(result *diff.Result) Section {
	section := Section{Name: "diff", Summary: diffSummary(result), OK: result.OK()}
	for _, change := range result.Changes {
		c := Case{
			Name: string(change.Severity) + " " + change.ID, Rule: string(change.Severity), Outcome: Noted,
			File: change.File, Line: change.Line, Column: change.Column,
			Message: strings.Join(append([]string{change.Message}, diffNotes(change)...), "\n"),
		}
		if change.Fails() {
			c.Outcome, c.Fix = Failed, "undo it, or "+acceptAdvice(result)
		} else if change.Accepted { // A reviewer must still see it.
			c.Outcome = Warned
		}
		section.Cases = append(section.Cases, c)
	}
	return section
}
