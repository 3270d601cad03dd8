package recorded

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// Result returns a record's result as expressions see it, with an unknown for what the record lacks.
func Result(r *trace.Record) any {
	value, err := (&output.Document{JSON: r.Result}).Value()
	if r.Result == nil || err != nil {
		return jsonvalue.NotRecorded
	}
	return r.MaskedIn(trace.InResult).Hide(value)
}

// Facts computes what a call that succeeded does to the facts today. Those that need something
// which was not recorded are taken from what the call remembered, as far as that still stands.
func Facts(s session.State, d *decide.Decision, r *trace.Record, result any) []session.Change {
	return session.Complete(remember(s, d, r, result), func(fact string) []session.Change {
		if r.Remembered == nil {
			return nil
		}
		changes := session.DecodeRemembered(Remembered(r), fact, slices.Contains(s.Workspace.KeyedFacts, fact))
		if s.Workspace.Graph.IsCurrent(d.Tool, graph.Entry{Variable: graph.Facts, Name: fact}, r.Definitions) {
			return changes
		}
		fields := s.Workspace.Graph.CurrentFields(d.Tool, fact, r.Definitions)
		for i, change := range changes {
			then, isObject := change.To.Value.(jsonvalue.Object)
			if fields == nil || !isObject && !change.Skip {
				return nil
			}
			today := jsonvalue.Object{}
			for name, stands := range fields {
				if value, stored := then[name]; !stands {
					today[name] = jsonvalue.NotRecorded
				} else if stored {
					today[name] = value
				}
			}
			changes[i].To.Value = today
		}
		return changes
	})
}

// remember keeps one masked field, which no check reads, from making a whole fact unknown.
// For such a fact it leaves those masks in as text.
func remember(s session.State, d *decide.Decision, r *trace.Record, result any) []session.Change {
	changes := session.Remember(s, d, result)
	if !slices.ContainsFunc(changes, func(c session.Change) bool { return c.To.Value == jsonvalue.Masked }) {
		return changes
	}
	withMasks := *d
	withMasks.Variables.Unknown = slices.DeleteFunc(slices.Clone(d.Variables.Unknown), func(place jsonvalue.Path) bool {
		return place[0] == graph.Args && !s.Workspace.Graph.ReadsCall(d.Tool, graph.Args, place[1:])
	})
	if value, err := (&output.Document{JSON: r.Result}).Value(); r.Result != nil && err == nil {
		result = slices.DeleteFunc(r.MaskedIn(trace.InResult), func(place jsonvalue.Path) bool {
			return !s.Workspace.Graph.ReadsCall(d.Tool, graph.Result, place)
		}).Hide(value)
	}
	for i, again := range session.Remember(s, &withMasks, result) {
		if _, failed := again.To.Value.(jsonvalue.Unknown); changes[i].Missing() && !failed {
			changes[i] = again
		}
	}
	return changes
}
