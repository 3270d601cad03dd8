package expr

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/dogwood-cli/dogwood/internal/schema"
)

// Reference is a chain of fields that an expression reads: args.order.id is
// {"args", ["order", "id"]}. An index that is not literal text is left out.
type Reference struct {
	Variable string // a comprehension's own variable, too
	Fields   []string
	Steps    []string // Fields, with schema.AnyIndex for each index that is left out
	Computed bool     // the first step is such an index, so it could read any field
	Tested   bool     // with has() or .?, so the last field may be absent
	Use      Use
}

// Mentions returns each chain of fields that the expression spells out, in order and
// with repeats. Unlike ReadsFor, it does not follow values. An absent expression has none.
func (e *Expr) Mentions() (found []Read) {
	if e != nil {
		for _, r := range e.Reads {
			found = append(found, Read{Variable: r.Variable, Steps: r.Steps})
		}
	}
	return found
}

func references(root ast.Expr) []Reference {
	var found []Reference
	inChain, uses := map[int64]bool{}, map[int64]Use{}
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if operand, use := partlyUsed(e); operand != nil {
			uses[operand.ID()] = use
		}
		if inChain[e.ID()] {
			return
		}
		for link := e; link != nil; link, _, _ = step(link) {
			inChain[link.ID()] = true
		}
		if reference := chain(e); reference.Variable != "" || len(reference.Fields) > 0 {
			reference.Use = uses[e.ID()]
			found = append(found, reference)
		}
	}))
	return found
}

// chain reads an expression as a reference. It has no Variable if it is anything more.
func chain(e ast.Expr) (reference Reference) {
	for operand, field, tested := step(e); operand != nil; operand, field, tested = step(e) {
		reference.Computed = field == schema.AnyIndex
		reference.Tested = reference.Tested || tested
		reference.Steps = slices.Insert(reference.Steps, 0, field)
		if field != schema.AnyIndex {
			reference.Fields = slices.Insert(reference.Fields, 0, field)
		}
		e = operand
	}
	reference.Variable = e.AsIdent()
	return reference
}

// partlyUsed returns the part of an expression whose value it does not look at in full, or nil.
func partlyUsed(e ast.Expr) (ast.Expr, Use) {
	if e.AsSelect().IsTestOnly() {
		return e, UsePresence
	}
	switch call, args := e.AsCall(), e.AsCall().Args(); call.FunctionName() {
	case "hasValue":
		return call.Target(), UsePresence
	case operators.In:
		return args[1], UseMembers
	case operators.Equals, operators.NotEquals:
		for i, side := range args {
			if _, null := args[1-i].AsLiteral().(types.Null); !null {
				continue
			}
			if side.AsCall().FunctionName() == "dyn" { // as in what has() expands to
				side = side.AsCall().Args()[0]
			}
			return side, UsePresence
		}
	}
	return nil, UseValue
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

// Spells reports whether the expression names a field.
func (p *program) Spells(field string) bool {
	return slices.ContainsFunc(p.Reads, func(r Reference) bool { return slices.Contains(r.Fields, field) })
}

// Local reports whether the reference starts at something that the expression
// makes itself, such as a loop's variable.
func (r Reference) Local() bool {
	return r.Variable != "result" && !slices.Contains(variables, r.Variable)
}

// ReadsFact reports whether the expression could read a fact.
func (e *Expr) ReadsFact(fact string) bool {
	return slices.ContainsFunc(e.Reads, func(r Reference) bool { return r.ReadsFact(fact) })
}

// ReadsFact reports whether the reference could read a fact.
func (r Reference) ReadsFact(fact string) bool {
	return r.Variable == "facts" && (r.Computed || len(r.Fields) == 0 || r.Fields[0] == fact)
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

// Names reports whether the expression spells out a sensitive field.
func (e *Expr) Names(path []string) bool {
	return slices.ContainsFunc(e.Reads, func(r Reference) bool {
		if len(path) == 1 {
			masked := !slices.Contains([]string{"user", "tags", "vars", "facts"}, r.Variable)
			return masked && slices.ContainsFunc(r.Fields, func(field string) bool { return strings.EqualFold(field, path[0]) })
		}
		return (r.Variable == "args" || r.Variable == "result") &&
			len(r.Fields) >= len(path) && slices.EqualFunc(r.Fields[:len(path)], path, strings.EqualFold)
	})
}
