package policytest

import (
	"cmp"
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
		values := slices.Concat(choices(shape), []any{example(shape, 0)})
		if shape.Type() == expr.TypeBoolean {
			values = append(values, false)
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
			item := []any{example(shape.Items, 0)}
			lists = append(lists, slices.Repeat(item, length), slices.Repeat(item, length+1), slices.Repeat(item, length-1))
		}
		return lists
	}
	return nil
}

// choices returns the values that a schema names.
func choices(shape *schema.Shape) []any {
	const most = 12
	var values []any
	for _, schema := range shape.Schemas {
		if schema.Const != nil {
			values = append(values, *schema.Const)
		}
		if schema.Enum != nil {
			values = append(values, schema.Enum.Values...)
		}
		values = append(values, schema.Examples...)
	}
	return values[:min(len(values), most)]
}

var formatExamples = map[string]string{
	"date": "2026-01-31", "date-time": "2026-01-31T09:00:00Z", "time": "09:00:00Z", "email": "a@example.com",
	"uri": "https://example.com/", "uuid": "00000000-0000-4000-8000-000000000000", "ipv4": "192.0.2.1", "hostname": "example.com",
}

// example makes up a value with only what its schema requires. It may not fit:
// the engine is the judge of that.
func example(shape *schema.Shape, depth int) any {
	const deepest = 6
	if shape == nil || depth > deepest {
		return "x"
	}
	if named := choices(shape); len(named) > 0 {
		return named[0]
	}
	text, number := "", "1"
	for _, schema := range shape.Schemas {
		if schema.Format != nil {
			text = formatExamples[schema.Format.Name]
		}
		if schema.Minimum != nil && schema.Minimum.IsInt() && schema.Minimum.Sign() > 0 {
			number = schema.Minimum.RatString()
		}
	}
	switch shape.Type() {
	case expr.TypeInteger, expr.TypeNumber:
		return jsonvalue.Number(number)
	case expr.TypeBoolean:
		return true
	case "array":
		return []any{example(shape.Items, depth+1)}
	case expr.TypeString:
		return cmp.Or(text, "x")
	}
	object := jsonvalue.Object{}
	for _, name := range shape.Required {
		object[name] = example(shape.Properties[name], depth+1)
	}
	return object
}
