package contract

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Origin is a place in a call's arguments or result from which part of a fact comes.
type Origin struct {
	Variable string   // args or result
	Steps    []string // as in a Reference
	Copied   bool     // the part is that very value, and not computed from it
}

// Origins returns where the entry gets what a reference reads; nothing if it reads
// another fact, or only whether this one is set. For a test of a field's presence,
// it is the object that has the field. Masks apply at these places.
func (m *Memory) Origins(read Reference) []Origin {
	if m.Value == nil || !read.ReadsFact(m.Fact) {
		return nil
	}
	outer := 1 // The fact's name, and then its key, lead to the stored value.
	if m.Key != nil {
		outer++
	}
	if len(read.Steps) < outer && read.Use != UseValue || len(read.Steps) == outer && read.Use == UsePresence {
		return nil
	}
	found := origins(m.Value.tree, read.Steps[min(outer, len(read.Steps)):])
	for i, from := range found {
		// A masked field is still there, so only a mask further out hides that it is.
		if read.Use == UsePresence && from.Copied && len(from.Steps) > 0 {
			found[i].Steps = from.Steps[:len(from.Steps)-1]
		}
	}
	return found
}

// origins follows steps into the value of an expression.
func origins(e ast.Expr, steps []string) (found []Origin) {
	if call := e.AsCall(); call.FunctionName() == operators.Conditional {
		return slices.Concat(computedFrom(call.Args()[0], nil), origins(call.Args()[1], steps), origins(call.Args()[2], steps))
	}
	if e.Kind() == ast.MapKind && len(steps) > 0 && steps[0] != AnyIndex {
		for _, entry := range e.AsMap().Entries() {
			key, value := entry.AsMapEntry().Key(), entry.AsMapEntry().Value()
			if name, literal := key.AsLiteral().(types.String); !literal {
				return computedFrom(e, steps)
			} else if string(name) == steps[0] {
				found = append(found, origins(value, steps[1:])...)
			}
		}
		return found
	}
	if whole := chain(e); whole.masked() {
		return []Origin{{Variable: whole.Variable, Steps: slices.Concat(whole.Steps, steps), Copied: true}}
	}
	return computedFrom(e, steps)
}

func computedFrom(e ast.Expr, steps []string) (found []Origin) {
	for _, read := range references(e) {
		if read.masked() && read.Use != UsePresence {
			found = append(found, Origin{Variable: read.Variable, Steps: slices.Concat(read.Steps, steps)})
		}
	}
	return found
}

// Conditions returns the places that decide whether the entry is stored, and under which key.
func (m *Memory) Conditions() (found []Origin) {
	for _, e := range []*Expr{m.When, m.Key} {
		if e != nil {
			found = append(found, origins(e.tree, nil)...)
		}
	}
	return found
}

// masked reports whether `remember` sees the variable through the tool's masks.
func (r Reference) masked() bool { return r.Variable == "args" || r.Variable == "result" }
