// Package lint runs rules over a workspace, one file a family of rules.
package lint

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Options are the choices of one run.
type Options struct {
	// Strict makes warnings fail the run.
	Strict bool
}

// Result is what a run found.
type Result struct {
	Findings source.Diagnostics `json:"findings"`
	Summary  Summary            `json:"summary"`
	Strict   bool               `json:"strict"`
}

// Summary counts the findings, and what was looked at.
type Summary struct {
	Errors    int `json:"errors"`
	Warnings  int `json:"warnings"`
	Contracts int `json:"contracts"`
	Policies  int `json:"policies"`
}

// OK reports whether the run passes: it has no errors and, if strict, no warnings.
func (r *Result) OK(strict bool) bool {
	return r.Summary.Errors == 0 && (!strict || r.Summary.Warnings == 0)
}

// Run lints a workspace. The problems of its load are passed on as findings.
func Run(ws *workspace.Workspace, loadProblems source.Diagnostics, options Options) *Result {
	result := &Result{
		Findings: slices.Concat(loadProblems, ws.Edited()).Sorted(),
		Summary:  Summary{Contracts: len(ws.Tools), Policies: len(ws.Policies.Policies)},
		Strict:   options.Strict,
	}
	for _, finding := range result.Findings {
		if finding.Severity == source.Error {
			result.Summary.Errors++
		} else {
			result.Summary.Warnings++
		}
	}
	return result
}
