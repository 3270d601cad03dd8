package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// Canonical writes the expression without its layout, comments, spare parentheses,
// style of quotes and names of loop variables; "" if it is absent. Stored records
// hold digests of this text, so it must stay as it is.
func (e *Expr) Canonical() string {
	if e == nil {
		return ""
	}
	return canonical(e.tree, nil)
}

// Fields returns the canonical text of each field of an expression that writes out
// an object, such as {"id": result.id}. It returns nil for any other expression.
func (e *Expr) Fields() map[string]string {
	if e.tree.Kind() != ast.MapKind {
		return nil
	}
	fields := map[string]string{}
	for _, entry := range e.tree.AsMap().Entries() {
		name := literalText(entry.AsMapEntry().Key())
		if name == AnyIndex {
			return nil
		}
		fields[name] += canonicalEntry(entry.AsMapEntry(), nil)
	}
	return fields
}

// Literals returns the strings and numbers that the expression writes out, as text.
func (e *Expr) Literals() (texts []string) {
	ast.PreOrderVisit(e.tree, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.LiteralKind {
			switch value := literalValue(e); value.(type) {
			case nil, bool:
			default:
				texts = append(texts, fmt.Sprint(value))
			}
		}
	}))
	return texts
}

// canonical writes one node. bound holds the names of the variables that enclosing loops bind, innermost first.
func canonical(e ast.Expr, bound []string) string {
	var parts []string
	switch e.Kind() {
	case ast.LiteralKind:
		return fmt.Sprintf("%s:%q", e.AsLiteral().Type().TypeName(), fmt.Sprint(e.AsLiteral().Value()))
	case ast.IdentKind:
		if depth := slices.Index(bound, e.AsIdent()); depth >= 0 {
			return fmt.Sprint("$", depth)
		}
		return e.AsIdent()
	case ast.SelectKind:
		parts = []string{fmt.Sprintf("select %t %q", e.AsSelect().IsTestOnly(), e.AsSelect().FieldName()), canonical(e.AsSelect().Operand(), bound)}
	case ast.CallKind:
		if parts = []string{e.AsCall().FunctionName()}; e.AsCall().IsMemberFunction() {
			parts = append(parts, "of", canonical(e.AsCall().Target(), bound))
		}
		for _, arg := range operands(e.AsCall()) {
			parts = append(parts, canonical(arg, bound))
		}
	case ast.ListKind:
		parts = []string{fmt.Sprint("list", e.AsList().OptionalIndices())}
		for _, item := range e.AsList().Elements() {
			parts = append(parts, canonical(item, bound))
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, canonicalEntry(entry.AsMapEntry(), bound))
		}
		slices.Sort(parts)
	case ast.StructKind:
		parts = []string{"new", e.AsStruct().TypeName()}
		for _, field := range e.AsStruct().Fields() {
			parts = append(parts, field.AsStructField().Name(), canonical(field.AsStructField().Value(), bound))
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		after := slices.Concat([]string{loop.AccuVar()}, bound)
		inside := slices.Concat([]string{loop.IterVar(), loop.IterVar2()}, after)
		parts = []string{
			fmt.Sprint("loop ", loop.HasIterVar2()), canonical(loop.IterRange(), bound), canonical(loop.AccuInit(), bound),
			canonical(loop.LoopCondition(), inside), canonical(loop.LoopStep(), inside), canonical(loop.Result(), after),
		}
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func canonicalEntry(entry ast.MapEntry, bound []string) string {
	return fmt.Sprintf("(entry %t %s %s)", entry.IsOptional(), canonical(entry.Key(), bound), canonical(entry.Value(), bound))
}

// operands returns a call's arguments, with a chain of && or || as one list.
func operands(call ast.CallExpr) (all []ast.Expr) {
	name := call.FunctionName()
	for _, arg := range call.Args() {
		if (name == operators.LogicalAnd || name == operators.LogicalOr) && arg.AsCall().FunctionName() == name {
			all = append(all, operands(arg.AsCall())...)
		} else {
			all = append(all, arg)
		}
	}
	return all
}
