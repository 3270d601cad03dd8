package jsonvalue

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Encode writes a value as compact JSON with sorted keys.
func Encode(value any) Raw { return appendValue(nil, value, false) }

// Canonical is Encode with one spelling for each number, so that equal values
// give equal bytes.
func Canonical(value any) Raw { return appendValue(nil, value, true) }

// Quote writes text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote(text string) Raw { return AppendQuote(nil, text) }

// AppendQuote appends Quote(text) to out.
func AppendQuote(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // The error only reports the replacement.
	return out
}

func appendValue(out []byte, value any, canonical bool) []byte {
	switch value := value.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, value)
	case string:
		return AppendQuote(out, value)
	case Number:
		if canonical {
			return append(out, Decimal(value).String()...)
		}
		return append(out, value...)
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendValue(out, item, canonical)
		}
		return append(out, ']')
	case Object:
		out = append(out, '{')
		for i, name := range Keys(value) {
			if i > 0 {
				out = append(out, ',')
			}
			out = append(AppendQuote(out, name), ':')
			out = appendValue(out, value[name], canonical)
		}
		return append(out, '}')
	case Raw: // Its text stays as it is.
		if len(value) == 0 {
			return append(out, "null"...)
		}
		return append(out, value...)
	case Unknown:
		return AppendQuote(out, "(unknown)")
	}
	panic(fmt.Sprintf("jsonvalue: %T is not a JSON value", value))
}

// Keys returns a map's keys in order.
func Keys[V any](object map[string]V) []string {
	keys := slices.AppendSeq(make([]string, 0, len(object)), maps.Keys(object))
	slices.Sort(keys)
	return keys
}

// Equal compares two values; 10 equals 10.0.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case Number:
		b, ok := b.(Number)
		return ok && (a == b || Decimal(a).Equal(Decimal(b)))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case Object:
		b, ok := b.(Object)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	return a == b
}

// Clone copies a value deeply.
func Clone(value any) any { return Map(value, func(leaf any) any { return leaf }) }

// Map copies a value's lists and objects, and replaces every other value in them with the result of change.
func Map(value any, change func(leaf any) any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = Map(item, change)
		}
		return list
	case Object:
		object := make(Object, len(value))
		for name, item := range value {
			object[name] = Map(item, change)
		}
		return object
	}
	return change(value)
}

// TypeName is the JSON Schema name of a value's type.
func TypeName(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case Number:
		return "number"
	case []any:
		return "array"
	case Object:
		return "object"
	}
	return "string"
}
