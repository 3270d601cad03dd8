package schema

import (
	"math/big"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Example makes up a value that is likely to fit, with only the properties that
// are required or have a default.
func (s *Shape) Example() any {
	room := 5_000 // The size is limited because a schema may require itself.
	return s.example(&room)
}

func (s *Shape) example(room *int) any {
	if *room--; *room < 0 {
		return nil
	}
	if s == nil {
		s = &Shape{}
	}
	if s.Type() == "object" || s.Type() == "" && len(s.Properties) > 0 {
		object := jsonvalue.Object{}
		for _, name := range s.Names() {
			if property := s.Properties[name]; property.Default != nil {
				object[name] = jsonvalue.Clone(*property.Default)
			} else if slices.Contains(s.Required, name) {
				object[name] = property.example(room)
			}
		}
		return object
	}
	candidates := append(s.Listed(), s.guesses(room)...)
	if at := slices.IndexFunc(candidates, func(value any) bool { return value != nil && s.Fits(value) }); at >= 0 {
		return jsonvalue.Clone(candidates[at])
	}
	return candidates[len(candidates)-1]
}

// Fits reports whether a value that is not null satisfies every schema in s.Schemas.
func (s *Shape) Fits(value any) bool {
	return !slices.ContainsFunc(s.Schemas, func(schema *jsonschema.Schema) bool { return validate(schema, value, nil) != nil })
}

// Listed returns the values that the schema itself gives: its default, examples and choices.
func (s *Shape) Listed() (values []any) {
	if s.Default != nil {
		values = append(values, *s.Default)
	}
	for _, schema := range s.Schemas {
		values = slices.Concat(values, schema.Examples, slices.Concat(Choices(schema)...))
	}
	return values
}

// formatted has a string of each common format.
var formatted = []any{
	"2026-01-31", "2026-01-31T09:00:00Z", "09:00:00Z", "P1D", "user@example.com", "https://example.com/",
	"00000000-0000-4000-8000-000000000000", "192.0.2.1", "2001:db8::1",
}

// guesses returns values to try as an example. The last one is the fallback, and has the right type if the shape has
// one.
func (s *Shape) guesses(room *int) []any {
	const longest = 1000
	switch s.Type() {
	case "boolean":
		return []any{false}
	case "integer", "number":
		return s.numberGuesses()
	case "array":
		items := []any{}
		for _, schema := range s.Schemas {
			for schema.MinItems != nil && len(items) < min(*schema.MinItems, longest) {
				items = append(items, s.Items.example(room))
			}
		}
		return []any{items}
	}
	texts := []any{"a"}
	for _, pattern := range s.Patterns() {
		texts = append(texts, Matching(pattern))
	}
	for _, schema := range s.Schemas {
		if schema.MinLength != nil {
			texts = append(texts, strings.Repeat("a", max(0, min(*schema.MinLength, longest))))
		}
	}
	return slices.Concat(texts, formatted, []any{jsonvalue.Number("1"), jsonvalue.Object{}, []any{}, "a"})
}

func (s *Shape) numberGuesses() []any {
	const places = 4 // the decimal places that a policy can read
	numbers := []any{jsonvalue.Number("1")}
	for _, schema := range s.Schemas {
		for _, bound := range []*big.Rat{schema.Minimum, schema.ExclusiveMinimum, schema.Maximum, schema.ExclusiveMaximum, schema.MultipleOf} {
			for _, step := range []int64{0, 10_000, -10_000, 1, -1} {
				if bound != nil {
					numbers = append(numbers, jsonvalue.Number(decimal.NewFromBigRat(bound, places).Add(decimal.New(step, -places)).String()))
				}
			}
		}
	}
	return append(numbers, jsonvalue.Number("0"))
}

// Patterns returns those of a string's patterns that Go's parser can read. They are written in ECMA-262, which Go
// reads only in part and sometimes differently, so use them only to choose examples.
func (s *Shape) Patterns() (patterns []*syntax.Regexp) {
	for _, schema := range s.Schemas {
		if schema.Pattern == nil {
			continue
		}
		if parsed, err := syntax.Parse(schema.Pattern.String(), syntax.Perl); err == nil {
			patterns = append(patterns, parsed)
		}
	}
	return patterns
}

// Matching returns a short string that is likely to match.
func Matching(pattern *syntax.Regexp) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, r := range append([]rune("aA1"), pattern.Rune...) {
			for span := range slices.Chunk(pattern.Rune, 2) {
				if span[0] <= r && r <= span[1] {
					return string(r)
				}
			}
		}
		return ""
	case syntax.OpConcat:
		var text strings.Builder
		for _, sub := range pattern.Sub {
			text.WriteString(Matching(sub))
		}
		return text.String()
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return Matching(pattern.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(Matching(pattern.Sub[0]), pattern.Min)
	default:
		return ""
	}
}
