package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var expressionUnknownName = Rule{
	ID:       "expression-unknown-name",
	Severity: source.Error,
	Summary:  "an expression names an argument, var, fact or tool that does not exist",
	Check:    checkExpressions,
}

// written is one expression in a file. A match document gives it to many tools.
type written struct {
	*expr.Expr
	tools []*tool
}

func (w *written) at(name string) source.Position { return positionOf(w.Pos, w.Source, name) }

// expressions returns those of the contracts that the rule applies to, each once.
func (p *pass) expressions() []*written {
	var all []*written
	byPlace := map[source.Position]*written{}
	for _, t := range p.all {
		for _, e := range t.Expressions() {
			if byPlace[e.Pos] == nil {
				byPlace[e.Pos] = &written{Expr: e}
				all = append(all, byPlace[e.Pos])
			}
			byPlace[e.Pos].tools = append(byPlace[e.Pos].tools, t)
		}
	}
	return slices.DeleteFunc(all, func(w *written) bool { return !slices.ContainsFunc(w.tools, p.appliesTo) })
}

func checkExpressions(p *pass) {
	remembered := wordSet{}
	for _, t := range p.all {
		for _, memory := range t.Remember {
			remembered[memory.Fact] = true
		}
	}
	facts := jsonvalue.Keys(remembered)
	for _, w := range p.expressions() {
		for _, read := range w.ReadsFor(nil, expr.UseValue) {
			if read.Name() == expr.AnyIndex {
				continue
			}
			switch name := read.Name(); read.Variable {
			case "args":
				p.checkArgumentRead(w, read.Fields())
			case "user":
				if known := []string{"id", "tenant", "roles"}; !slices.Contains(known, name) {
					p.report(w.at(name), "user has no field "+name, source.Suggest(name, known))
				}
			case "vars":
				// One that is tested for may be set by another --config.
				if _, set := p.Settings.Vars[name]; !set && !p.brokenSettings && !anyTests(w.tools[0], "vars", name) {
					p.report(w.at(name), "there is no var "+name, p.suggest(name, jsonvalue.Keys(p.Settings.Vars), "add it to vars in dogwood.yaml"))
				}
			case "facts":
				if !remembered[name] && !p.brokenContracts {
					p.report(w.at(name), "no tool remembers a fact "+name, p.suggest(name, facts, "store it with remember, in the tool that learns it"))
				}
			case "called":
				if p.Versions(name) == nil && !p.brokenContracts {
					p.report(w.at(name), "there is no tool "+name+", so it is never in called", p.suggest(name, p.names, "name a tool that the workspace has"))
				}
			}
		}
	}
}

func (p *pass) checkArgumentRead(w *written, path []string) {
	var lacking, known []string
	var missing string
	for _, t := range w.tools {
		if name, names := t.Input.Shape.Missing(path); name != "" {
			if lacking == nil {
				missing, known = name, names
			}
			lacking = append(lacking, t.Name)
		}
	}
	if lacking == nil {
		return
	}
	everywhere := len(lacking) == len(w.tools)
	lacking = slices.Compact(lacking)
	message := fmt.Sprintf("there is no argument %s in %s", strings.Join(path[:slices.Index(path, missing)+1], "."), series(lacking))
	tested := anyTests(w.tools[0], "args", missing)
	switch {
	case everywhere && tested && p.brokenContracts: // It may be meant for a tool that did not load.
	case everywhere:
		p.report(w.at(missing), message, p.suggest(missing, known, "declare it in input_schema, or read another"))
	case !tested:
		p.reportAs(source.Warning, w.at(missing), message+", where this expression fails",
			fmt.Sprintf("add has_args: [%s] to the match, or test for it with has()", path[0]))
	}
}

// anyTests reports whether some expression of a tool tests for a field's presence. That need not be the expression
// that reads the field: a derived value's `when` can guard its value.
func anyTests(t *tool, variable, field string) bool {
	return slices.ContainsFunc(t.Expressions(), func(e *expr.Expr) bool {
		return slices.ContainsFunc(e.ReadsFor(nil, expr.UseValue), func(r expr.Read) bool {
			return r.Use == expr.UsePresence && r.Variable == variable && slices.Contains(r.Steps, field) && r.Steps[len(r.Steps)-1] != expr.AnyIndex
		})
	})
}
