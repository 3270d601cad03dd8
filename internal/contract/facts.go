package contract

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Memory is one entry of `remember`.
type Memory struct {
	Fact  string
	Key   *Expr // nil: the fact is one value
	Value *Expr // nil: forget
	When  *Expr // nil: always
	Pos   source.Position
}

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

func (r *reader) memory(n *source.Node) *Memory {
	memory := &Memory{
		Fact:  r.String(n.Get("fact")),
		Key:   r.expr(n.Get("key"), afterCall),
		Value: r.expr(n.Get("value"), afterCall),
		When:  r.expr(n.Get("when"), condition|afterCall),
		Pos:   n.Pos,
	}
	if !identifier.MatchString(memory.Fact) {
		r.Expected(n.Get("fact"), "a fact's name", "use letters, digits and underscores")
	}
	if n.Get("value") == nil {
		r.Require(n, "value")
	}
	return memory
}

// checkMemories refuses a `remember` that names a sensitive field: it would store the mask.
func (r *reader) checkMemories(c *Contract) {
	for _, memory := range c.Remember {
		for _, expr := range []*Expr{memory.Key, memory.Value, memory.When} {
			for _, field := range c.Masking.Fields {
				if expr != nil && expr.Names(field.Path) {
					r.Fail(expr.Pos, "sensitive-fact",
						fmt.Sprintf("%s is a sensitive field of %s, and remember sees only its mask", strings.Join(field.Path, "."), c.Name),
						"remember another field, or take this one out of sensitive_fields")
				}
			}
		}
	}
}

// FactChange is what one Memory does to a session's facts.
type FactChange struct {
	Fact   string
	Keyed  bool // Key says which entry changes; without it, the whole fact does
	Key    string
	Value  any   // nil forgets; Unknown if it rests on something that was not recorded
	Skip   bool  // `when` was false
	Broken error // the entry could not be computed
}

// Unknown reports whether the change rests on something that was not recorded.
func (c FactChange) Unknown() bool {
	_, is := c.Value.(unknown)
	return is
}

// ErrMaskedKey fails an entry that no later call could find by its real key, so
// that a check for its absence would pass.
var ErrMaskedKey = errors.New("its key is masked; use another key, or take the pattern that matches it out of output.redact")

// Change computes what a call that succeeded does to the fact.
func (m *Memory) Change(scope *Scope) FactChange {
	change := FactChange{Fact: m.Fact}
	applies, err := m.When.Holds(scope)
	if err == nil && !applies {
		change.Skip = true
		return change
	}
	if m.Key != nil {
		key, keyErr := m.Key.Text(scope)
		change.Key, change.Keyed = key, keyErr == nil && err == nil
		if err = errors.Join(err, keyErr); err == nil && output.HoldsMask(key) {
			err = ErrMaskedKey
		}
	}
	if err == nil && m.Value != nil {
		change.Value, err = m.Value.value(scope, true)
	}
	if errors.Is(err, ErrUnknown) {
		change.Value = Unknown
	} else {
		change.Broken = err
	}
	return change
}
