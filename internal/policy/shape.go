package policy

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// shape returns one node of cedar-go's tree as an Expr without arguments, and the node's children in the order
// in which they are written.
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
	}
	// The binary operators differ only in their Go type. binaryOps learns each type by building a node of it.
	if op, known := binaryOps()[reflect.TypeOf(node)]; known {
		operands := reflect.ValueOf(node).FieldByName("BinaryNode").Interface().(ast.BinaryNode)
		return with(Expr{Op: op}, operands.Left, operands.Right)
	}
	// Only a newer cedar-go can get here. The checker refuses what it does not know.
	return with(Expr{Op: OpVariable, Name: fmt.Sprintf("%T", node)})
}

var binaryOps = sync.OnceValue(func() map[reflect.Type]Op {
	ops := map[reflect.Type]Op{}
	for op, build := range binaryNodes {
		ops[reflect.TypeOf(build(ast.True(), ast.True()).AsIsNode())] = op
	}
	return ops
})
