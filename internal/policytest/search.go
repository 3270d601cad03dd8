package policytest

import (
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
}

var participles = map[string]string{Allow: "allowed", Confirm: "confirmed first", Deny: "refused"}

// findKiller looks for a test that passes now and fails on a mutant. It starts
// from the suite's own calls, changes one thing in them and then two, and has
// the engine judge each under both workspaces. It returns "" if none is found.
func (r *runner) findKiller(ctx context.Context, t *trial, budget int) string {
	changed, _ := t.apply()
	mutated := r.with(changed)
	var weaker *Test // It differs only in which policies decide.
	for candidate := range r.candidates(t, r.seeds(changed)) {
		if budget--; budget < 0 || ctx.Err() != nil {
			break
		}
		now, ok := r.lastOutcome(ctx, r.ws, candidate)
		if !ok {
			continue
		}
		d := now.first.Decision
		if d.Err != nil || changed[d.Tool] == nil {
			continue
		}
		if far := t.reaches(d, changed[d.Tool]); far == unreached || far == groundsOnly && weaker != nil {
			continue
		}
		last := candidate.Steps[len(candidate.Steps)-1]
		last.Want = now.expectation()
		then, ok := r.lastOutcome(ctx, mutated, candidate)
		if !ok || last.judge(now) != "" || last.judge(then) == "" {
			continue
		}
		candidate.Name = fmt.Sprintf("%s: %s is %s", t.Policy, last.Tool, participles[explain.Verdict(d)])
		if d.Effect != then.first.Decision.Effect {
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

func (r *runner) lastOutcome(ctx context.Context, ws *workspace.Workspace, test *Test) (got outcome, ok bool) {
	s := newPlayer(ws, r.present)
	for i, step := range test.Steps {
		var err error
		isLast := i == len(test.Steps)-1
		if got, err = s.play(ctx, step, isLast || step.Expect == Confirm); err != nil {
			return got, false
		}
	}
	return got, true
}

// expectation is what a step must say to pass with this outcome.
func (o outcome) expectation() Want {
	d := o.first.Decision
	want := Want{Expect: explain.Verdict(d), Policies: d.Policies}
	if want.Expect == Confirm && !slices.Contains(letThrough, o.final.Code) && o.final != o.first {
		want.Then = string(o.final.Code)
	}
	if !want.expects(o) {
		want.Expect = string(o.first.Code)
	}
	return want
}

// seeds returns calls of the changed tools: those that got furthest first, and
// the tools in turn. A tool with no call that reaches the policies gets a made-up one.
func (r *runner) seeds(changed map[*workspace.Tool]*workspace.Tool) []seed {
	const perTool = 6
	byTool := map[*workspace.Tool][]seed{}
	for i, decisions := range r.decisions {
		for at, d := range decisions {
			if changed[d.Tool] != nil && d.Code != "" {
				depth := 2 * slices.Index(decide.Stages, d.Stage)
				if d.Effect != policy.Deny {
					depth++
				}
				byTool[d.Tool] = append(byTool[d.Tool], seed{r.tests[i].Steps[:at], r.tests[i].Steps[at], d.Tool, depth, d})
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
		// Half from the best, and half from calls that were refused, which may be one change from the mutant.
		if refused := slices.IndexFunc(list, func(s seed) bool { return s.depth < list[0].depth }); refused > perTool/2 {
			list = slices.Delete(list, perTool/2, refused)
		}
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
				return yield(r.vary(s, chosen))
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
