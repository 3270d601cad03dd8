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
func (l *locator) take(n int) span {
	l.next += n
	return l.at(l.next - 1).span()
}

func (l *locator) skip(text string) {
	for l.peek() == text {
		l.next++
	}
}

func (l *locator) policy(p *Policy, tree *ast.Policy) {
	for range tree.Annotations {
		if l.take(2); l.peek() == "(" {
			l.take(3)
		}
	}
	p.effect = l.take(1)
	for i, scope := range []ast.IsScopeNode{tree.Principal, tree.Action, tree.Resource} {
		l.take(1)
		constraint := scopeNode(variables[i], scope)
		if constraint == nil {
			l.take(1)
			continue
		}
		test, _ := l.expr(constraint)
		p.clauses = append(p.clauses, clause{variables[i], test.span, test})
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
		p.clauses = append(p.clauses, clause{keyword, span{start, l.take(1).end}, test})
	}
	p.body = join(p.clauses, p.effect)
}

// join makes one expression of a policy's clauses.
func join(clauses []clause, effect span) *expr {
	body := &expr{op: opValue, value: types.True, span: effect, mark: effect}
	for _, c := range clauses {
		test := c.test
		if c.keyword == "unless" {
			test = &expr{op: opNot, args: []*expr{test}, span: c.span, mark: c.span}
		}
		body = &expr{op: opAnd, args: []*expr{body, test}, span: span{effect.start, c.span.end}, mark: c.span}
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
func (l *locator) expr(node ast.IsNode) (*expr, int) {
	e, children := shape(node)
	var first int
	if _, isFunction := constructors[e.name]; e.op == opCall && isFunction {
		first = l.prefix(e, children)
	} else {
		switch e.op {
		case opValue, opVariable, opSet, opRecord, opIf, opNot, opNegate:
			first = l.prefix(e, children)
		default:
			var left *expr
			left, first = l.expr(children[0])
			e.args = append(e.args, left)
			l.suffix(e, children[1:])
		}
	}
	// A parenthesis after a name belongs to a call.
	for l.peek() == ")" && l.at(first-1).text == "(" && !l.at(first-2).isName() {
		first--
		l.next++
	}
	e.span = span{l.at(first).start, l.take(0).end}
	return e, first
}

func (l *locator) arg(e *expr, node ast.IsNode) {
	arg, _ := l.expr(node)
	e.args = append(e.args, arg)
}

// list takes the items of a set, record or call, and its closing bracket.
func (l *locator) list(e *expr, items []ast.IsNode) {
	for _, item := range items {
		if e.op == opRecord {
			l.take(2)
		}
		l.arg(e, item)
		l.skip(",")
	}
	l.take(1)
}

// prefix takes an expression that starts with a token of its own.
func (l *locator) prefix(e *expr, children []ast.IsNode) (first int) {
	l.skip("(")
	first = l.next
	if l.peek() == "-" && e.op == opValue {
		l.take(1)
	}
	for l.at(l.next+1).text == "::" {
		l.take(2)
	}
	e.mark = span{l.at(first).start, l.take(1).end}
	switch e.op {
	case opCall:
		l.take(1)
		l.list(e, children)
	case opSet, opRecord:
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
func (l *locator) suffix(e *expr, rest []ast.IsNode) {
	switch {
	case e.op == opAnd && l.peek() == ".":
		// cedar-go has rewritten `x has a.b` as `x has a && x.a has b`.
		before := e.args[0]
		if before.op == opAnd {
			before = before.args[1]
		}
		has, _ := shape(rest[0])
		has.args = []*expr{{op: opAccess, name: before.name, args: before.args, span: before.span, mark: before.mark}}
		has.mark = l.take(2)
		has.span = span{before.span.start, has.mark.end}
		e.args, e.mark = append(e.args, has), has.mark
	case e.op == opAccess && l.peek() == "[":
		e.mark = l.take(2)
		l.take(1)
	case e.op == opAccess || e.op == opHas || e.op == opLike:
		e.mark = l.take(2)
	case e.op == opIs:
		start := l.take(2).start
		e.mark = span{start, l.take(2 * strings.Count(e.name, "::")).end}
		if len(rest) > 0 {
			l.take(1)
			l.arg(e, rest[0])
		}
	case l.peek() == ".":
		e.mark = l.take(2)
		l.take(1)
		l.list(e, rest)
	default:
		e.mark = l.take(1)
		l.arg(e, rest[0])
	}
}
