package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// Op says what an expression does.
type Op string

// The operators. A comment names the field that holds the rest of one.
const (
	OpValue    Op = "value"
	OpVariable Op = "variable" // name
	OpSet      Op = "set"
	OpRecord   Op = "record" // keys
	OpAccess   Op = "."      // name
	OpHas      Op = "has"    // name
	OpLike     Op = "like"   // pattern
	OpIs       Op = "is"     // name; a second argument makes it `is ... in`
	OpIf       Op = "if"
	OpCall     Op = "call" // name: an extension function, or a method whose subject is the first argument
	OpNot      Op = "!"
	OpNegate   Op = "negate"
	OpIsEmpty  Op = "isEmpty"

	OpAnd            Op = "&&"
	OpOr             Op = "||"
	OpEqual          Op = "=="
	OpNotEqual       Op = "!="
	OpLess           Op = "<"
	OpLessOrEqual    Op = "<="
	OpGreater        Op = ">"
	OpGreaterOrEqual Op = ">="
	OpIn             Op = "in"
	OpAdd            Op = "+"
	OpSubtract       Op = "-"
	OpMultiply       Op = "*"
	OpContains       Op = "contains"
	OpContainsAll    Op = "containsAll"
	OpContainsAny    Op = "containsAny"
	OpHasTag         Op = "hasTag"
	OpGetTag         Op = "getTag"
)

// Expr is a Cedar expression. Unlike cedar-go's tree, it has positions and one
// shape for every node. Nodes are shared, so none is changed once built.
type Expr struct {
	Op      Op
	Args    []*Expr
	Name    string
	Keys    []string
	Value   types.Value
	Pattern types.Pattern

	Span Span // the whole expression, with any parentheses around it
	Mark Span // the token to point at: the operator, or the name

	// These are set only in a specialised tree.
	Type     *Type
	Truth    Truth
	fallible bool // evaluating it can raise an error, although it type-checks
}

// Truth is what types alone say about a boolean that evaluates without error.
type Truth int8

// The three answers.
const (
	Never  Truth = -1
	Maybe  Truth = 0
	Always Truth = 1
)

func truthOf(holds bool) Truth {
	if holds {
		return Always
	}
	return Never
}

// Walk visits the expression and all inside it, outermost first.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Path splits context.order.total into "context" and {"order", "total"}. The
// root is empty for anything but a variable and its attributes.
func (e *Expr) Path() (root string, path []string) {
	for ; e.Op == OpAccess; e = e.Args[0] {
		path = append(path, e.Name)
	}
	if e.Op != OpVariable {
		return "", nil
	}
	slices.Reverse(path)
	return e.Name, path
}

func (e *Expr) IsVariable(name string) bool { return e.Op == OpVariable && e.Name == name }

// isResourceAttribute reports whether the expression is resource.NAME.
func (e *Expr) isResourceAttribute(name string) bool {
	return e.Op == OpAccess && e.Name == name && e.Args[0].IsVariable("resource")
}

// equal reports whether two expressions are the same but for their position.
func (e *Expr) equal(other *Expr) bool {
	return e.Op == other.Op && e.Name == other.Name && slices.Equal(e.Keys, other.Keys) && e.Pattern.Equal(other.Pattern) &&
		(e.Op != OpValue || e.Value.Equal(other.Value)) && slices.EqualFunc(e.Args, other.Args, (*Expr).equal)
}

// PathText writes a path as a policy would.
func PathText(root string, path []string) string {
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
func (e *Expr) node() ast.Node {
	args := make([]ast.Node, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.node()
	}
	switch e.Op {
	case OpValue:
		return ast.Value(e.Value)
	case OpVariable:
		return ast.NewNode(ast.NodeTypeVariable{Name: types.String(e.Name)})
	case OpSet:
		return ast.Set(args...)
	case OpRecord:
		pairs := make(ast.Pairs, len(args))
		for i, key := range e.Keys {
			pairs[i] = ast.Pair{Key: types.String(key), Value: args[i]}
		}
		return ast.Record(pairs)
	case OpAccess:
		return args[0].Access(types.String(e.Name))
	case OpHas:
		return args[0].Has(types.String(e.Name))
	case OpLike:
		return args[0].Like(e.Pattern)
	case OpIs:
		if len(args) == 2 {
			return args[0].IsIn(types.EntityType(e.Name), args[1])
		}
		return args[0].Is(types.EntityType(e.Name))
	case OpIf:
		return ast.IfThenElse(args[0], args[1], args[2])
	case OpCall:
		return ast.NewExtensionCall(types.Path(e.Name), args...)
	case OpNot:
		return ast.Not(args[0])
	case OpNegate:
		return ast.Negate(args[0])
	case OpIsEmpty:
		return args[0].IsEmpty()
	default:
		return binaryNodes[e.Op](args[0], args[1])
	}
}

var binaryNodes = map[Op]func(left, right ast.Node) ast.Node{
	OpAnd: ast.Node.And, OpOr: ast.Node.Or, OpEqual: ast.Node.Equal, OpNotEqual: ast.Node.NotEqual,
	OpLess: ast.Node.LessThan, OpLessOrEqual: ast.Node.LessThanOrEqual,
	OpGreater: ast.Node.GreaterThan, OpGreaterOrEqual: ast.Node.GreaterThanOrEqual,
	OpIn: ast.Node.In, OpAdd: ast.Node.Add, OpSubtract: ast.Node.Subtract, OpMultiply: ast.Node.Multiply,
	OpContains: ast.Node.Contains, OpContainsAll: ast.Node.ContainsAll, OpContainsAny: ast.Node.ContainsAny,
	OpHasTag: ast.Node.HasTag, OpGetTag: ast.Node.GetTag,
}
