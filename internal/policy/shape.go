package policy

import (
	"fmt"

	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// shape returns one node of cedar-go's tree as an expr without arguments, and
// the node's children in the order in which they are written.
func shape(node ast.IsNode) (*expr, []ast.IsNode) {
	with := func(e expr, children ...ast.IsNode) (*expr, []ast.IsNode) { return &e, children }
	switch n := node.(type) {
	case ast.NodeValue:
		return with(expr{op: opValue, value: n.Value})
	case ast.NodeTypeVariable:
		return with(expr{op: opVariable, name: string(n.Name)})
	case ast.NodeTypeSet:
		return with(expr{op: opSet}, n.Elements...)
	case ast.NodeTypeRecord:
		keys, values := make([]string, len(n.Elements)), make([]ast.IsNode, len(n.Elements))
		for i, element := range n.Elements {
			keys[i], values[i] = string(element.Key), element.Value
		}
		return with(expr{op: opRecord, keys: keys}, values...)
	case ast.NodeTypeAccess:
		return with(expr{op: opAccess, name: string(n.Value)}, n.Arg)
	case ast.NodeTypeHas:
		return with(expr{op: opHas, name: string(n.Value)}, n.Arg)
	case ast.NodeTypeLike:
		return with(expr{op: opLike, pattern: n.Value}, n.Arg)
	case ast.NodeTypeIs:
		return with(expr{op: opIs, name: string(n.EntityType)}, n.Left)
	case ast.NodeTypeIsIn:
		return with(expr{op: opIs, name: string(n.EntityType)}, n.Left, n.Entity)
	case ast.NodeTypeIfThenElse:
		return with(expr{op: opIf}, n.If, n.Then, n.Else)
	case ast.NodeTypeExtensionCall:
		return with(expr{op: opCall, name: string(n.Name)}, n.Args...)
	case ast.NodeTypeNot:
		return with(expr{op: opNot}, n.Arg)
	case ast.NodeTypeNegate:
		return with(expr{op: opNegate}, n.Arg)
	case ast.NodeTypeIsEmpty:
		return with(expr{op: opIsEmpty}, n.Arg)
	case ast.NodeTypeAnd:
		return with(expr{op: opAnd}, n.Left, n.Right)
	case ast.NodeTypeOr:
		return with(expr{op: opOr}, n.Left, n.Right)
	case ast.NodeTypeEquals:
		return with(expr{op: opEqual}, n.Left, n.Right)
	case ast.NodeTypeNotEquals:
		return with(expr{op: opNotEqual}, n.Left, n.Right)
	case ast.NodeTypeLessThan:
		return with(expr{op: opLess}, n.Left, n.Right)
	case ast.NodeTypeLessThanOrEqual:
		return with(expr{op: opLessOrEqual}, n.Left, n.Right)
	case ast.NodeTypeGreaterThan:
		return with(expr{op: opGreater}, n.Left, n.Right)
	case ast.NodeTypeGreaterThanOrEqual:
		return with(expr{op: opGreaterOrEqual}, n.Left, n.Right)
	case ast.NodeTypeIn:
		return with(expr{op: opIn}, n.Left, n.Right)
	case ast.NodeTypeAdd:
		return with(expr{op: opAdd}, n.Left, n.Right)
	case ast.NodeTypeSub:
		return with(expr{op: opSubtract}, n.Left, n.Right)
	case ast.NodeTypeMult:
		return with(expr{op: opMultiply}, n.Left, n.Right)
	case ast.NodeTypeContains:
		return with(expr{op: opContains}, n.Left, n.Right)
	case ast.NodeTypeContainsAll:
		return with(expr{op: opContainsAll}, n.Left, n.Right)
	case ast.NodeTypeContainsAny:
		return with(expr{op: opContainsAny}, n.Left, n.Right)
	case ast.NodeTypeHasTag:
		return with(expr{op: opHasTag}, n.Left, n.Right)
	case ast.NodeTypeGetTag:
		return with(expr{op: opGetTag}, n.Left, n.Right)
	}
	// Only a newer cedar-go can get here. The checker refuses what it does not know.
	return with(expr{op: opVariable, name: fmt.Sprintf("%T", node)})
}
