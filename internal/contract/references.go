package contract

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Reference is a chain of fields that an expression reads: args.order.id is
// {"args", ["order", "id"]}. An index that is not literal text is left out.
type Reference struct {
	Variable string // a comprehension's own variable, too
	Fields   []string
	Computed bool // the first step is such an index, so it could read any field
	Tested   bool // with has() or .?, so the last field may be absent
}

func references(root ast.Expr) []Reference {
	var found []Reference
	inChain := map[int64]bool{}
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if inChain[e.ID()] {
			return
		}
		var reference Reference
		for {
			inChain[e.ID()] = true
			operand, field, tested := step(e)
			if operand == nil {
				break
			}
			reference.Computed = field == ""
			reference.Tested = reference.Tested || tested
			if field != "" {
				reference.Fields = slices.Insert(reference.Fields, 0, field)
			}
			e = operand
		}
		if reference.Variable = e.AsIdent(); reference.Variable != "" || len(reference.Fields) > 0 {
			found = append(found, reference)
		}
	}))
	return found
}

// step splits a.b, a.?b, a[b] and a[?b]. The operand is nil for anything else.
func step(e ast.Expr) (operand ast.Expr, field string, tested bool) {
	switch e.Kind() {
	case ast.SelectKind:
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), e.AsSelect().IsTestOnly()
	case ast.CallKind:
		call := e.AsCall()
		if name := call.FunctionName(); name == operators.Index || name == operators.OptIndex || name == operators.OptSelect {
			literal, _ := call.Args()[1].AsLiteral().(types.String)
			return call.Args()[0], string(literal), name != operators.Index
		}
	}
	return nil, "", false
}

// ReadsVariable reports whether the expression mentions a variable. An absent
// expression mentions none.
func (e *Expr) ReadsVariable(name string) bool {
	return e != nil && slices.ContainsFunc(e.Reads, func(r Reference) bool { return r.Variable == name })
}

// ReadsFact reports whether the expression could read a fact.
func (e *Expr) ReadsFact(fact string) bool {
	return slices.ContainsFunc(e.Reads, func(r Reference) bool {
		return r.Variable == "facts" && (r.Computed || len(r.Fields) == 0 || r.Fields[0] == fact)
	})
}

// Argument returns the path of the first argument that the expression reads, or nil.
func (e *Expr) Argument() []string {
	for _, r := range e.Reads {
		if r.Variable == "args" && len(r.Fields) > 0 {
			return r.Fields
		}
	}
	return nil
}

// names reports whether the expression spells out a sensitive field.
func (e *Expr) names(path []string) bool {
	return slices.ContainsFunc(e.Reads, func(r Reference) bool {
		if len(path) == 1 {
			masked := !slices.Contains([]string{"user", "tags", "vars", "facts"}, r.Variable)
			return masked && slices.ContainsFunc(r.Fields, func(field string) bool { return strings.EqualFold(field, path[0]) })
		}
		return (r.Variable == "args" || r.Variable == "result") &&
			len(r.Fields) >= len(path) && slices.EqualFunc(r.Fields[:len(path)], path, strings.EqualFold)
	})
}

// Expressions returns every expression of the contract.
func (c *Contract) Expressions() []*Expr {
	all := []*Expr{c.Confirm.When, c.ErrorWhen}
	for _, ownership := range []*Ownership{c.Tenant, c.Owner} {
		if ownership != nil {
			all = append(all, ownership.Value)
		}
	}
	for _, rule := range c.Rules {
		all = append(all, rule.Check)
	}
	for _, derived := range c.Derive {
		all = append(all, derived.When, derived.Value)
	}
	for _, total := range c.Totals {
		all = append(all, total.Key, total.Add)
	}
	for _, memory := range c.Remember {
		all = append(all, memory.When, memory.Key, memory.Value)
	}
	for _, mock := range c.Mocks {
		all = append(all, mock.When)
	}
	return slices.DeleteFunc(all, func(e *Expr) bool { return e == nil })
}
