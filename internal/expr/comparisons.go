package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// Comparison is an ==, != or `in` between an argument and values that are known at load.
type Comparison struct {
	Argument []string // a Read's steps
	Values   []any    // as JSON
	Var      []string // the steps to the var that holds them; nil if they are written out
	List     bool     // they are the items of a list
}

// Comparisons returns the comparisons in the expression. It looks up the values of vars in the given object.
func (e *Expr) Comparisons(vars jsonvalue.Object) (found []Comparison) {
	add := func(argument, other ast.Expr, list bool, more ...string) {
		read := chain(argument)
		if read.Variable != "args" || read.Use == UsePresence || len(read.Fields()) == 0 {
			return
		}
		c := Comparison{Argument: slices.Concat(read.Steps, more), List: list}
		value := literalValue(other)
		if from := chain(other); from.Variable == "vars" && from.Use != UsePresence && len(from.Steps) > 0 && !slices.Contains(from.Steps, schema.AnyIndex) {
			c.Var, value = from.Steps, jsonvalue.ValueAt(vars, from.Steps)
		}
		if list {
			c.Values, _ = value.([]any)
		} else if value != nil {
			c.Values = []any{value}
		}
		if len(c.Values) > 0 {
			found = append(found, c)
		}
	}
	ast.PreOrderVisit(e.tree, ast.NewExprVisitor(func(e ast.Expr) {
		switch args := e.AsCall().Args(); e.AsCall().FunctionName() {
		case operators.Equals, operators.NotEquals:
			add(args[0], args[1], false)
			add(args[1], args[0], false)
		case operators.In:
			add(args[0], args[1], true)
			add(args[1], args[0], false, schema.AnyIndex)
		}
	}))
	return found
}

// literalValue returns a literal or a list of them as JSON, with nil for whatever is computed.
func literalValue(e ast.Expr) any {
	switch e.Kind() {
	case ast.LiteralKind:
		value, _ := fromCEL(e.AsLiteral(), true, 0) // Bytes are not JSON, and count as computed.
		return value
	case ast.ListKind:
		items := make([]any, e.AsList().Size())
		for i, item := range e.AsList().Elements() {
			items[i] = literalValue(item)
		}
		return items
	}
	return nil
}
