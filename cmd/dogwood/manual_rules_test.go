package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/diff"
	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

const generatedNotice = "<!-- Written by: go test ./cmd/dogwood -run TestManualGeneratedPages -update -->\n"

func lintRulesPage() string {
	page := "# Lint rules\n\n" + generatedNotice + `
This page lists what [lint](lint.md) can report. Each finding ends with the id of its rule, and comes with a fix.

## Rules that you can turn off

The severity is the highest that the rule reports.

| rule | severity | reported when |
|---|---|---|
`
	for _, rule := range lint.Rules {
		page += fmt.Sprintf("| `%s` | %s | %s |\n", rule.ID, rule.Severity, markdownText.Replace(rule.Summary))
	}
	page += `
## Problems that stop a load

These are always errors, and you cannot turn them off.

| rule | reported when |
|---|---|
`
	for _, rule := range lint.FixedRules {
		page += fmt.Sprintf("| `%s` | %s |\n", rule.ID, markdownText.Replace(rule.Summary))
	}
	return page
}

func diffRulesPage() string {
	const head = "\n| rule | severity | the change |\n|---|---|---|\n"
	passing, failing := head, head
	for _, rule := range diff.Rules {
		table, severity := &failing, string(rule.Severity)
		if slices.Contains([]diff.Severity{diff.Safe, diff.Behaviour}, rule.Severity) {
			table = &passing
		} else if !slices.Contains([]diff.Severity{diff.Breaking, diff.Widening}, rule.Severity) {
			severity = "both"
		}
		*table += fmt.Sprintf("| `%s` | %s | %s |\n", rule.ID, severity, markdownText.Replace(rule.Purpose))
	}
	return "# Diff rules\n\n" + generatedNotice + `
[The gate](gate.md#diff) gives each change one of these rules. The rule decides whether the change passes.

## Changes that pass
` + passing + `
## Changes that fail

These fail until you [accept](gate.md#accepting) them. A change marked "both" may refuse some calls and allow others, so it is
listed once as breaking and once as widening.
` + failing
}

func TestManualGeneratedPagesAreUpToDate(t *testing.T) {
	docs := filepath.Join(testenv.Root(t), "docs")
	for name, want := range map[string]string{"commands.md": commandsPage(), "lint-rules.md": lintRulesPage(), "diff-rules.md": diffRulesPage()} {
		if *update {
			writeWorkspace(t, docs, name, want)
		}
		if got, err := os.ReadFile(filepath.Join(docs, name)); err != nil || string(got) != want {
			t.Errorf("docs/%s is out of date (%v); run go test ./cmd/dogwood -run TestManualGeneratedPages -update", name, err)
		}
	}
}
