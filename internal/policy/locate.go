package policy

import (
	"strings"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// locator walks cedar-go's tree of a policy and its tokens side by side, to
// build the same tree with positions. Meaning comes only from cedar-go's tree.
type locator struct {
	*statement
	next int // the first token not yet taken
}

func (l *locator) peek() string { return l.at(l.next).text }

// take moves past n tokens, and returns the last.
func (l *locator) take(n int) Span {
	l.next += n
	return l.at(l.next - 1).span()
}

func (l *locator) skip(text string) {
	for l.peek() == text {
		l.next++
	}
}

func (l *locator) policy(p *Policy, tree *ast.Policy) {
	for _, annotation := range tree.Annotations {
		start := l.at(l.next).start
		if l.take(2); l.peek() == "(" {
			l.take(3)
		}
		if annotation.Key == "confirm" {
			p.ConfirmSpan = Span{start, l.at(l.next).start}
		}
	}
	p.EffectSpan = l.take(1)
	for i, scope := range []ast.IsScopeNode{tree.Principal, tree.Action, tree.Resource} {
		l.take(1)
		constraint := scopeNode(variables[i], scope)
		if constraint == nil {
			l.take(1)
			continue
		}
		test, _ := l.expr(constraint)
		p.Clauses = append(p.Clauses, Clause{variables[i], test.Span, test})
	}
	l.skip(",")
	l.take(1)
	for _, condition := range tree.Conditions {
		keyword, start := "when", l.at(l.next).start
		if condition.Condition == ast.ConditionUnless {
			keyword = "unless"
		}
		l.take(2)
		test, _ := l.expr(condition.Body)
		p.Clauses = append(p.Clauses, Clause{keyword, Span{start, l.take(1).End}, test})
	}
	p.Body = join(p.Clauses, p.EffectSpan)
}

// join makes one expression of a policy's clauses.
func join(clauses []Clause, effect Span) *Expr {
	body := &Expr{Op: OpValue, Value: types.True, Span: effect, Mark: effect}
	for _, c := range clauses {
		test := c.Test
		if c.Keyword == "unless" {
			test = &Expr{Op: OpNot, Args: []*Expr{test}, Span: c.Span, Mark: c.Span}
		}
		body = &Expr{Op: OpAnd, Args: []*Expr{body, test}, Span: Span{effect.Start, c.Span.End}, Mark: c.Span}
	}
	return body
}

// scopeNode returns a scope's constraint as the expression that reads the same, or nil.
func scopeNode(name string, scope ast.IsScopeNode) ast.IsNode {
	variable := ast.NewNode(ast.NodeTypeVariable{Name: types.String(name)})
	switch s := scope.(type) {
	case ast.ScopeTypeEq:
		return variable.Equal(ast.Value(s.Entity)).AsIsNode()
	case ast.ScopeTypeIn:
		return variable.In(ast.Value(s.Entity)).AsIsNode()
	case ast.ScopeTypeInSet:
		var entities []ast.Node
		for _, entity := range s.Entities {
			entities = append(entities, ast.Value(entity))
		}
		return variable.In(ast.Set(entities...)).AsIsNode()
	case ast.ScopeTypeIs:
		return variable.Is(s.Type).AsIsNode()
	case ast.ScopeTypeIsIn:
		return variable.IsIn(s.Type, ast.Value(s.Entity)).AsIsNode()
	}
	return nil
}

// expr takes the tokens of a node, and also returns the index of the first.
func (l *locator) expr(node ast.IsNode) (*Expr, int) {
	e, children := shape(node)
	var first int
	if _, isFunction := constructors[e.Name]; e.Op == OpCall && isFunction {
		first = l.prefix(e, children)
	} else {
		switch e.Op {
		case OpValue, OpVariable, OpSet, OpRecord, OpIf, OpNot, OpNegate:
			first = l.prefix(e, children)
		default:
			var left *Expr
			left, first = l.expr(children[0])
			e.Args = append(e.Args, left)
			l.suffix(e, children[1:])
		}
	}
	// A parenthesis after a name belongs to a call.
	for l.peek() == ")" && l.at(first-1).text == "(" && !l.at(first-2).isName() {
		first--
		l.next++
	}
	e.Span = Span{l.at(first).start, l.take(0).End}
	return e, first
}

func (l *locator) arg(e *Expr, node ast.IsNode) {
	arg, _ := l.expr(node)
	e.Args = append(e.Args, arg)
}

// list takes the items of a set, record or call, and its closing bracket.
func (l *locator) list(e *Expr, items []ast.IsNode) {
	for _, item := range items {
		if e.Op == OpRecord {
			l.take(2)
		}
		l.arg(e, item)
		l.skip(",")
	}
	l.take(1)
}

// prefix takes an expression that starts with a token of its own.
func (l *locator) prefix(e *Expr, children []ast.IsNode) (first int) {
	l.skip("(")
	first = l.next
	if l.peek() == "-" && e.Op == OpValue {
		l.take(1)
	}
	for l.at(l.next+1).text == "::" {
		l.take(2)
	}
	e.Mark = Span{l.at(first).start, l.take(1).End}
	switch e.Op {
	case OpCall:
		l.take(1)
		l.list(e, children)
	case OpSet, OpRecord:
		l.list(e, children)
	default:
		for i, child := range children {
			if i > 0 {
				l.take(1) // then, else
			}
			l.arg(e, child)
		}
	}
	return first
}

// suffix takes what follows an expression's first operand.
func (l *locator) suffix(e *Expr, rest []ast.IsNode) {
	switch {
	case e.Op == OpAnd && l.peek() == ".":
		// cedar-go has rewritten `x has a.b` as `x has a && x.a has b`.
		before := e.Args[0]
		if before.Op == OpAnd {
			before = before.Args[1]
		}
		has, _ := shape(rest[0])
		has.Args = []*Expr{{Op: OpAccess, Name: before.Name, Args: before.Args, Span: before.Span, Mark: before.Mark}}
		has.Mark = l.take(2)
		has.Span = Span{before.Span.Start, has.Mark.End}
		e.Args, e.Mark = append(e.Args, has), has.Mark
	case e.Op == OpAccess && l.peek() == "[":
		e.Mark = l.take(2)
		l.take(1)
	case e.Op == OpAccess || e.Op == OpHas || e.Op == OpLike:
		e.Mark = l.take(2)
	case e.Op == OpIs:
		start := l.take(2).Start
		e.Mark = Span{start, l.take(2 * strings.Count(e.Name, "::")).End}
		if len(rest) > 0 {
			l.take(1)
			l.arg(e, rest[0])
		}
	case l.peek() == ".":
		e.Mark = l.take(2)
		l.take(1)
		l.list(e, rest)
	default:
		e.Mark = l.take(1)
		l.arg(e, rest[0])
	}
}
