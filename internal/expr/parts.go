package expr

import (
	"errors"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// scopeName is a hidden variable through which a partStep finds its Scope, even inside a loop.
// No expression can spell it.
const scopeName = "@scope"

// maskedPart replaces a field or an item that could not be computed because it needs a masked value.
type maskedPart struct{ types.Null }

// byParts makes a program in which reading a masked value makes only one field or item
// unknown, not the whole result.
func byParts(root ast.Expr) cel.ProgramOption {
	ids := map[int64]bool{}
	findParts(root, ids)
	return cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		if ids[step.ID()] {
			return partStep{step}, nil
		}
		return step, nil
	})
}

// findParts marks the fields and items that go into an expression's value, and that nothing else in it reads.
func findParts(e ast.Expr, ids map[int64]bool) {
	switch e.Kind() {
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			field := entry.AsMapEntry()
			ids[field.Value().ID()] = !field.IsOptional()
			findParts(field.Value(), ids)
		}
	case ast.ListKind:
		for i, item := range e.AsList().Elements() {
			ids[item.ID()] = !e.AsList().IsOptional(int32(i))
			findParts(item, ids)
		}
	case ast.CallKind:
		if call := e.AsCall(); call.FunctionName() == operators.Conditional || call.FunctionName() == operators.Add {
			for _, operand := range call.Args()[len(call.Args())-2:] {
				findParts(operand, ids)
			}
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		if findParts(loop.Result(), ids); loop.Result().AsIdent() == loop.AccuVar() {
			findParts(loop.LoopStep(), ids)
		}
	}
}

type partStep struct{ interpreter.InterpretableV2 }

func (p partStep) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	found, _ := frame.ResolveName(scopeName)
	scope, _ := found.(*Scope)
	sound := scope != nil && scope.fault == nil
	value := p.InterpretableV2.Exec(frame)
	if sound && errors.Is(scope.fault, jsonvalue.Masked) {
		scope.fault = nil
		return maskedPart{}
	}
	return value
}
