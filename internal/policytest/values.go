package policytest

import (
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// numbersAround returns a number and its neighbours; nothing if the text is not one.
func numbersAround(text, kind string) []any {
	parsed, _ := jsonvalue.Parse([]byte(text))
	number, ok := parsed.(jsonvalue.Number)
	if !ok {
		return nil
	}
	step := decimal.New(1, 0)
	if kind == expr.TypeNumber {
		step = decimal.New(1, -2)
	}
	at := jsonvalue.Decimal(number)
	return []any{jsonvalue.Number(at.String()), jsonvalue.Number(at.Add(step).String()), jsonvalue.Number(at.Sub(step).String())}
}

// valuesAround returns values of an argument's type on both sides of a literal.
// Without a literal, it returns the ones that the schema suggests.
func valuesAround(shape *schema.Shape, text string) []any {
	if text == "" {
		const most = 12
		values := shape.Listed()
		values = append(values[:min(len(values), most)], shape.Example())
		if shape.Type() == expr.TypeBoolean {
			values = append(values, true)
		}
		return values
	}
	switch kind := shape.Type(); kind {
	case expr.TypeString:
		return []any{text, "x" + text}
	case expr.TypeInteger, expr.TypeNumber:
		return numbersAround(text, kind)
	case "array":
		if shape.Items == nil {
			return nil
		}
		lists := []any{[]any{}}
		for _, item := range valuesAround(shape.Items, text) {
			lists = append(lists, []any{item})
		}
		// The number may be a limit on the list's length.
		const longest = 200
		if length, err := strconv.Atoi(text); err == nil && length > 0 && length <= longest {
			item := []any{shape.Items.Example()}
			lists = append(lists, slices.Repeat(item, length), slices.Repeat(item, length+1), slices.Repeat(item, length-1))
		}
		return lists
	}
	return nil
}
