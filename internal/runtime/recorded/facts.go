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

// Facts computes what a call that succeeded does to the facts today. If a fact needs something that was not
// recorded, its value comes from the record's `remembered`, as far as the fact's definition is unchanged.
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

// remember is session.Remember, except that a masked field or item that no check reads does not
// make the whole fact unknown.
func remember(s session.State, d *decide.Decision, r *trace.Record, result any) []session.Change {
	changes := session.Remember(s, d, result)
	if !slices.ContainsFunc(changes, func(c session.Change) bool { return c.To.Value == jsonvalue.Masked }) {
		return changes
	}
	byParts := *d
	byParts.Variables.ByParts = true
	for i, again := range session.Remember(s, &byParts, result) {
		if changes[i].Missing() && !again.Missing() && !readsUnknown(s, again) && !wasBroken(s, r, again.Fact) {
			changes[i] = again
		}
	}
	return changes
}

func readsUnknown(s session.State, change session.Change) bool {
	for pointer := range jsonvalue.Unknowns(change.To.Value) {
		path := jsonvalue.ParsePath(pointer)
		if change.Keyed {
			path = slices.Insert(path, 0, change.Key)
		}
		if s.Workspace.Graph.ReadsFact(change.Fact, path) {
			return true
		}
	}
	return false
}

// wasBroken reports whether a fact could not be computed when the call ran. A value that is now
// masked may have been the cause.
func wasBroken(s session.State, r *trace.Record, fact string) bool {
	then := session.DecodeRemembered(Remembered(r), fact, slices.Contains(s.Workspace.KeyedFacts, fact))
	return slices.ContainsFunc(then, func(c session.Change) bool { return c.To.Value == jsonvalue.NotComputed })
}
