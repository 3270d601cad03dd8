package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// Mentions returns each chain of fields that the expression spells out, in order and with
// repeats. Unlike ReadsFor, it does not follow values, so a chain may start at a loop's
// own variable. An absent expression has none.
func (e *Expr) Mentions() []Read {
	if e == nil {
		return nil
	}
	return e.mentions
}

// ReadsVariable reports whether the expression names a variable.
func (e *Expr) ReadsVariable(name string) bool {
	return slices.ContainsFunc(e.Mentions(), func(r Read) bool { return r.Variable == name })
}

// Argument returns the path of the first argument that the expression mentions, or nil.
func (e *Expr) Argument() []string {
	for _, r := range e.mentions {
		if r.Variable == "args" && len(r.Fields()) > 0 {
			return r.Fields()
		}
	}
	return nil
}

func mentionsIn(root ast.Expr) (found []Read) {
	inChain := map[int64]bool{}
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if inChain[e.ID()] {
			return
		}
		for link := e; link != nil; link, _, _ = step(link) {
			inChain[link.ID()] = true
		}
		if r := chain(e); r.Variable != "" {
			found = append(found, r)
		}
	}))
	return found
}

// chain returns the variable and fields of an expression such as args.a.b. Variable is "" for any other kind of
// expression. A chain that contains has() or .? counts as a test of presence.
func chain(e ast.Expr) (r Read) {
	for operand, field, tested := step(e); operand != nil; operand, field, tested = step(e) {
		if r.Steps, e = slices.Insert(r.Steps, 0, field), operand; tested {
			r.Use = UsePresence
		}
	}
	r.Variable = e.AsIdent()
	return r
}

// step splits a.b, a.?b, a[b] and a[?b]. The operand is nil for anything else.
func step(e ast.Expr) (operand ast.Expr, field string, tested bool) {
	switch e.Kind() {
	case ast.SelectKind:
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), e.AsSelect().IsTestOnly()
	case ast.CallKind:
		call := e.AsCall()
		if name := call.FunctionName(); name == operators.Index || name == operators.OptIndex || name == operators.OptSelect {
			return call.Args()[0], literalText(call.Args()[1]), name != operators.Index
		}
	}
	return nil, "", false
}
