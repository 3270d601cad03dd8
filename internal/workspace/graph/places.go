package graph

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/output"
)

// ReadsFact reports whether any check could read a place in a fact, directly or
// through other facts. In a keyed fact the path starts with the key. An empty path
// asks whether the fact is read at all, and expr.AnyIndex stands for any step.
func (g *Graph) ReadsFact(fact string, path []string) bool {
	facts, place := g.checked().facts, slices.Concat([]string{fact}, path)
	return needs(facts[fact], Facts, place) || needs(facts[expr.AnyIndex], Facts, place)
}

// ReadsCall reports whether any check could read a place in the Args or the Result of a tool's call. That may be one
// of the tool's own checks, or a check of a later call that reads it through a fact.
func (g *Graph) ReadsCall(tool *Tool, variable string, path []string) bool {
	return needs(g.summary(tool).reads, variable, path) || needs(g.checked().ofTool[tool.Contract], variable, path)
}

func needs(reads []expr.Read, variable string, path []string) bool {
	return slices.ContainsFunc(reads, func(read expr.Read) bool { return read.Variable == variable && read.Needs(path) })
}

// AddsSensitive reports whether any tool adds to a total something that is, or is
// computed from, a sensitive field: its own, or another tool's through a fact.
func (g *Graph) AddsSensitive(name string) bool { return g.total(name).sensitive }

// ReadsSensitive reports whether the value of one of a contract's expressions comes
// from a sensitive field: the contract's own, or another tool's through a fact.
func (g *Graph) ReadsSensitive(c *contract.Contract, e *expr.Expr) bool {
	for _, read := range withPartSources(c, e.ReadsFor(nil, expr.UseValue)) {
		if isSensitive(c, read) || read.Variable == Facts && slices.ContainsFunc(g.dependenciesOf(read).factSources, factSource.isSensitive) {
			return true
		}
	}
	return false
}

func (p factSource) isSensitive() bool {
	return slices.ContainsFunc(p.reads, func(read expr.Read) bool { return isSensitive(p.node.tool, read) })
}

func isSensitive(c *contract.Contract, read expr.Read) bool {
	if read.Variable != Args && read.Variable != Result || read.Use == expr.UsePresence {
		return false
	}
	// The whole of the arguments, or a field whose name is computed, could be any of them.
	last := len(read.Steps) - 1
	unnamed := last < 0 || read.Steps[last] == expr.AnyIndex && !isList(c, read.Variable, read.Steps[:last])
	names := read.Fields()
	return slices.ContainsFunc(c.Masking.Fields, func(field output.Field) bool {
		if len(field.Path) == 1 {
			return unnamed || slices.ContainsFunc(names, func(name string) bool { return output.SameName(name, field.Path[0]) })
		}
		shared := min(len(names), len(field.Path))
		return slices.EqualFunc(names[:shared], field.Path[:shared], output.SameName)
	})
}

func isList(c *contract.Contract, variable string, steps []string) bool {
	of := c.Input
	if variable == Result {
		of = c.Output
	}
	return of != nil && of.Shape.At(steps).Type() == "array"
}
