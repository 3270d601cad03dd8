// Package lint runs rules over a workspace. Each file holds one family of rules.
package lint

import (
	"slices"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/packs"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Options are the choices of one run.
type Options struct {
	// Strict makes warnings fail the run.
	Strict bool
	// Live is what the upstreams list now. Without it, the live rules find nothing.
	Live *Live
}

// Result is what a run found.
type Result struct {
	Findings source.Diagnostics `json:"findings"`
	Notes    source.Diagnostics `json:"notes,omitempty"` // advice on imported contracts
	Summary  Summary            `json:"summary"`
	Strict   bool               `json:"strict"`
	Live     *Live              `json:"live,omitzero"`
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
	subject := newSubject(ws, loadProblems, options.Live)
	passes := make([]pass, len(Rules))
	var running sync.WaitGroup
	for i, rule := range Rules {
		if !slices.Contains(ws.Settings.Lint.Disable, rule.ID) {
			passes[i] = pass{subject: subject, rule: rule}
			running.Go(func() { rule.Check(&passes[i]) })
		}
	}
	findings := slices.Concat(loadProblems, ws.Edited(), checkDisabled(ws))
	running.Wait()
	for _, p := range passes {
		findings = append(findings, p.findings...)
	}

	// A pack is written for tools and fields that need not be here.
	findings = slices.DeleteFunc(findings, func(finding source.Diagnostic) bool {
		return ws.PackOf(finding.File) != nil && isAmong([]Rule{unmatchedPattern, unknownSensitiveField, policyUnknownValue}, finding.Rule)
	})
	// Users cannot edit a built-in pack's files, so warnings about them are of no use.
	findings = slices.DeleteFunc(findings, func(finding source.Diagnostic) bool {
		return finding.Severity != source.Error && strings.HasPrefix(finding.File, packs.Prefix)
	})
	findings, notes := separateNotes(ws, findings.Sorted())
	result := &Result{
		Findings: findings,
		Notes:    notes,
		Summary:  Summary{Contracts: len(ws.Written().Tools) + len(ws.Withheld), Policies: len(ws.Policies.Policies)},
		Strict:   options.Strict,
		Live:     options.Live,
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
