package policytest

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/explain"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// searchBudget is how many calls are tried for each survivor. It is a count and
// not a time, so that every run finds the same tests.
func searchBudget(survivors int) int { return min(max(60_000/survivors, 100), 4000) }

// seed is a call to start from, after the steps that set its session up.
type seed struct {
	before   []*Step
	step     *Step
	tool     *workspace.Tool
	depth    int              // how far it got
	decision *decide.Decision // nil if the call is made up
	then     *Step            // in a test of two calls, the second
}

var endings = map[string]string{Allow: "is allowed", Confirm: "is confirmed first", Deny: "is refused"}

// findKiller looks for a test that passes now and fails on a mutant. It starts
// from the suite's own calls, changes one thing in them and then two, and has
// the engine judge each under both workspaces. It returns "" if none is found.
func (r *runner) findKiller(ctx context.Context, t *trial, budget int) string {
	changed, _ := t.apply()
	mutated := r.with(changed)
	candidates := r.candidates
	if t.term != nil && t.term.stores.Name != "" {
		candidates = r.sequences
	}
	var weaker *Test // It differs only in which policies decide.
	for candidate := range candidates(t, r.seeds(changed, func(seed) int { return 0 })) {
		if budget--; budget < 0 || ctx.Err() != nil {
			break
		}
		far := r.expectWhatHappens(ctx, candidate, func(d *decide.Decision) reach {
			if changed[d.Tool] == nil {
				return unreached
			}
			return t.reaches(d, changed[d.Tool])
		})
		if far == unreached || far == groundsOnly && weaker != nil {
			continue
		}
		at := r.failsAt(ctx, mutated, t, candidate)
		if at < 0 {
			continue
		}
		last := candidate.Steps[at]
		candidate.Name, candidate.Steps = fmt.Sprintf("%s: %s %s", t.Policy, last.Tool, cmp.Or(endings[last.Expect], "ends as "+last.Expect)), candidate.Steps[:at+1]
		loose := &Test{Steps: append(slices.Clip(candidate.Steps[:at]), new(*last))}
		if loose.Steps[at].Policies = nil; r.failsAt(ctx, mutated, t, loose) >= 0 {
			return Write(candidate)
		}
		if weaker == nil {
			weaker, budget = candidate, budget/4
		}
	}
	if weaker == nil {
		return ""
	}
	return Write(weaker)
}

// expectWhatHappens plays a test, and sets each step that has no expectation to expect its actual outcome. It
// returns how far a mutant may change those steps. It returns unreached if the test is unusable, for example
// because an expression errors.
func (r *runner) expectWhatHappens(ctx context.Context, test *Test, reaches func(*decide.Decision) reach) (far reach) {
	s := newPlayer(r.ws, r.present)
	for _, step := range test.Steps {
		got, err := s.play(ctx, step, step.Expect == "" || step.Expect == Confirm)
		if err != nil {
			return unreached
		}
		if step.Expect == "" {
			if step.Want = got.expectation(); got.note() != "" || got.final.Err != nil || step.judge(got) != "" {
				return unreached
			}
			far = max(far, reaches(got.first.Decision))
		}
	}
	return far
}

// expectation is what a step must say to pass with this outcome.
func (o outcome) expectation() Want {
	d := o.first.Decision
	want := Want{Expect: explain.Verdict(d), Policies: o.decidedBy()}
	if want.Expect == Confirm && !slices.Contains(letThrough, o.final.Code) && o.final != o.first {
		want.Then = string(o.final.Code)
	}
	if !want.expects(o) {
		want.Expect = string(o.first.Code)
	}
	return want
}

// seeds returns calls of the changed tools, taking the tools in turn. Each tool's calls are sorted by rank, lowest
// first, and then by how far they got. A tool that has no call which reaches the policies gets a made-up one.
func (r *runner) seeds(changed map[*workspace.Tool]*workspace.Tool, rank func(seed) int) []seed {
	const perTool = 6
	byTool := map[*workspace.Tool][]seed{}
	for i, outcomes := range r.outcomes {
		for at, got := range outcomes {
			if d := got.first.Decision; changed[d.Tool] != nil && d.Code != "" {
				depth := 2 * slices.Index(decide.Stages, d.Stage)
				if d.Effect != policy.Deny {
					depth++
				}
				byTool[d.Tool] = append(byTool[d.Tool], seed{before: r.tests[i].Steps[:at], step: r.tests[i].Steps[at], tool: d.Tool, depth: depth, decision: d})
			}
		}
	}
	var lists [][]seed
	for _, tool := range r.ws.Tools {
		if changed[tool] == nil {
			continue
		}
		list := byTool[tool]
		slices.SortStableFunc(list, func(a, b seed) int { return (b.depth-a.depth)*1000 + len(a.before) - len(b.before) })
		if toPolicy := 2 * slices.Index(decide.Stages, decide.StagePolicy); len(list) == 0 || list[0].depth < toPolicy {
			list = slices.Insert(list, 0, seed{step: r.madeUpCall(tool), tool: tool, depth: toPolicy})
		}
		// Take half from the calls that got furthest, and half from calls that were refused earlier, since one
		// change may make those reach the mutant.
		if refused := slices.IndexFunc(list, func(s seed) bool { return s.depth < list[0].depth }); refused > perTool/2 {
			list = slices.Delete(list, perTool/2, refused)
		}
		slices.SortStableFunc(list, func(a, b seed) int { return rank(a) - rank(b) })
		lists = append(lists, list[:min(len(list), perTool)])
	}
	var seeds []seed
	for round := range perTool {
		for _, list := range lists {
			if round < len(list) {
				seeds = append(seeds, list[round])
			}
		}
	}
	return seeds
}

// candidates yields each seed as it is, then with one change, then with two and three.
func (r *runner) candidates(t *trial, seeds []seed) iter.Seq[*Test] {
	return func(yield func(*Test) bool) {
		changes := map[*workspace.Tool][]change{}
		var combine func(s seed, chosen, rest []change, more int) bool
		combine = func(s seed, chosen, rest []change, more int) bool {
			if more == 0 {
				return yield(r.vary(t, s, chosen))
			}
			for i, next := range rest {
				if !slices.ContainsFunc(chosen, next.conflicts) && !combine(s, append(chosen, next), rest[i+1:], more-1) {
					return false
				}
			}
			return true
		}
		for count := range 4 {
			for _, s := range seeds {
				if count > 0 && changes[s.tool] == nil {
					changes[s.tool] = r.changesFor(t, s)
				}
				if !combine(s, nil, changes[s.tool], count) {
					return
				}
			}
		}
	}
}
