package session

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// owner identifies the trace of a call in the shared session, which is the one that calls use when they
// name no session. In the shared session, what one trace stored is unknown to every other trace. In any
// other session, owner is "".
func owner(call *decide.Call) string {
	if call.SessionID != "" && call.SessionID != call.Caller.Session("") || call.TraceID == "" {
		return ""
	}
	return decide.Digest(call.TraceID)[:12]
}

// Conversation returns a key that is equal for calls that see the same facts.
func Conversation(call *decide.Call) string {
	return call.Caller.Key("session", call.Caller.Session(call.SessionID)) + owner(call)
}

// keptOwners is how many traces the shared session remembers for each tool in `called`.
const keptOwners = 32

// Called returns the tools that have succeeded.
func (s State) Called(call *decide.Call) decide.Names {
	if len(s.CalledBy)+len(s.MayHaveActed) == 0 {
		return decide.Names{Known: s.Succeeded}
	}
	called, mine := decide.Names{Unknown: map[string]jsonvalue.Unknown{}}, owner(call)
	for _, tool := range s.MayHaveActed {
		called.Unknown[tool] = jsonvalue.InDoubt
	}
	for _, tool := range s.Succeeded {
		if owners := s.CalledBy[tool]; owners == nil || slices.Contains(owners, mine) {
			called.Known = append(called.Known, tool)
			delete(called.Unknown, tool)
		} else {
			called.Unknown[tool] = jsonvalue.OtherTrace
		}
	}
	return called
}

// noteCalled adds a tool to `called`, and reports whether the session changed. It adds further owners only for a
// tool that some check looks for, because otherwise every call would write to the store.
func (s State) noteCalled(tool, owner string) (changed bool) {
	if changed = !slices.Contains(s.Succeeded, tool); changed {
		s.Succeeded = append(slices.Clip(s.Succeeded), tool)
	}
	owners := s.CalledBy[tool]
	if owner == "" || slices.Contains(owners, owner) || !changed && !s.isRead(graph.Called, tool) {
		return changed
	}
	if s.CalledBy == nil {
		s.CalledBy = map[string][]string{}
	}
	s.CalledBy[tool] = append(slices.Clip(owners[max(0, len(owners)+1-keptOwners):]), owner)
	return true
}

// ChangesCalled reports whether a call's success would change `called`.
func (s State) ChangesCalled(d *decide.Decision) bool {
	return !slices.Contains(s.Succeeded, d.Tool.Name) ||
		owner(d.Call) != "" && !slices.Contains(s.CalledBy[d.Tool.Name], owner(d.Call)) && s.isRead(graph.Called, d.Tool.Name)
}

func (s State) isRead(variable, name string) bool {
	return s.Workspace.Graph.IsRead(variable, name)
}
