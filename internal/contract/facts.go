package contract

import (
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Memory is one entry of `remember`.
type Memory struct {
	Fact  string
	Key   *expr.Expr // nil: the fact is one value
	Value *expr.Expr // nil removes the fact
	When  *expr.Expr // nil: always
	Pos   source.Position
}

var identifier = lazy.Regexp(`^[\pL_][\pL\pN_-]*$`)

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

// Reads reports whether any of the entry's expressions mentions a variable.
func (m *Memory) Reads(variable string) bool {
	return m.Key.ReadsVariable(variable) || m.Value.ReadsVariable(variable) || m.When.ReadsVariable(variable)
}
