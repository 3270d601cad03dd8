package lint

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Note is the severity of advice on an imported contract, which never fails a run.
const Note source.Severity = "note"

var (
	// wordingRules judge the names and texts that a vendor chose, and that the next import would bring back.
	wordingRules = []Rule{
		descriptionPurpose, descriptionWhenNot, descriptionExample, descriptionUnknownTool, descriptionTooLong,
		argumentDescription, argumentType, argumentEnum, argumentDate, invalidExample, unknownKeyword,
		nearDuplicate, duplicateDescription, vagueName, tooManyTools, toolName,
	}
	// setupRules name what a team has yet to add to a fresh import.
	setupRules = []Rule{
		unboundedList, unboundedAmount, unmaskedField, missingOwner, missingTenant, readNamedLikeWrite, toolNotPermitted, unknownUpstream,
	}
)

// IsAboutWording reports whether a rule judges only names and texts.
func IsAboutWording(id string) bool { return isAmong(wordingRules, id) }

func isAmong(rules []Rule, id string) bool {
	return slices.ContainsFunc(rules, func(rule Rule) bool { return rule.ID == id })
}

// separateNotes turns the warnings that nearly every imported contract gets into notes, and returns them
// apart from the other findings.
func separateNotes(ws *workspace.Workspace, all source.Diagnostics) (findings, notes source.Diagnostics) {
	documents := map[string][]*source.Node{} // by file
	for _, t := range ws.Tools {
		documents[t.Own.Pos.File.Name] = append(documents[t.Own.Pos.File.Name], t.Own)
	}
	for _, match := range ws.Matches {
		documents[match.Node.Pos.File.Name] = append(documents[match.Node.Pos.File.Name], match.Node)
	}
	for _, finding := range all {
		var holder *source.Node
		for _, document := range documents[finding.File] {
			if document.Pos.Line <= finding.Line && (holder == nil || document.Pos.Line > holder.Pos.Line) {
				holder = document
			}
		}
		if finding.Severity == source.Warning && holder.Get("x-imported").IsTrue() && (IsAboutWording(finding.Rule) || isAmong(setupRules, finding.Rule)) {
			finding.Severity = Note
			notes = append(notes, finding)
		} else {
			findings = append(findings, finding)
		}
	}
	return findings, notes
}
