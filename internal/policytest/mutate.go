package policytest

import (
	"cmp"
	"context"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// Mutation says how many deliberate mistakes the tests noticed.
type Mutation struct {
	Score    float64 `json:"score"` // the percentage killed
	Killed   int     `json:"killed"`
	Survived int     `json:"survived"`
	OK       bool    `json:"ok"` // the minimum is met

	// These are not counted.
	Invalid    int `json:"invalid"`    // they do not type-check
	Equivalent int `json:"equivalent"` // specialising shows that they change nothing, or no check reads them
}

// The statuses of a mutant.
const (
	Killed   = "killed"
	Survived = "survived"

	invalid    = "invalid"
	equivalent = "equivalent"
)

// Mutant is a policy, or a part of a contract, with one deliberate mistake.
type Mutant struct {
	Policy string `json:"policy"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Change string `json:"change"`
	Status string `json:"status"`

	KilledBy string `json:"killed_by,omitzero"` // a test's name

	// These are for a survivor.
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
	Test   string `json:"test,omitzero"` // one to paste that kills it, if any was found
}

// trial is a mutant and the way to make it.
type trial struct {
	Mutant
	// apply returns the tools that change, each with what it becomes.
	apply func() (changed map[*workspace.Tool]*workspace.Tool, valid bool)
	// reaches says how far the mutant may change the decision on a call of a changed tool.
	reaches func(d *decide.Decision, changed *workspace.Tool) reach

	policy *policy.Policy // Exactly one of policy and term is set.
	term   *term
	mutation
}

func (r *runner) mutate(ctx context.Context, minimum float64) (*Mutation, []Mutant) {
	trials := slices.Concat(r.policyTrials(), r.termTrials())
	parallel.Each(len(trials), func(i int) { r.try(ctx, trials[i]) })

	summary, mutants := &Mutation{}, []Mutant{}
	survivors := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.Status != Survived })
	parallel.Each(len(survivors), func(i int) { survivors[i].Test = r.findKiller(ctx, survivors[i], searchBudget(len(survivors))) })
	for _, t := range trials {
		switch t.Status {
		case invalid:
			summary.Invalid++
		case equivalent:
			summary.Equivalent++
		case Killed:
			summary.Killed++
			t.Before, t.After = "", ""
			mutants = append(mutants, t.Mutant)
		default:
			summary.Survived++
			mutants = append(mutants, t.Mutant)
		}
	}
	summary.Score, summary.OK = score(summary.Killed, len(mutants), minimum)
	return summary, mutants
}

// try runs the tests that can reach a mutant, until one fails.
func (r *runner) try(ctx context.Context, t *trial) {
	changed, valid := t.apply()
	switch {
	case !valid:
		t.Status = invalid
		return
	case len(changed) == 0:
		t.Status = equivalent
		return
	}
	t.Status = Survived
	ws := r.with(changed)
	isReached := func(got outcome) bool {
		d := got.first.Decision
		return changed[d.Tool] != nil && t.reaches(d, changed[d.Tool]) != unreached
	}
	for i, test := range r.tests {
		if !slices.ContainsFunc(r.outcomes[i], isReached) {
			continue
		}
		if r.failsAt(ctx, ws, t, test) >= 0 && ctx.Err() == nil {
			t.Status, t.KilledBy = Killed, test.Name
			return
		}
	}
}

func (r *runner) policyTrials() []*trial {
	programs := make([]*policy.Program, len(r.ws.Tools))
	for i, tool := range r.ws.Tools {
		programs[i] = tool.Policy
	}
	var trials []*trial
	for _, p := range r.ws.Policies.Policies {
		for _, m := range analysis.Mutations(p) {
			trials = append(trials, &trial{
				Mutant: Mutant{Policy: p.ID, File: m.Pos.File.Name, Line: m.Pos.Line, Change: m.Change, Before: p.Text(), After: m.Text},
				policy: p, reaches: reachOfPolicy,
				apply: func() (map[*workspace.Tool]*workspace.Tool, bool) {
					mutated, valid := policy.Replace(programs, p, m.Text)
					changed := map[*workspace.Tool]*workspace.Tool{}
					for i, program := range mutated {
						if tool := *r.ws.Tools[i]; program != tool.Policy {
							tool.Policy = program
							changed[r.ws.Tools[i]] = &tool
						}
					}
					return changed, valid
				},
			})
		}
	}
	return trials
}

// reach is how far a mutant may change a decision.
type reach int

const (
	unreached   reach = iota
	groundsOnly       // other policies decide, to the same effect
	anyOutcome
)

// reachOfPolicy runs only the policy stage on the mutant, which is far cheaper than running a test. If the mutant
// decides every step of a test as before, the test need not run.
func reachOfPolicy(d *decide.Decision, changed *workspace.Tool) reach {
	if d.Request == nil {
		return unreached
	}
	// A request has parts and labels only if the policies read them.
	readsLabels := func(tool *workspace.Tool) bool { return d.Workspace.Graph.Reads(tool).Has(graph.Labels, expr.AnyIndex) }
	if d.Tool.HasParts() || readsLabels(changed) != readsLabels(d.Tool) {
		return anyOutcome
	}
	after := changed.Policy.Decide(d.Request)
	switch {
	case d.Err != nil || after.Err != nil || d.Code == decide.InvalidArguments || after.Invalid != nil || (d.Effect == policy.Deny) != (after.Effect == policy.Deny):
		return anyOutcome
	case slices.EqualFunc(d.Policies, after.Policies, func(id string, p *policy.Policy) bool { return id == p.ID }):
		// The same policies give the same effect. d.Effect may differ only because the contract asks to confirm.
		return unreached
	case d.Effect == after.Effect:
		return groundsOnly
	}
	return anyOutcome
}

func (r *runner) termTrials() (trials []*trial) {
	for _, t := range r.terms() {
		for _, m := range t.mutations() {
			at := cmp.Or(m.pos, t.pos)
			trials = append(trials, &trial{
				Mutant: Mutant{Policy: t.id, File: at.File.Name, Line: at.Line, Change: m.change, Before: m.before, After: m.after},
				term:   t, mutation: m,
				apply: func() (map[*workspace.Tool]*workspace.Tool, bool) {
					if t.unread {
						return nil, true
					}
					changed := map[*workspace.Tool]*workspace.Tool{}
					for _, original := range t.tools {
						tool := *original
						tool.Contract = new(*original.Contract)
						m.edit(tool.Contract)
						changed[original] = &tool
					}
					return changed, true
				},
				reaches: func(d *decide.Decision, _ *workspace.Tool) reach {
					if t.reaches != nil && !t.reaches(d) {
						return unreached
					}
					return anyOutcome
				},
			})
		}
	}
	return trials
}
