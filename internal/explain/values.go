package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
)

const hidden = "***"

// mask puts an object through a tool's masks, and says where they fell.
func mask(filter *output.Filter, object jsonvalue.Object) (jsonvalue.Object, jsonvalue.Places) {
	text, paths, _ := filter.MaskArguments(jsonvalue.Encode(object))
	value, _ := jsonvalue.Parse(text)
	masked, _ := value.(jsonvalue.Object)
	return masked, jsonvalue.FindDotted(object, paths)
}

func (x explainer) value(name string, value any) Value {
	const longest = 500
	if value == nil {
		return Value{name, "absent"}
	}
	text := x.Scrub(string(jsonvalue.Encode(value)))
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return Value{name, text}
}

// reading masks a value that a policy read.
func (x explainer) reading(r analysis.Reading) Value {
	switch {
	case r.Context != nil:
		return x.value(r.Name, jsonvalue.ValueAt(x.maskedContext(), r.Context))
	case r.Text == "":
		return x.value(r.Name, nil)
	}
	return Value{r.Name, x.Scrub(r.Text)}
}

// maskedContext also hides what was computed from a masked argument, as a
// derived value may be a copy or a part of it.
func (x explainer) maskedContext() jsonvalue.Object {
	_, masks := mask(x.Tool.Filter, x.Arguments)
	tainted := func(e *expr.Expr) bool {
		return slices.ContainsFunc(e.Reads, func(r expr.Reference) bool {
			return r.Variable == "args" && (r.Computed && len(masks) > 0 || masks.Touches(r.Fields[:min(1, len(r.Fields))]))
		})
	}
	context := maps.Clone(x.Request.Context)
	for _, derived := range x.Tool.Derive {
		if context[derived.Name] != nil && tainted(derived.Value) {
			context[derived.Name] = hidden
		}
	}
	totals := maps.Clone(x.Totals)
	for _, total := range x.Tool.Totals {
		if tainted(total.Add) {
			totals[total.Name] = hidden
		}
	}
	context[contract.TotalsName] = totals
	masked, _ := mask(x.Tool.Filter, context)
	return masked
}

// readBy returns the values that a contract's expression mentions, to one field's depth.
func (x explainer) readBy(e *expr.Expr) []Value {
	var values []Value
	variables := x.Variables()
	for _, r := range e.Reads {
		if _, known := variables[r.Variable]; !known {
			continue // It is a comprehension's own.
		}
		path := []string{r.Variable}
		if len(r.Fields) > 0 && !r.Computed {
			path = append(path, r.Fields[0])
		}
		if value := x.variable(path...); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

func (x explainer) variable(path ...string) Value {
	variables := x.Variables()
	switch path[0] {
	case "args":
		variables["args"], _ = mask(x.Tool.Filter, x.Arguments)
	case "facts":
		// Facts that a tool stored are masked already, but those that were given are not.
		facts, _ := variables["facts"].(jsonvalue.Object)
		for _, tool := range x.ws.Tools {
			if len(tool.Remember) > 0 || tool == x.Tool {
				facts, _ = mask(tool.Filter, facts)
			}
		}
		variables["facts"] = facts
	}
	return x.value(strings.Join(path, "."), jsonvalue.ValueAt(variables, path))
}
