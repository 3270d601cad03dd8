package workspace

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// indexSharedNames lists the totals and facts, and checks that the tools which
// share one agree on it.
func (w *Workspace) indexSharedNames(r *source.Reader) {
	totals, facts := map[string]*contract.Total{}, map[string]*contract.Memory{}
	w.Labels, w.CachedFacts = map[string][]*contract.Label{contract.Untrusted: nil, contract.Private: nil}, map[string][]string{}
	for _, tool := range w.Tools {
		for _, e := range tool.Expressions() {
			for _, read := range e.Mentions() {
				if read.Variable == graph.Facts && read.Name() != expr.AnyIndex {
					w.Facts = append(w.Facts, read.Name())
				}
			}
		}
		for _, label := range tool.Labels {
			alike := func(other *contract.Label) bool { return other.Scope == label.Scope && other.Window == label.Window }
			if !slices.ContainsFunc(w.Labels[label.Name], alike) {
				w.Labels[label.Name] = append(w.Labels[label.Name], label)
			}
		}
		for _, total := range tool.Totals {
			if first := totals[total.Name]; first == nil {
				totals[total.Name] = total
			} else if !first.SameAs(total) {
				r.Fail(total.Pos, "conflicting-total", fmt.Sprintf("the total %s has another type, scope, window or key at %s", total.Name, first.Pos),
					"make the two agree, or rename one: a total is named across the workspace")
			}
		}
		for _, memory := range tool.Remember {
			if tool.Cache > 0 {
				w.CachedFacts[memory.Fact] = append(w.CachedFacts[memory.Fact], tool.Name)
			}
			if first := facts[memory.Fact]; first == nil {
				facts[memory.Fact] = memory
			} else if (first.Key == nil) != (memory.Key == nil) {
				r.Fail(memory.Pos, "conflicting-fact", fmt.Sprintf("the fact %s has a key in only one of this place and %s", memory.Fact, first.Pos),
					"make the two agree, or rename one: a fact is named across the workspace")
			}
		}
	}
	w.Totals = totals
	w.Facts = slices.Compact(slices.Sorted(slices.Values(append(w.Facts, jsonvalue.Keys(facts)...))))
	w.KeyedFacts = slices.DeleteFunc(jsonvalue.Keys(facts), func(name string) bool { return facts[name].Key == nil })
}
