package lint

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Rule is one check. Users write its ID in their files, so that never changes.
type Rule struct {
	ID       string
	Severity source.Severity // the highest that it reports
	Summary  string
	Check    func(*pass)
}

// Rules are all the rules that can be turned off, in the order of the manual.
var Rules = []Rule{
	descriptionPurpose, descriptionWhenNot, descriptionExample, descriptionUnknownTool, hiddenInstructions,
	argumentDescription, argumentType, argumentEnum, argumentDate, invalidDefault, invalidExample, unknownKeyword,
	unboundedList, unboundedAmount, unmaskedField, missingOwner, missingTenant,
	nearDuplicate, duplicateDescription, vagueName, readNamedLikeWrite, tooManyTools,
	invalidMock, unknownUpstream, upstreamUnknownArgument, unmatchedPattern, unknownSensitiveField, rateLimitConflict,
	expressionUnknownName, expressionUnknownValue, errorWhenReadsCaller, unreadFile,
	toolName, argumentName, rootSchema, arrayWithoutItems, olderDraftKeyword, descriptionEmpty, descriptionTooLong,
	toolNotPermitted, permitSpansVersions, permitTrustsTag, policyUnknownValue, sqlTablesUnlisted, forbidMissesSibling,
	liveMissingTool, liveNewTool, liveSchema, liveDescription, livePermission,
}

// retiredRules are the ids of removed rules, whose faults can no longer occur. A stored workspace may still
// list them in lint.disable.
var retiredRules = []string{"masked-fact"}

// checkDisabled reports each id in a lint.disable that turns nothing off.
func checkDisabled(ws *workspace.Workspace) source.Diagnostics {
	var ids []string
	for _, rule := range Rules {
		ids = append(ids, rule.ID)
	}
	documents := []*source.Node{ws.Settings.Node}
	for _, t := range ws.Tools {
		documents = append(documents, t.Own)
	}
	for _, match := range ws.Matches {
		documents = append(documents, match.Node)
	}
	var problems source.Diagnostics
	for _, document := range documents {
		for _, item := range listed(document.Get("lint").Get("disable")) {
			if isFixed(item.Text) {
				problems = append(problems, item.Pos.Error("unknown-rule", item.Text+" cannot be turned off", "remove it, and fix what it reports"))
			} else if !slices.Contains(ids, item.Text) && !slices.Contains(retiredRules, item.Text) {
				problems = append(problems, item.Pos.Error("unknown-rule", fmt.Sprintf("there is no rule %.80q", item.Text), source.Suggest(item.Text, ids)))
			}
		}
	}
	return problems
}

// listed returns a list's items as the loader read them. The loader has already reported any faults.
func listed(n *source.Node) []*source.Node { return new(source.Reader).List(n) }
