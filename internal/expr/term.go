package expr

import (
	"fmt"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Term is an expression with cel-go's own types taken out, for code that reasons
// about every value instead of evaluating one.
type Term struct {
	// Op is a function as CEL names it, such as _+_ or startsWith, with a method's
	// subject as the first argument. Otherwise it is one of the forms below.
	Op    string
	Args  []*Term
	Name  string
	Value any // of a literal: nil, a bool, an int64, a float64 or a string
	// Accumulator names a loop's running value.
	Accumulator string
	// Key is the same for terms that differ only in layout.
	Key string
}

// The forms of a Term that are not functions.
const (
	OpLiteral  = "a literal"
	OpVariable = "a variable"      // Name
	OpSelect   = "a field"         // Name, of its argument
	OpHas      = "a presence test" // Name, of its argument
	OpList     = "a list"
	OpMap      = "a map"  // Args alternates keys and values
	OpLoop     = "a loop" // over Args[0], as Name; then the first value, the condition, the step and the result
	OpOther    = "this kind of expression"
)

// Term returns the expression's tree.
func (e *Expr) Term() *Term { return termOf(e.tree) }

func termOf(e ast.Expr) *Term {
	t := &Term{Op: OpOther}
	var args []ast.Expr
	switch e.Kind() {
	case ast.LiteralKind:
		switch value := e.AsLiteral().(type) {
		case types.Null:
			t.Op = OpLiteral
		case types.Bool, types.Int, types.Double, types.String:
			t.Op, t.Value = OpLiteral, value.Value()
		}
	case ast.IdentKind:
		t.Op, t.Name = OpVariable, e.AsIdent()
	case ast.SelectKind:
		if t.Op, t.Name, args = OpSelect, e.AsSelect().FieldName(), []ast.Expr{e.AsSelect().Operand()}; e.AsSelect().IsTestOnly() {
			t.Op = OpHas
		}
	case ast.CallKind:
		if t.Op, args = e.AsCall().FunctionName(), e.AsCall().Args(); e.AsCall().IsMemberFunction() {
			args = append([]ast.Expr{e.AsCall().Target()}, args...)
		}
	case ast.ListKind:
		if len(e.AsList().OptionalIndices()) == 0 {
			t.Op, args = OpList, e.AsList().Elements()
		}
	case ast.MapKind:
		t.Op = OpMap
		for _, entry := range e.AsMap().Entries() {
			if args = append(args, entry.AsMapEntry().Key(), entry.AsMapEntry().Value()); entry.AsMapEntry().IsOptional() {
				t.Op, args = OpOther, nil
				break
			}
		}
	case ast.ComprehensionKind:
		if loop := e.AsComprehension(); !loop.HasIterVar2() {
			t.Op, t.Name, t.Accumulator = OpLoop, loop.IterVar(), loop.AccuVar()
			args = []ast.Expr{loop.IterRange(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()}
		}
	default:
	}
	t.Key = fmt.Sprintf("%s %q %q %T %#[4]v", t.Op, t.Name, t.Accumulator, t.Value)
	if t.Op == OpOther { // Its arguments are left out, so its key must differ from every other.
		t.Key = fmt.Sprintf("%p", e)
	}
	for _, arg := range args {
		t.Args = append(t.Args, termOf(arg))
		t.Key += "(" + t.Args[len(t.Args)-1].Key + ")"
	}
	return t
}

// NumberOf returns a number that has no schema as expressions see it: an int64 or
// a float64, or nil if they cannot hold it.
func NumberOf(n jsonvalue.Number) any {
	if value := storedNumber(n); value != nil {
		return value.Value()
	}
	return nil
}
