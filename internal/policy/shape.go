package policy

import (
	"fmt"

	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// shape returns one node of cedar-go's tree as an expr without arguments, and
// the node's children in the order in which they are written.
func shape(node ast.IsNode) (*Expr, []ast.IsNode) {
	with := func(e Expr, children ...ast.IsNode) (*Expr, []ast.IsNode) { return &e, children }
	switch n := node.(type) {
	case ast.NodeValue:
		return with(Expr{Op: OpValue, Value: n.Value})
	case ast.NodeTypeVariable:
		return with(Expr{Op: OpVariable, Name: string(n.Name)})
	case ast.NodeTypeSet:
		return with(Expr{Op: OpSet}, n.Elements...)
	case ast.NodeTypeRecord:
		keys, values := make([]string, len(n.Elements)), make([]ast.IsNode, len(n.Elements))
		for i, element := range n.Elements {
			keys[i], values[i] = string(element.Key), element.Value
		}
		return with(Expr{Op: OpRecord, Keys: keys}, values...)
	case ast.NodeTypeAccess:
		return with(Expr{Op: OpAccess, Name: string(n.Value)}, n.Arg)
	case ast.NodeTypeHas:
		return with(Expr{Op: OpHas, Name: string(n.Value)}, n.Arg)
	case ast.NodeTypeLike:
		return with(Expr{Op: OpLike, Pattern: n.Value}, n.Arg)
	case ast.NodeTypeIs:
		return with(Expr{Op: OpIs, Name: string(n.EntityType)}, n.Left)
	case ast.NodeTypeIsIn:
		return with(Expr{Op: OpIs, Name: string(n.EntityType)}, n.Left, n.Entity)
	case ast.NodeTypeIfThenElse:
		return with(Expr{Op: OpIf}, n.If, n.Then, n.Else)
	case ast.NodeTypeExtensionCall:
		return with(Expr{Op: OpCall, Name: string(n.Name)}, n.Args...)
	case ast.NodeTypeNot:
		return with(Expr{Op: OpNot}, n.Arg)
	case ast.NodeTypeNegate:
		return with(Expr{Op: OpNegate}, n.Arg)
	case ast.NodeTypeIsEmpty:
		return with(Expr{Op: OpIsEmpty}, n.Arg)
	case ast.NodeTypeAnd:
		return with(Expr{Op: OpAnd}, n.Left, n.Right)
	case ast.NodeTypeOr:
		return with(Expr{Op: OpOr}, n.Left, n.Right)
	case ast.NodeTypeEquals:
		return with(Expr{Op: OpEqual}, n.Left, n.Right)
	case ast.NodeTypeNotEquals:
		return with(Expr{Op: OpNotEqual}, n.Left, n.Right)
	case ast.NodeTypeLessThan:
		return with(Expr{Op: OpLess}, n.Left, n.Right)
	case ast.NodeTypeLessThanOrEqual:
		return with(Expr{Op: OpLessOrEqual}, n.Left, n.Right)
	case ast.NodeTypeGreaterThan:
		return with(Expr{Op: OpGreater}, n.Left, n.Right)
	case ast.NodeTypeGreaterThanOrEqual:
		return with(Expr{Op: OpGreaterOrEqual}, n.Left, n.Right)
	case ast.NodeTypeIn:
		return with(Expr{Op: OpIn}, n.Left, n.Right)
	case ast.NodeTypeAdd:
		return with(Expr{Op: OpAdd}, n.Left, n.Right)
	case ast.NodeTypeSub:
		return with(Expr{Op: OpSubtract}, n.Left, n.Right)
	case ast.NodeTypeMult:
		return with(Expr{Op: OpMultiply}, n.Left, n.Right)
	case ast.NodeTypeContains:
		return with(Expr{Op: OpContains}, n.Left, n.Right)
	case ast.NodeTypeContainsAll:
		return with(Expr{Op: OpContainsAll}, n.Left, n.Right)
	case ast.NodeTypeContainsAny:
		return with(Expr{Op: OpContainsAny}, n.Left, n.Right)
	case ast.NodeTypeHasTag:
		return with(Expr{Op: OpHasTag}, n.Left, n.Right)
	case ast.NodeTypeGetTag:
		return with(Expr{Op: OpGetTag}, n.Left, n.Right)
	}
	// Only a newer cedar-go can get here. The checker refuses what it does not know.
	return with(Expr{Op: OpVariable, Name: fmt.Sprintf("%T", node)})
}
