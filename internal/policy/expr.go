package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// op says what an expression does.
type op string

const (
	opValue    op = "value"
	opVariable op = "variable" // name
	opSet      op = "set"
	opRecord   op = "record" // keys
	opAccess   op = "."      // name
	opHas      op = "has"    // name
	opLike     op = "like"   // pattern
	opIs       op = "is"     // name; a second argument makes it `is ... in`
	opIf       op = "if"
	opCall     op = "call" // name: an extension function, or a method whose subject is the first argument
	opNot      op = "!"
	opNegate   op = "negate"
	opIsEmpty  op = "isEmpty"

	opAnd            op = "&&"
	opOr             op = "||"
	opEqual          op = "=="
	opNotEqual       op = "!="
	opLess           op = "<"
	opLessOrEqual    op = "<="
	opGreater        op = ">"
	opGreaterOrEqual op = ">="
	opIn             op = "in"
	opAdd            op = "+"
	opSubtract       op = "-"
	opMultiply       op = "*"
	opContains       op = "contains"
	opContainsAll    op = "containsAll"
	opContainsAny    op = "containsAny"
	opHasTag         op = "hasTag"
	opGetTag         op = "getTag"
)

// expr is a Cedar expression. Unlike cedar-go's tree, it has positions and one
// shape for every node. Nodes are shared, so none is changed once built.
type expr struct {
	op      op
	args    []*expr
	name    string
	keys    []string
	value   types.Value
	pattern types.Pattern

	span span // the whole expression, with any parentheses around it
	mark span // the token to point at: the operator, or the name

	// These are set only in a specialised tree.
	typ      *Type
	truth    truth
	fallible bool // evaluating it can raise an error, although it type-checks
}

// truth is what types alone say about a boolean that evaluates without error.
type truth int8

const (
	never  truth = -1
	maybe  truth = 0
	always truth = 1
)

func truthOf(holds bool) truth {
	if holds {
		return always
	}
	return never
}

// walk visits the expression and all inside it, outermost first.
func (e *expr) walk(visit func(*expr)) {
	visit(e)
	for _, arg := range e.args {
		arg.walk(visit)
	}
}

// path splits context.order.total into "context" and {"order", "total"}. The
// root is empty for anything but a variable and its attributes.
func (e *expr) path() (root string, path []string) {
	for ; e.op == opAccess; e = e.args[0] {
		path = append(path, e.name)
	}
	if e.op != opVariable {
		return "", nil
	}
	slices.Reverse(path)
	return e.name, path
}

func (e *expr) isVariable(name string) bool { return e.op == opVariable && e.name == name }

// isResourceAttribute reports whether the expression is resource.NAME.
func (e *expr) isResourceAttribute(name string) bool {
	return e.op == opAccess && e.name == name && e.args[0].isVariable("resource")
}

// equal reports whether two expressions are the same but for their position.
func (e *expr) equal(other *expr) bool {
	return e.op == other.op && e.name == other.name && slices.Equal(e.keys, other.keys) && e.pattern.Equal(other.pattern) &&
		(e.op != opValue || e.value.Equal(other.value)) && slices.EqualFunc(e.args, other.args, (*expr).equal)
}

// pathText writes a path as a policy would.
func pathText(root string, path []string) string {
	for _, name := range path {
		if isName(name) {
			root += "." + name
		} else {
			root += "[" + quote(name) + "]"
		}
	}
	return root
}

// nameText writes an attribute's name as it goes after `has`.
func nameText(name string) string {
	if isName(name) {
		return name
	}
	return quote(name)
}

func isName(text string) bool { return token{text: text}.isName() && tokenSize(text) == len(text) }

func quote(text string) string { return string(types.String(text).MarshalCedar()) }

// node converts the expression to cedar-go's tree, for evaluation.
func (e *expr) node() ast.Node {
	args := make([]ast.Node, len(e.args))
	for i, arg := range e.args {
		args[i] = arg.node()
	}
	switch e.op {
	case opValue:
		return ast.Value(e.value)
	case opVariable:
		return ast.NewNode(ast.NodeTypeVariable{Name: types.String(e.name)})
	case opSet:
		return ast.Set(args...)
	case opRecord:
		pairs := make(ast.Pairs, len(args))
		for i, key := range e.keys {
			pairs[i] = ast.Pair{Key: types.String(key), Value: args[i]}
		}
		return ast.Record(pairs)
	case opAccess:
		return args[0].Access(types.String(e.name))
	case opHas:
		return args[0].Has(types.String(e.name))
	case opLike:
		return args[0].Like(e.pattern)
	case opIs:
		if len(args) == 2 {
			return args[0].IsIn(types.EntityType(e.name), args[1])
		}
		return args[0].Is(types.EntityType(e.name))
	case opIf:
		return ast.IfThenElse(args[0], args[1], args[2])
	case opCall:
		return ast.NewExtensionCall(types.Path(e.name), args...)
	case opNot:
		return ast.Not(args[0])
	case opNegate:
		return ast.Negate(args[0])
	case opIsEmpty:
		return args[0].IsEmpty()
	default:
		return binaryNodes[e.op](args[0], args[1])
	}
}

var binaryNodes = map[op]func(left, right ast.Node) ast.Node{
	opAnd: ast.Node.And, opOr: ast.Node.Or, opEqual: ast.Node.Equal, opNotEqual: ast.Node.NotEqual,
	opLess: ast.Node.LessThan, opLessOrEqual: ast.Node.LessThanOrEqual,
	opGreater: ast.Node.GreaterThan, opGreaterOrEqual: ast.Node.GreaterThanOrEqual,
	opIn: ast.Node.In, opAdd: ast.Node.Add, opSubtract: ast.Node.Subtract, opMultiply: ast.Node.Multiply,
	opContains: ast.Node.Contains, opContainsAll: ast.Node.ContainsAll, opContainsAny: ast.Node.ContainsAny,
	opHasTag: ast.Node.HasTag, opGetTag: ast.Node.GetTag,
}
