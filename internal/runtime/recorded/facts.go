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
	return session.Complete(session.Remember(s, d, result), func(fact string) []session.Change {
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
