package policytest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// scopes is ordered from narrowest to widest. scopeEdges[i] changes a step so that it shares scopes[i+1] with the
// original, but not scopes[i].
var (
	scopes     = []string{contract.PerSession, contract.PerUser, contract.PerTenant, contract.Global}
	scopeEdges = []func(*Step){
		func(s *Step) { s.Session = "another" },
		func(s *Step) { s.rename(&s.Caller.User) },
		func(s *Step) { s.rename(&s.Caller.Tenant) },
	}
)

// scopeMutations returns the mutations of the scope and the window of a total or a label.
func scopeMutations(scope string, window time.Duration, set func(string, time.Duration) func(*contract.Contract)) (found []mutation) {
	at := slices.Index(scopes, scope)
	for _, other := range []int{at - 1, at + 1} {
		if other >= 0 && other < len(scopes) {
			found = append(found, mutation{
				change: "change scope to " + scopes[other], before: "scope: " + scope, after: "scope: " + scopes[other],
				edit: set(scopes[other], window), apart: scopeEdges[min(at, other)],
			})
		}
	}
	if window == 0 {
		return found
	}
	written := func(d time.Duration) string {
		return "window: " + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
	}
	return append(found,
		mutation{change: "halve the window", before: written(window), after: written(window / 2), edit: set(scope, window/2), later: window - window/24},
		mutation{change: "double the window", before: written(window), after: written(window * 2), edit: set(scope, window*2), later: window + window/24},
	)
}

// totalTerms returns two terms for each total: the total itself, which tools share, and the amount
// that this tool adds to it.
func (r *runner) totalTerms(tool *workspace.Tool) (terms []*term) {
	for _, total := range tool.Totals {
		edit := func(edit func(*contract.Total)) func(*contract.Contract) {
			list := func(c *contract.Contract) *[]*contract.Total { return &c.Totals }
			return editing(list, func(other *contract.Total) bool { return other.Name == total.Name }, edit)
		}
		whole := term{
			kind: KindTotal, id: "total " + total.Name, pos: total.Pos, values: []*expr.Expr{total.Add},
			unread: !r.policiesRead(contract.TotalsName, total.Name), stores: graph.Entry{Variable: graph.Totals, Name: total.Name},
		}
		addend := whole
		whole.observe = func(got outcome, added map[string]bool) (bool, policy.Truth) {
			d := got.first.Decision
			sum, known := d.Totals[total.Name].(jsonvalue.Number)
			return known && added[total.Name] && slices.ContainsFunc(d.Addends, func(a decide.Addend) bool {
				return a.Total.Name == total.Name && jsonvalue.Decimal(sum).GreaterThan(a.Amount)
			}), policy.Maybe
		}
		whole.mutations = func() []mutation {
			found := scopeMutations(total.Scope, total.Window, func(scope string, window time.Duration) func(*contract.Contract) {
				return edit(func(t *contract.Total) { t.Scope, t.Window = scope, window })
			})
			if total.Key != nil {
				found = append(found, mutation{
					change: "drop the key", before: "key: " + total.Key.Source, edit: edit(func(t *contract.Total) { t.Key = nil }),
					apart: func(s *Step) { s.rename(new(s.addend(tool, total.Name).Key)) },
				})
			}
			return found
		}
		addend.kind, addend.id, addend.pos = "", "add to "+total.Name, total.Add.Pos
		addend.mutations = func() []mutation {
			set := func(e *expr.Expr) func(*contract.Contract) { return edit(func(t *contract.Total) { t.Add = e }) }
			found := expressionMutations(total.Add, expr.AnyValue, set)
			if total.Add.Source == "0" { // The tool only reads the total.
				return nil
			}
			for _, amount := range slices.DeleteFunc([]string{"0", "1"}, func(amount string) bool { return amount == total.Add.Source }) {
				constant := new(expr.Compiler).Read(&source.Reader{}, source.NewText(amount), expr.AnyValue)
				found = append(found, mutation{change: "add " + amount, before: total.Add.Source, after: amount, edit: set(constant)})
			}
			return append(found, mutation{change: "forget what a call adds once it is decided", edit: set(total.Add), forgets: true})
		}
		terms = append(terms, &whole, &addend)
	}
	return terms
}

func (r *runner) labelTerms(tool *workspace.Tool) (terms []*term) {
	for _, label := range tool.Labels {
		edit := func(edit func(*contract.Label)) func(*contract.Contract) {
			list := func(c *contract.Contract) *[]*contract.Label { return &c.Labels }
			return editing(list, func(other *contract.Label) bool { return other.Pos == label.Pos }, edit)
		}
		t := r.storing(KindLabel, graph.Entry{Variable: graph.Labels, Name: label.Name}, label.Pos, label.When, func(got outcome) bool { return got.ran })
		t.mutations = func() []mutation {
			return slices.Concat(
				[]mutation{{change: "drop the label", edit: edit(nil)}},
				whenMutations(label.When, expr.AnyValue, func(e *expr.Expr) func(*contract.Contract) { return edit(func(l *contract.Label) { l.When = e }) }),
				scopeMutations(label.Scope, label.Window, func(scope string, window time.Duration) func(*contract.Contract) {
					return edit(func(l *contract.Label) { l.Scope, l.Window = scope, window })
				}),
			)
		}
		terms = append(terms, t)
	}
	return terms
}

func (r *runner) factTerms(tool *workspace.Tool) (terms []*term) {
	for _, memory := range tool.Remember {
		edit := func(edit func(*contract.Memory)) func(*contract.Contract) {
			list := func(c *contract.Contract) *[]*contract.Memory { return &c.Remember }
			return editing(list, func(other *contract.Memory) bool { return other.Pos == memory.Pos }, edit)
		}
		succeeded := func(got outcome) bool { return got.ran && got.final.Code == decide.OK }
		t := r.storing(KindFact, graph.Entry{Variable: graph.Facts, Name: memory.Fact}, memory.Pos, memory.When, succeeded)
		t.values = append(t.values, memory.Value)
		t.mutations = func() []mutation {
			return slices.Concat(
				[]mutation{{change: "drop the entry", edit: edit(nil)}},
				whenMutations(memory.When, expr.AfterCall, func(e *expr.Expr) func(*contract.Contract) { return edit(func(m *contract.Memory) { m.When = e }) }),
				expressionMutations(memory.Value, expr.AfterCall, func(e *expr.Expr) func(*contract.Contract) { return edit(func(m *contract.Memory) { m.Value = e }) }),
			)
		}
		terms = append(terms, t)
	}
	return terms
}

// storing makes the term of a label or a fact, which is stored if a call gets far enough and its `when` holds.
func (r *runner) storing(kind string, entry graph.Entry, pos source.Position, when *expr.Expr, farEnough func(outcome) bool) *term {
	return &term{
		kind: kind, id: fmt.Sprint(kind, " ", entry.Name), pos: pos, condition: when, values: []*expr.Expr{when},
		stores: entry, unread: len(r.ws.Graph.Readers(entry.Variable, entry.Name)) == 0,
		observe: func(got outcome, _ map[string]bool) (bool, policy.Truth) {
			if !farEnough(got) {
				return false, policy.Maybe
			}
			held := truthIn(got, when)
			return held == policy.Always, held
		},
	}
}
