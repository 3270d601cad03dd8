package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

func (x explainer) value(name string, value any) Value {
	const longest = 500
	if value == nil {
		return Value{name, "absent"}
	}
	text := decide.Scrub(x.Decision, string(jsonvalue.Encode(value)))
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return Value{name, text}
}

// reading masks a value that a policy read.
func (x explainer) reading(r analysis.Reading) Value {
	switch {
	case len(r.Context) > 0 && r.Context[0] == contract.PartName && decide.PartsAreMasked(x.Decision):
		return x.value(r.Name, output.Mask)
	case r.Context != nil:
		return x.value(r.Name, jsonvalue.ValueAt(x.maskedContext(), r.Context))
	case r.Text == "":
		return x.value(r.Name, nil)
	}
	return Value{r.Name, decide.Scrub(x.Decision, r.Text)}
}

// readBy returns the values that a contract's expression mentions, to one field's depth.
func (x explainer) readBy(e *expr.Expr) []Value {
	var values []Value
	for _, r := range e.Mentions() {
		if _, known := x.Variables.Value(r.Variable); !known {
			continue // The name is a loop variable.
		}
		path := []string{r.Variable}
		if r.Name() != expr.AnyIndex {
			path = append(path, r.Name())
		}
		if value := x.variable(path...); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// maskedContext also hides what was computed from a masked value, as a derived value
// may be a copy or a part of it.
func (x explainer) maskedContext() any {
	variables, _ := decide.MaskedVariables(x.Decision)
	context := maps.Clone(x.Request.Context)
	for _, derived := range x.Tool.Derive {
		if shown, err := derived.Compute(&expr.Scope{Variables: variables}); err != nil || !jsonvalue.Equal(shown, context[derived.Name]) {
			context[derived.Name] = output.Mask
		}
	}
	totals := decide.ShownTotals(x.Decision)
	for name := range x.Totals {
		totals[name] = cmp.Or(totals[name], any(output.Mask))
	}
	context[contract.TotalsName] = totals
	masked, _ := x.Tool.Filter.ForRecords().MaskValue(context, x.Masked.Secrets)
	return masked
}

func (x explainer) variable(path ...string) Value {
	variables, _ := decide.MaskedVariables(x.Decision)
	value, _ := variables.Value(path[0])
	if path[0] == contract.PartsName && decide.PartsAreMasked(x.Decision) {
		value = output.Mask
	}
	for _, tool := range x.ws.Tools {
		// Facts that a tool stored are masked already, but those that were given are not.
		if path[0] == "facts" && (len(tool.Remember) > 0 || tool == x.Tool) {
			value, _ = tool.Filter.ForRecords().MaskValue(value, output.Secrets{})
		}
	}
	return x.value(strings.Join(path, "."), jsonvalue.ValueAt(value, path[1:]))
}
