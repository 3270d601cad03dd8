package policytest

import (
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// The kinds of thing that coverage counts. All but the first are terms.
const (
	KindPolicy     = "policy"
	KindRule       = "rule"
	KindResultRule = "result rule"
	KindRoles      = "allowed_roles"
	KindOwner      = "owner"
	KindTenant     = "tenant"
	KindConfirm    = "confirm"
	KindTotal      = "total"
	KindFact       = "remember"
	KindLabel      = "label"
)

// term is a part of a contract that decides calls. A match document gives one to many tools.
type term struct {
	kind, id string
	pos      source.Position
	tools    []*workspace.Tool

	// observe says whether the term took effect in a call, and how its condition came out. added has the totals
	// that the test's earlier calls added to. A term without observe is left out of coverage.
	observe   func(got outcome, added map[string]bool) (acted bool, held policy.Truth)
	condition *expr.Expr

	mutations func() []mutation
	unread    bool                        // no check reads what it computes, so no mistake in it shows
	reaches   func(*decide.Decision) bool // nil: any call of its tools
	values    []*expr.Expr                // where the search for a test finds values to try
	stores    graph.Entry                 // what it leaves for later calls, if anything
}

// mutation is one mistake in a term.
type mutation struct {
	change, before, after string
	pos                   source.Position // zero: the term's
	edit                  func(*contract.Contract)

	forgets bool // the mutant forgets what a call adds to the total, which no edit of a contract can express

	// The mutant shows only in a second call. apart makes that call differ from the first, and later delays it.
	apart func(*Step)
	later time.Duration
}

// terms returns each term once, in the order of the tools.
func (r *runner) terms() []*term {
	type key struct {
		kind, id string
		pos      source.Position
	}
	var all []*term
	seen := map[key]*term{}
	for _, tool := range r.ws.Tools {
		own := slices.Concat(callerTerms(tool), ruleTerms(tool.Rules, KindRule))
		if !analysis.AlwaysDenies(tool.Policy) {
			own = slices.Concat(own, r.derivedTerms(tool), r.totalTerms(tool), confirmTerms(tool), r.labelTerms(tool), ruleTerms(tool.ResultRules, KindResultRule), r.factTerms(tool))
		}
		for _, t := range own {
			k := key{kind: t.kind, pos: t.pos}
			if t.kind == KindTotal { // Tools share one by its name.
				k = key{kind: t.kind, id: t.id}
			}
			if seen[k] == nil {
				seen[k], all = t, append(all, t)
			}
			seen[k].tools = append(seen[k].tools, tool)
		}
	}
	for _, t := range all {
		switch first := t.tools[0].Name; {
		case t.kind == KindRule || t.kind == KindResultRule || t.kind == KindTotal:
		case first == t.tools[len(t.tools)-1].Name:
			t.id += " of " + first
		default:
			t.id += " of " + wording.Count(len(t.tools), "tool")
		}
	}
	return all
}

// editing returns an edit of a contract that changes one item of a list. The list and the item are copied
// first. A nil edit drops the item.
func editing[T any](list func(*contract.Contract) *[]*T, is func(*T) bool, edit func(*T)) func(*contract.Contract) {
	return func(c *contract.Contract) {
		items := slices.Clone(*list(c))
		at := slices.IndexFunc(items, is)
		if items[at] = new(*items[at]); edit == nil {
			items = slices.Delete(items, at, at+1)
		} else {
			edit(items[at])
		}
		*list(c) = items
	}
}

// expressionMutations returns the mutations of an expression, which may be absent. set returns the edit that puts a
// mutated expression in its place.
func expressionMutations(e *expr.Expr, role expr.Role, set func(*expr.Expr) func(*contract.Contract)) (found []mutation) {
	if e == nil {
		return nil
	}
	for _, m := range e.Mutations(role) {
		found = append(found, mutation{change: m.Change, before: e.Source, after: m.Expr.Source, pos: e.Pos, edit: set(m.Expr)})
	}
	return found
}

// whenMutations is expressionMutations for a `when`, with one more mutation that drops it.
func whenMutations(when *expr.Expr, role expr.Role, set func(*expr.Expr) func(*contract.Contract)) []mutation {
	if when == nil {
		return nil
	}
	return append(expressionMutations(when, role|expr.Condition, set), mutation{change: "drop when", before: when.Source, pos: when.Pos, edit: set(nil)})
}

// conditionsReadFacts reports whether truthIn will need a call's facts.
func conditionsReadFacts(tool *workspace.Tool) bool {
	return tool.Confirm.When.ReadsVariable(graph.Facts) ||
		slices.ContainsFunc(tool.Labels, func(l *contract.Label) bool { return l.When.ReadsVariable(graph.Facts) }) ||
		slices.ContainsFunc(tool.Remember, func(m *contract.Memory) bool { return m.When.ReadsVariable(graph.Facts) })
}

// truthIn evaluates a condition as a call saw it.
func truthIn(got outcome, condition *expr.Expr) policy.Truth {
	scope := &expr.Scope{Variables: got.first.Decision.Variables}
	if scope.Result = got.result(); got.facts != nil {
		scope.Facts = got.facts
	}
	if holds, err := condition.Holds(scope); err != nil {
		return policy.Maybe
	} else if holds {
		return policy.Always
	}
	return policy.Never
}
