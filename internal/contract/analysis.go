package contract

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// linearFunctions take time in proportion to their input, as operators do.
var linearFunctions = []string{
	"size", "startsWith", "endsWith", "type", "dyn", "int", "double", "string", "timestamp", "duration", "or", "orValue", "hasValue",
}

// isLinear reports whether an expression has no loop, and no function that could
// hide one. Counting its cost, which doubles its time, would then never stop it.
func isLinear(root ast.Expr) bool {
	linear := true
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.CallKind {
			name := e.AsCall().FunctionName()
			operator := strings.HasSuffix(name, "_") || strings.HasPrefix(name, "_") || name == operators.In
			linear = linear && (operator || slices.Contains(linearFunctions, name))
		}
		linear = linear && e.Kind() != ast.ComprehensionKind
	}))
	return linear
}

// joinCost charges for text that + makes. The library does so only where the types
// are known beforehand, and those of arguments are not, so a loop could fill the memory.
type joinCost struct{}

func (joinCost) CallCost(function, _ string, _ []ref.Val, result ref.Val) *uint64 {
	if text, ok := result.(types.String); ok && function == operators.Add {
		return new(1 + uint64(len(text))/10)
	}
	return nil
}

// needsText reports whether a condition has the form type(result) == string && ...,
// and so is false for any other result, whatever that holds.
func needsText(e ast.Expr) bool {
	if e.Kind() != ast.CallKind {
		return false
	}
	switch args := e.AsCall().Args(); e.AsCall().FunctionName() {
	case operators.LogicalAnd:
		return slices.ContainsFunc(args, needsText)
	case operators.Equals:
		typeOf := args[0].AsCall()
		return args[1].AsIdent() == "string" && typeOf.FunctionName() == "type" && len(typeOf.Args()) == 1 && typeOf.Args()[0].AsIdent() == "result"
	}
	return false
}
