package expr

import (
	"cmp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// linearFunctions take time in proportion to their input, as operators do.
var linearFunctions = []string{
	"size", "startsWith", "endsWith", "type", "dyn", "int", "double", "string", "timestamp", "duration", "or", "orValue", "hasValue",
}

// isLinear reports whether an expression has no loop, and no function that could hide one. Such an expression
// cannot reach the cost limit, so it runs without cost tracking, which would double its time.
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

// joinCost charges for the items that sum() adds, and for the text that + builds. cel-go charges for
// text only if the types are known at compile time. The types of arguments are not, so without this a
// loop could fill the memory.
type joinCost struct{}

func (joinCost) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	if function == "sum" {
		if list, ok := args[0].(traits.Lister); ok {
			return new(1 + uint64(list.Size().(types.Int)))
		}
	}
	if text, ok := result.(types.String); ok && function == operators.Add {
		return new(1 + uint64(len(text))/10)
	}
	return nil
}

// textNeeded reports whether a condition has the form type(result) == string && ...,
// and so is false for any other result, whatever that holds. With && result.startsWith("x")
// it is also false for text that lacks that prefix.
func textNeeded(e ast.Expr) (needed bool, prefix string) {
	if e.Kind() != ast.CallKind {
		return false, ""
	}
	switch call, args := e.AsCall(), e.AsCall().Args(); call.FunctionName() {
	case operators.LogicalAnd:
		for _, arg := range args {
			argNeeds, argPrefix := textNeeded(arg)
			needed, prefix = needed || argNeeds, cmp.Or(prefix, argPrefix)
		}
	case operators.Equals:
		typeOf := args[0].AsCall()
		needed = args[1].AsIdent() == "string" && typeOf.FunctionName() == "type" && len(typeOf.Args()) == 1 && typeOf.Args()[0].AsIdent() == "result"
	case "startsWith":
		if literal, ok := args[0].AsLiteral().(types.String); ok && call.Target().AsIdent() == "result" {
			prefix = string(literal)
		}
	}
	return needed, prefix
}
