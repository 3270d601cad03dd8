package session

import (
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// Running is a call that has not ended, and that another call of the session may have to wait for. If its gateway
// dies, the call is treated as one that may have acted once Until has passed.
type Running struct {
	CallID string   `json:"call_id"`
	Tool   string   `json:"tool"`
	Until  int64    `json:"until"` // in milliseconds
	Writes bool     `json:"writes,omitzero"`
	Reads  []Ref    `json:"reads,omitempty"`
	Stores []Ref    `json:"stores,omitempty"`
	Doubts []Change `json:"doubts,omitempty"` // the facts that become unknown if the call never ends
}

// Ref names a fact, or a tool in `called`. If Key is set, Ref names one entry of a fact, and Key is a
// digest of that entry's key.
type Ref struct {
	Variable string `json:"variable"`
	Name     string `json:"name"`
	Key      string `json:"key,omitzero"`
}

func overlap(these, those []Ref) bool {
	return slices.ContainsFunc(these, func(a Ref) bool {
		return slices.ContainsFunc(those, func(b Ref) bool {
			return a.Variable == b.Variable && (a.Name == b.Name || a.Name == expr.AnyIndex || b.Name == expr.AnyIndex) &&
				(a.Key == b.Key || a.Key == "" || b.Key == "")
		})
	})
}

// RunningOf says what a decided call has read, and what it will store that some check reads.
func RunningOf(s State, d *decide.Decision) Running {
	r := Running{Tool: d.Tool.Name, Writes: d.Tool.Permission != contract.Read, Reads: slices.Clone(d.Facts.(*facts).reads)}
	for i, ref := range r.Reads {
		if ref.Key != "" {
			r.Reads[i].Key = decide.Digest(ref.Key)
		}
	}
	for _, entry := range s.Workspace.Graph.Reads(d.Tool) {
		// A tool never leaves `called`, so only a missing one can change.
		if entry.Variable == graph.Called && !slices.Contains(d.Called.Known, entry.Name) {
			r.Reads = append(r.Reads, Ref{Variable: graph.Called, Name: entry.Name})
		}
	}
	if d.Effect == policy.Deny {
		return r
	}
	r.Doubts = doubts(s, d)
	for _, change := range r.Doubts {
		ref := Ref{Variable: graph.Facts, Name: change.Fact}
		if change.Keyed {
			ref.Key = decide.Digest(change.Key)
		}
		r.Stores = append(r.Stores, ref)
	}
	if !slices.Contains(d.Called.Known, r.Tool) && s.isRead(graph.Called, r.Tool) {
		r.Stores = append(r.Stores, Ref{Variable: graph.Called, Name: r.Tool})
	}
	return r
}

// doubts returns the changes that make unknown whatever a call might store and some check reads.
func doubts(s State, d *decide.Decision) (changes []Change) {
	for _, memory := range d.Tool.Remember {
		if !s.isRead(graph.Facts, memory.Fact) {
			continue
		}
		unsure := func(variables expr.Variables) Change {
			variables.Result, variables.Facts = jsonvalue.InDoubt, jsonvalue.InDoubt
			return changeOf(&contract.Memory{Fact: memory.Fact, When: memory.When, Key: memory.Key}, &expr.Scope{Variables: variables})
		}
		if change := unsure(d.Variables); !change.Skip {
			variables, _ := decide.MaskedVariables(d)
			if !change.Missing() {
				change.To.Value = jsonvalue.InDoubt
			}
			if change.To.HiddenKey = change.Keyed && unsure(variables).Key != change.Key; change.To.HiddenKey {
				change.To.Shown = output.Mask
			}
			changes = append(changes, change)
		}
	}
	return changes
}

// MustWait reports whether a call conflicts with a running one, so that its decision or its facts could differ from
// those it would have if it ran alone. The calls whose ids are in together are known to end before this one does.
func (s *Session) MustWait(call Running, together ...string) bool {
	facts := slices.DeleteFunc(slices.Clone(call.Stores), func(ref Ref) bool { return ref.Variable != graph.Facts })
	return slices.ContainsFunc(s.Running, func(other Running) bool {
		if slices.Contains(together, other.CallID) {
			return overlap(call.Reads, other.Stores)
		}
		return overlap(call.Reads, other.Stores) ||
			(call.Writes || other.Writes) && overlap(facts, other.Stores) || // A slow look-up must not undo a write's fact.
			call.Writes && overlap(call.Stores, other.Reads)
	})
}

// Begin records a call as running, if another call might have to wait for it. It reports
// whether it recorded the call.
func (s State) Begin(call Running) bool {
	call.Reads = slices.DeleteFunc(call.Reads, func(ref Ref) bool {
		return !call.Writes || !s.Workspace.Graph.IsWritten(graph.Entry{Variable: ref.Variable, Name: ref.Name})
	})
	if !call.Writes {
		call.Doubts = nil
	}
	if len(call.Reads)+len(call.Stores) == 0 {
		return false
	}
	s.Running = append(s.Running, call)
	return true
}

// End takes a call off the running ones, and reports whether it was among them.
func (s *Session) End(callID string) bool {
	count := len(s.Running)
	s.Running = slices.DeleteFunc(s.Running, func(call Running) bool { return call.CallID == callID })
	return len(s.Running) < count
}

// endOverdue ends the calls whose time is up.
func (s *Session) endOverdue(now time.Time) {
	s.Running = slices.DeleteFunc(s.Running, func(call Running) bool {
		overdue := call.Until < now.UnixMilli()
		if overdue && call.Writes {
			s.doubt(call.Tool, call.Doubts, now)
		}
		return overdue
	})
}

// doubt notes a write that may have acted. It reports whether the session changed.
func (s *Session) doubt(tool string, changes []Change, now time.Time) bool {
	for _, change := range changes {
		s.store(change, now)
	}
	added := !slices.Contains(s.MayHaveActed, tool)
	if added {
		s.MayHaveActed = append(s.MayHaveActed, tool)
	}
	return added || len(changes) > 0
}
