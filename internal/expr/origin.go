package expr

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/dogwood-cli/dogwood/internal/schema"
)

// Origin is a place in a call's arguments or result from which part of a fact comes.
type Origin struct {
	Variable string   // args or result
	Steps    []string // as in a Reference
	Copied   bool     // the part is that very value, and not computed from it
}

// origins follows steps into the value of an expression.
func origins(e ast.Expr, steps []string) (found []Origin) {
	if call := e.AsCall(); call.FunctionName() == operators.Conditional {
		return slices.Concat(computedFrom(call.Args()[0], nil), origins(call.Args()[1], steps), origins(call.Args()[2], steps))
	}
	if e.Kind() == ast.MapKind && len(steps) > 0 && steps[0] != schema.AnyIndex {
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

// masked reports whether `remember` sees the variable through the tool's masks.
func (r Reference) masked() bool { return r.Variable == "args" || r.Variable == "result" }

// Origins follows steps into the value of the expression.
func (e *Expr) Origins(steps []string) []Origin { return origins(e.tree, steps) }
