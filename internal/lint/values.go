package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var policyUnknownValue = Rule{
	ID:       "policy-unknown-value",
	Severity: source.Error,
	Summary:  "a policy tests for a value that no call can have",
	Check:    checkPolicyValues,
}

func checkPolicyValues(p *pass) {
	if p.brokenContracts {
		return
	}
	toolsOf := map[*policy.Policy][]*tool{}
	for _, t := range p.all {
		for _, applicable := range analysis.Applicable(t.Policy) {
			toolsOf[applicable] = append(toolsOf[applicable], t)
		}
	}
	for _, written := range p.Policies.Policies {
		tools := toolsOf[written]
		if !slices.ContainsFunc(tools, p.appliesTo) {
			continue
		}
		for _, l := range analysis.Literals(written) {
			switch name := l.Root + "." + strings.Join(l.Path, "."); {
			case name == "principal.called" && p.Versions(l.Text) == nil:
				p.report(l.Pos, fmt.Sprintf("there is no tool %.80q, so it is never in %s", l.Text, name), p.suggest(l.Text, p.names, "name a tool that has a contract"))
			case name == "context."+contract.TablesName && slices.ContainsFunc(tools, func(t *tool) bool { return t.SQL != nil }):
				p.checkTable(written, tools, l)
			case l.Root == "context":
				if known, impossible := neverHolds(tools, l); impossible {
					p.reportAs(source.Warning, l.Pos, fmt.Sprintf("%s never holds %.80q, so this test in %s always comes out the same", name, l.Text, written.ID), source.Suggest(l.Text, known))
				}
			}
		}
	}
}

// neverHolds reports whether each of the tools that has the attribute lists its
// values, and none lists this one. It returns those that they do list.
func neverHolds(tools []*tool, l analysis.Literal) (known []string, impossible bool) {
	for _, t := range tools {
		if _, has := t.Cedar.Context.Attributes[l.Path[0]]; !has {
			continue
		}
		values := t.listedValues(l.Path)
		if values == nil || slices.Contains(values, l.Text) {
			return nil, false
		}
		known = append(known, values...)
	}
	slices.Sort(known)
	return slices.Compact(known), known != nil
}

// listedValues returns the only strings that an attribute of context, or its items, can be; nil if it is open.
func (t *tool) listedValues(path []string) []string {
	if t.SQL != nil && path[0] == contract.QueryTypeName {
		return []string{"read_only", "write"}
	}
	shape := t.Input.Shape
	for _, name := range path {
		if shape = shape.Properties[name]; shape == nil {
			return nil
		}
	}
	if shape.Type() == "array" && shape.Items != nil {
		shape = shape.Items
	}
	return enumTexts(shape)
}

// enumTexts returns the strings that a value's enum lists; nil if it has none.
func enumTexts(shape *schema.Shape) (values []string) {
	for _, schema := range shape.Schemas {
		if schema.Enum != nil {
			for _, value := range schema.Enum.Values {
				if text, ok := value.(string); ok {
					values = append(values, text)
				}
			}
		}
	}
	return values
}
