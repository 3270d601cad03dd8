package policy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// DecimalPlaces is how many decimal places Cedar's decimals have.
const DecimalPlaces = 4

// badValue is a JSON value that does not convert to its Cedar type.
type badValue struct {
	steps   []string // the names and indexes that lead to it
	want    string
	missing bool // it is absent although its type says that it is always there
}

func (b *badValue) under(step string) *badValue {
	b.steps = slices.Insert(b.steps, 0, step)
	return b
}

// absent returns the error for a record that lacks an attribute, or nil if it may lack it. Specialising assumed
// that required attributes are present, so the rules must not run without one.
func absent(record *Type, attribute Attribute) *badValue {
	if attribute.Optional || record.loose {
		return nil
	}
	return &badValue{want: "present", missing: true}
}

// valueOr returns the value that a request gives. A record without attributes, such
// as the totals of a tool that has none, can be only one value and need not be given.
func (a Attribute) valueOr(given any) any {
	if given == nil && !a.Optional && a.Type.kind() == Record && len(a.Type.Attributes) == 0 && !a.Type.loose {
		return jsonvalue.Object{}
	}
	return given
}

// convert makes a Cedar value. Only the type decides what kind of value, so no argument can pass itself off as an
// entity. A number is never rounded.
func convert(value any, typ *Type) (types.Value, *badValue) {
	kind := typ.kind()
	if kind == unknown {
		return convert(value, typeOfVar(value))
	}
	switch v := value.(type) {
	case string:
		if kind == String {
			return types.String(v), nil
		}
	case bool:
		if kind == Boolean {
			return types.Boolean(v), nil
		}
	case jsonvalue.Number:
		if kind == Long || kind == Decimal {
			return convertNumber(v, kind)
		}
	case []any:
		if kind == SetOf {
			return convertSet(v, typ.Element)
		}
	case jsonvalue.Object:
		if kind == Record {
			return convertRecord(v, typ)
		}
	}
	return nil, &badValue{want: jsonNames[kind]}
}

var jsonNames = map[Kind]string{
	None: "a value that Cedar can hold", String: "a string", Long: "a whole number", Decimal: "a number",
	Boolean: "true or false", SetOf: "a list", Record: "an object",
}

func convertNumber(n jsonvalue.Number, kind Kind) (types.Value, *badValue) {
	if kind == Long {
		if whole, ok := jsonvalue.Int(n); ok {
			return types.Long(whole), nil
		}
		return nil, &badValue{want: "a whole number from -9223372036854775808 to 9223372036854775807"}
	}
	if number, ok := toDecimal(n); ok {
		return number, nil
	}
	if jsonvalue.Decimal(n).Shift(DecimalPlaces).IsInteger() {
		return nil, &badValue{want: "a number from -922337203685477.5808 to 922337203685477.5807"}
	}
	return nil, &badValue{want: "a number with at most four decimal places"}
}

// toDecimal returns a number if a Cedar decimal holds it exactly.
func toDecimal(n jsonvalue.Number) (types.Decimal, bool) {
	if !strings.ContainsAny(string(n), ".eE") {
		whole, fits := jsonvalue.Int(n)
		number, err := types.NewDecimalFromInt(whole)
		return number, fits && err == nil
	}
	if number, err := types.ParseDecimal(string(n)); err == nil {
		return number, true
	}
	scaled := jsonvalue.Decimal(n).Shift(DecimalPlaces)
	if !scaled.IsInteger() || !scaled.BigInt().IsInt64() {
		return types.Decimal{}, false
	}
	number, err := types.NewDecimal(scaled.IntPart(), -DecimalPlaces)
	return number, err == nil
}

func convertSet(items []any, element *Type) (types.Value, *badValue) {
	values := make([]types.Value, len(items))
	for i, item := range items {
		var bad *badValue
		if values[i], bad = convert(item, element); bad != nil {
			return nil, bad.under(strconv.Itoa(i))
		}
	}
	return types.NewSet(values...), nil
}

func convertRecord(object jsonvalue.Object, typ *Type) (types.Record, *badValue) {
	fields := make(types.RecordMap, len(typ.Attributes))
	for _, name := range jsonvalue.Keys(typ.Attributes) {
		var bad *badValue
		attribute := typ.Attributes[name]
		switch value := attribute.valueOr(object[name]); {
		case attribute.Type.untyped():
		case value == nil:
			bad = absent(typ, attribute)
		default:
			fields[types.String(name)], bad = convert(value, attribute.Type)
		}
		if bad != nil {
			return types.Record{}, bad.under(name)
		}
	}
	return types.NewRecord(fields), nil
}

// SpellPath writes an attribute of context as a policy would: context.order["unit price"].
func SpellPath(path []string) string { return PathText("context", path) }

// SpellHas writes the test of whether that attribute is there.
func SpellHas(path []string) string {
	last := len(path) - 1
	return SpellPath(path[:last]) + " has " + nameText(path[last])
}

// SpellString writes any text as a Cedar string.
func SpellString(text string) string { return quote(text) }

// SpellValue writes a JSON value as a Cedar literal of a type. It reports false
// if the type cannot hold it, so that a policy which read it would refuse the call.
func SpellValue(value any, typ *Type) (string, bool) {
	converted, bad := convert(value, typ)
	if bad != nil {
		return "", false
	}
	return string(converted.MarshalCedar()), true
}
