package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var expressionUnknownValue = Rule{
	ID:       "expression-unknown-value",
	Severity: source.Warning,
	Summary:  "an expression compares an argument with a value that it can never have",
	Check:    checkComparisons,
}

func checkComparisons(p *pass) {
	// A match document's value may be meant for a tool that did not load.
	if p.brokenContracts && len(p.Matches) > 0 {
		return
	}
	for _, w := range p.expressions() {
		for _, c := range w.Comparisons(p.Settings.Vars) {
			if can, known := possibleValues(w.tools, c.Argument); known {
				p.checkComparison(w, c, can)
			}
		}
	}
}

// possible is what an argument can be.
type possible struct {
	types jsonvalue.Types
	texts []string // nil: any
}

// possibleValues unites what the tools that have an argument allow for it.
func possibleValues(tools []*tool, steps []string) (can possible, known bool) {
	open := false
	for _, t := range tools {
		if missing, _ := t.Input.Shape.Missing(steps[:1]); missing != "" {
			continue
		}
		shape := t.Input.Shape.At(steps)
		if shape == nil {
			return can, false
		}
		texts := enumTexts(shape)
		can.types, can.texts = can.types|shape.Types(), append(can.texts, texts...)
		open = open || texts == nil && shape.Types()&jsonvalue.StringType != 0
	}
	if can.texts = slices.Compact(slices.Sorted(slices.Values(can.texts))); open {
		can.texts = nil
	}
	return can, can.types != 0
}

func (can possible) hasTypeOf(value any) bool {
	kind := jsonvalue.TypeOf(value)
	if kind&jsonvalue.NumberType != 0 {
		kind = jsonvalue.NumberType
	}
	return can.types&kind != 0
}

func (can possible) has(value any) bool {
	text, isText := value.(string)
	return can.hasTypeOf(value) && (!isText || can.texts == nil || slices.Contains(can.texts, text))
}

func (p *pass) checkComparison(w *written, c expr.Comparison, can possible) {
	name, from := expr.Read{Variable: "args", Steps: c.Argument}.String(), ""
	if c.Var != nil {
		from = " from " + expr.Read{Variable: "vars", Steps: c.Var}.String()
	}
	fitting := wordSet{}
	for _, value := range c.Values {
		if can.has(value) {
			fitting[fmt.Sprint(value)] = true
		}
	}
	for _, value := range c.Values {
		// A list that has both 7 and "7" misses neither.
		if value == nil || fitting[fmt.Sprint(value)] {
			continue
		}
		at, shown := w.at(expr.Read{Variable: "args", Steps: c.Argument[:1]}.String()), fmt.Sprintf("%.80s%s", jsonvalue.Canonical(value), from)
		if !can.hasTypeOf(value) {
			p.report(at, fmt.Sprintf("%s is of type %s, so it never equals %s", name, can.types, shown), retype(value, can.types))
			return
		}
		// A var may be meant for other arguments or another --config, so it is reported only if it looks like a
		// typo, or is a list in which nothing fits.
		text, _ := value.(string)
		typo := slices.ContainsFunc(can.texts, func(known string) bool { return strings.EqualFold(known, text) })
		if c.Var == nil || typo || c.List && len(fitting) == 0 {
			p.report(at, fmt.Sprintf("%s never equals %s, which is not in its enum", name, shown), source.Suggest(text, can.texts))
			return
		}
	}
}

// retype returns the fix for a value of the wrong type.
func retype(value any, want jsonvalue.Types) string {
	switch value := value.(type) {
	case jsonvalue.Number, bool:
		if want&jsonvalue.StringType != 0 {
			return fmt.Sprintf(`write "%v", in quotes`, value)
		}
	case string:
		if want&(jsonvalue.NumberType|jsonvalue.BooleanType) != 0 {
			return "write a value of type " + want.String() + ", without quotes"
		}
	}
	return "compare it with a value of type " + want.String() + ", or correct the schema"
}
