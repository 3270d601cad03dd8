package session

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Change is what one entry of `remember` does to a session's facts, or a label that a result brings.
type Change struct {
	Fact  string `json:"fact"`
	Keyed bool   `json:"keyed,omitzero"` // Key says which entry changes; without it, the whole fact does
	Key   string `json:"key,omitzero"`
	Skip  bool   `json:"skip,omitzero"` // `when` was false
	To    Entry  `json:"to"`
	Label string `json:"-"` // if To holds an unknown, the label may or may not have been brought
}

// Missing reports whether the change rests on something that a record lacks.
func (c Change) Missing() bool {
	unknown, _ := c.To.Value.(jsonvalue.Unknown)
	return unknown.Missing()
}

// Remember computes what a call that succeeded does to the facts. The result is the
// real one, with an unknown for whatever is not known of it.
func Remember(s State, d *decide.Decision, result any) []Change {
	if len(d.Tool.Remember) == 0 {
		return nil
	}
	scope := &expr.Scope{Variables: d.Variables}
	scope.Result, scope.Called, scope.Facts = result, s.Called(d.Call).Known, s.Facts(d.Call)
	changes := make([]Change, len(d.Tool.Remember))
	for i, memory := range d.Tool.Remember {
		changes[i] = changeOf(memory, scope)
	}
	return changes
}

func changeOf(memory *contract.Memory, scope *expr.Scope) Change {
	change := Change{Fact: memory.Fact}
	applies, err := memory.When.Holds(scope)
	if change.Skip = err == nil && !applies; change.Skip {
		return change
	}
	if memory.Key != nil { // If only `when` failed, the other keys are still known.
		var keyErr error
		change.Key, keyErr = memory.Key.Text(scope)
		change.Keyed, err = keyErr == nil, cmp.Or(err, keyErr)
	}
	if err == nil && memory.Value != nil {
		change.To.Value, err = memory.Value.Value(scope)
	}
	if unknown, ok := errors.AsType[jsonvalue.Unknown](err); ok {
		change.To.Value = unknown
	} else if err != nil {
		change.To.Value = jsonvalue.NotComputed
	} else if change.To.size(change.Key) > MaxSize {
		return Change{Fact: memory.Fact, To: Entry{Value: jsonvalue.Dropped}}
	}
	return change
}

// Mask gives each change its masked form, by computing it again from the masked call and result. Of the real values
// that the masks hide, it keeps only the parts that some check reads.
func Mask(s State, d *decide.Decision, changes []Change, maskedResult any, resultDiffers bool) {
	variables, differ := decide.MaskedVariables(d)
	scope := &expr.Scope{Variables: variables}
	scope.Result, scope.Called, scope.Facts = maskedResult, s.Called(d.Call).Known, s.Facts(d.Call).Masked()
	for i, memory := range d.Tool.Remember {
		change := &changes[i]
		if change.Skip || !differ && !resultDiffers && !memory.Reads("facts") {
			continue
		}
		shown := changeOf(memory, scope)
		_, failed := change.To.Value.(jsonvalue.Unknown)
		_, shownFailed := shown.To.Value.(jsonvalue.Unknown)
		change.To.HiddenKey = change.Keyed && (!shown.Keyed || shown.Key != change.Key)
		switch {
		case !change.To.HiddenKey && (failed || !shown.Skip && jsonvalue.Equal(change.To.Value, shown.To.Value)):
			continue
		case shownFailed || shown.To.Value == nil:
			change.To.Shown = output.Mask
		default:
			change.To.Shown = shown.To.Value
		}
		change.dropUnread(d.Workspace)
	}
}

func (c *Change) dropUnread(ws *workspace.Workspace) {
	var at jsonvalue.Path
	if c.Keyed {
		at = jsonvalue.Path{c.Key}
	}
	if c.To.HiddenKey && !ws.Graph.ReadsFact(c.Fact, nil) {
		*c = Change{Fact: c.Fact, To: Entry{Value: jsonvalue.Masked, Shown: output.Mask}}
		return
	}
	var keepRead func(value any, path jsonvalue.Path) any
	keepRead = func(value any, path jsonvalue.Path) any {
		if value != nil && !ws.Graph.ReadsFact(c.Fact, path) {
			return jsonvalue.Masked
		}
		if object, ok := value.(jsonvalue.Object); ok {
			for name, item := range object {
				object[name] = keepRead(item, append(path, name))
			}
		}
		return value
	}
	value := jsonvalue.Clone(c.To.Value) // It may share the result's objects.
	for _, place := range jsonvalue.Differences(value, c.To.Shown) {
		value = jsonvalue.Put(value, place, keepRead(jsonvalue.ValueAt(value, place), slices.Concat(at, place)))
	}
	c.To.Value = value
}

// Complete fills in the changes that could not be computed because a record lacks something. It replaces them with
// the changes that the call made when it ran, which earlier returns for each fact.
func Complete(changes []Change, earlier func(fact string) []Change) []Change {
	for _, change := range slices.Clone(changes) {
		if !change.Missing() {
			continue
		}
		if taken := earlier(change.Fact); len(taken) > 0 {
			changes = append(slices.DeleteFunc(changes, func(c Change) bool { return c.Fact == change.Fact }), taken...)
		}
	}
	return changes
}

// Share adapts the changes of a call that ran in another conversation to this one. They may be older than this
// conversation's facts, so a fact on which the two disagree becomes unknown.
func Share(s State, d *decide.Decision, changes []Change) {
	for i, change := range changes {
		if change.Skip || slices.ContainsFunc(d.Tool.Remember, func(m *contract.Memory) bool { return m.Fact == change.Fact && m.Reads("facts") }) {
			continue
		}
		held := s.Facts(d.Call).Get(change.Fact)
		if keyed, ok := held.(expr.Lookup); ok {
			held = keyed.Get(change.Key)
		}
		if _, unknown := held.(jsonvalue.Unknown); held != nil && !unknown && !change.Missing() && !jsonvalue.Equal(held, change.To.Value) {
			changes[i].To.Value = jsonvalue.InDoubt
		}
	}
}
