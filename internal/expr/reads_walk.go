package expr

import (
	"maps"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// demand says which part of an expression's value the enclosing expression reads, and how.
type demand struct {
	steps []string
	use   Use
	text  string // set if the value, or its members, are only compared with this literal
}

func (d demand) under(step string) demand {
	d.steps = slices.Concat([]string{step}, d.steps)
	return d
}

// locals has a function for each variable that a loop or a binding declares. The function passes a demand on to the
// expression that the variable stands for.
type locals map[string]func(demand)

// maxWalk limits the walk, because each level of nested bindings can double the work.
const maxWalk = 100_000

// readWalk carries a demand from the root of a syntax tree down to the variables.
type readWalk struct {
	found   []Read
	seen    map[string]bool
	visited int
}

func readsOf(root ast.Expr, d demand) []Read {
	w := &readWalk{seen: map[string]bool{}}
	if w.walk(root, d, nil); w.visited <= maxWalk {
		return w.found
	}
	w = &readWalk{seen: map[string]bool{}}
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.IdentKind {
			w.read(e.AsIdent(), demand{})
		}
	}))
	return w.found
}

func (w *readWalk) read(variable string, d demand) {
	r := Read{variable, d.steps, d.use}
	ofMembers := len(d.steps) == 0 && d.use == UseMembers
	// These lists are sets of names, so a test for one name reads only that one.
	ofNames := (variable == "called" || variable == "labels") && len(d.steps) == 1
	if variable != "result" && ofMembers || ofNames {
		r.Steps, r.Use = []string{d.text}, UsePresence
	}
	if key := r.Key(); !w.seen[key] {
		w.seen[key], w.found = true, append(w.found, r)
	}
}

func (w *readWalk) walk(e ast.Expr, d demand, own locals) {
	if w.visited++; w.visited > maxWalk {
		return
	}
	switch e.Kind() {
	case ast.IdentKind:
		if local := own[e.AsIdent()]; local != nil {
			local(d)
		} else {
			w.read(e.AsIdent(), d)
		}
	case ast.SelectKind:
		if e.AsSelect().IsTestOnly() {
			d = demand{use: UsePresence}
		}
		w.walk(e.AsSelect().Operand(), d.under(e.AsSelect().FieldName()), own)
	case ast.CallKind:
		w.call(e.AsCall(), d, own)
	case ast.ComprehensionKind:
		w.loop(e.AsComprehension(), d, own)
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			w.member(item, AnyIndex, d, own)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			w.walk(entry.AsMapEntry().Key(), demand{}, own)
			w.member(entry.AsMapEntry().Value(), literalText(entry.AsMapEntry().Key()), d, own)
		}
	case ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			w.walk(field.AsStructField().Value(), demand{}, own)
		}
	}
}

// member walks an item or a field of a list or map that is written out.
func (w *readWalk) member(e ast.Expr, name string, d demand, own locals) {
	switch {
	case len(d.steps) == 0 && d.use != UsePresence:
		w.walk(e, demand{}, own)
	case len(d.steps) > 0 && (name == AnyIndex || d.steps[0] == AnyIndex || d.steps[0] == name):
		w.walk(e, demand{d.steps[1:], d.use, d.text}, own)
	}
}

func (w *readWalk) call(call ast.CallExpr, d demand, own locals) {
	args := call.Args()
	if call.IsMemberFunction() {
		args = slices.Concat([]ast.Expr{call.Target()}, args)
	}
	each := func(args []ast.Expr, d demand) {
		for _, arg := range args {
			w.walk(arg, d, own)
		}
	}
	switch name := call.FunctionName(); name {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		if name != operators.Index {
			each(args[:1], demand{use: UsePresence}.under(literalText(args[1])))
		}
		each(args[:1], demand{steps: d.steps, use: d.use}.under(literalText(args[1])))
		each(args[1:], demand{})
	case operators.Conditional:
		each(args[:1], demand{})
		each(args[1:], d)
	case "dyn", "value", "or", "orValue", "optional.of":
		each(args, d)
	case operators.Add: // Of lists, each item comes from one side.
		each(args, demand{steps: d.steps, use: d.use})
	case "hasValue":
		each(args, demand{use: UsePresence})
	case operators.In:
		each(args[:1], demand{})
		each(args[1:], demand{use: UseMembers, text: literalText(args[0])})
	case operators.Equals, operators.NotEquals:
		for i, side := range args {
			if _, null := args[1-i].AsLiteral().(types.Null); null {
				w.walk(side, demand{use: UsePresence}, own)
			} else {
				w.walk(side, demand{text: literalText(args[1-i])}, own)
			}
		}
	case "sets.contains", "sets.intersects":
		if each(args[1:], demand{}); args[1].Kind() != ast.ListKind {
			each(args[:1], demand{})
		}
		for _, item := range args[1].AsList().Elements() {
			each(args[:1], demand{use: UseMembers, text: literalText(item)})
		}
	default:
		each(args, demand{})
	}
}

// loop walks what every macro expands to, cel.bind included.
func (w *readWalk) loop(loop ast.ComprehensionExpr, d demand, outer locals) {
	if loop.IterRange().Kind() != ast.ListKind { // The length of a list literal depends on nothing.
		w.walk(loop.IterRange(), demand{use: UsePresence}.under(AnyIndex), outer)
	}
	after, inside := locals{}, locals{}
	met := map[string]bool{}
	maps.Copy(after, outer)
	after[loop.AccuVar()] = func(d demand) {
		if key := (Read{d.text, d.steps, d.use}).Key(); !met[key] {
			met[key] = true
			w.walk(loop.AccuInit(), d, outer)
			w.walk(loop.LoopStep(), d, inside)
		}
	}
	maps.Copy(inside, after)
	item := func(d demand) { w.walk(loop.IterRange(), d.under(AnyIndex), outer) }
	if inside[loop.IterVar()] = item; loop.HasIterVar2() {
		inside[loop.IterVar()], inside[loop.IterVar2()] = func(demand) {}, item // The first is an index or a key.
	}
	w.walk(loop.LoopCondition(), demand{}, inside)
	w.walk(loop.Result(), d, after)
}

// literalText returns a string that is written out, and AnyIndex for anything else.
func literalText(e ast.Expr) string {
	text, _ := e.AsLiteral().(types.String)
	return string(text)
}
