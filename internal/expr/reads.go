package expr

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/schema"
)

// Read is a place that an expression's value depends on, whatever route the value
// takes: facts.team.exists(m, m.email == args.to) reads facts.team[].email.
type Read struct {
	Variable string
	Steps    []string // with AnyIndex for a list's item, or a field whose name is computed
	Use      Use
}

// AnyIndex is a step to a list's item, or to a field whose name is computed.
const AnyIndex = schema.AnyIndex

// Use says how much of a value an expression looks at.
type Use uint8

// The uses.
const (
	UseValue    Use = iota
	UsePresence     // only whether it is there, and not null
	UseMembers      // it follows `in`: a list's items, or only a map's keys
)

// Name returns the field of its variable that the read is about, or AnyIndex if it could be any.
func (r Read) Name() string {
	if len(r.Steps) == 0 {
		return AnyIndex
	}
	return r.Steps[0]
}

// Fields returns the steps that are names.
func (r Read) Fields() []string {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(step string) bool { return step == AnyIndex })
}

// Needs reports whether the read looks at the place that a path leads to, or at
// something in it. A test of a place's presence needs that place, and none under it.
func (r Read) Needs(path []string) bool {
	for i := range min(len(path), len(r.Steps)) {
		if path[i] != r.Steps[i] && path[i] != AnyIndex && r.Steps[i] != AnyIndex {
			return false
		}
	}
	return len(path) <= len(r.Steps) || r.Use != UsePresence
}

// String spells the place: args.items[].sku.
func (r Read) String() string {
	var text strings.Builder
	text.WriteString(r.Variable)
	for _, step := range r.Steps {
		if step == AnyIndex {
			text.WriteString("[]")
		} else {
			text.WriteString("." + step)
		}
	}
	return text.String()
}

// Key returns a map key that is equal for two reads exactly when the reads are equal.
func (r Read) Key() string {
	return strings.Join(slices.Concat([]string{r.Variable}, r.Steps), "\x00") + string(rune(r.Use))
}

// ReadsFor returns what the expression reads to make one part of its value. For
// {"id": result.id, "to": args.to} and the steps to "id", that is result.id alone.
// An absent expression reads nothing.
func (e *Expr) ReadsFor(steps []string, use Use) []Read {
	if e == nil {
		return nil
	}
	return readsOf(e.tree, demand{steps: steps, use: use})
}
