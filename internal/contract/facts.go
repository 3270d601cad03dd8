package contract

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Memory is one entry of `remember`.
type Memory struct {
	Fact  string
	Key   *expr.Expr // nil: the fact is one value
	Value *expr.Expr // nil: forget
	When  *expr.Expr // nil: always
	Pos   source.Position
}

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

func (r *reader) memory(n *source.Node) *Memory {
	memory := &Memory{
		Fact:  r.String(n.Get("fact")),
		Key:   r.expr(n.Get("key"), expr.AfterCall),
		Value: r.expr(n.Get("value"), expr.AfterCall),
		When:  r.expr(n.Get("when"), expr.Condition|expr.AfterCall),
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
		for _, e := range []*expr.Expr{memory.Key, memory.Value, memory.When} {
			for _, field := range c.Masking.Fields {
				if e != nil && e.Names(field.Path) {
					r.Fail(e.Pos, "sensitive-fact",
						fmt.Sprintf("%s is a sensitive field of %s, and remember sees only its mask", strings.Join(field.Path, "."), c.Name),
						"remember another field, or take this one out of sensitive_fields")
				}
			}
		}
	}
}

// ErrMaskedKey fails an entry that no later call could find by its real key, so
// that a check for its absence would pass.
var ErrMaskedKey = errors.New("its key is masked; use another key, or take the pattern that matches it out of output.redact")

// Change computes what a call that succeeded does to the fact.
func (m *Memory) Change(scope *expr.Scope) expr.FactChange {
	change := expr.FactChange{Fact: m.Fact}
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
		change.Value, err = m.Value.Copy(scope)
	}
	if errors.Is(err, expr.ErrUnknown) {
		change.Value = jsonvalue.Unknown
	} else {
		change.Broken = err
	}
	return change
}
