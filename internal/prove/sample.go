package prove

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const plainTenant = "t1"

// plainCall is an ordinary call of a tool, from which examples differ only where they must.
func plainCall(tool *workspace.Tool, agent string) *policy.Request {
	context, ok := sample(tool.Cedar.Context, tool.Input.Shape).(jsonvalue.Object)
	if !ok {
		context = jsonvalue.Object{}
	}
	if tool.SQL != nil {
		context[tool.SQL.Argument], context[contract.QueryTypeName] = "SELECT 1", "read_only"
	}
	for _, total := range tool.Totals {
		if totals, ok := context[contract.TotalsName].(jsonvalue.Object); ok {
			totals[total.Name] = jsonvalue.Number("1")
		}
	}
	return &policy.Request{
		Agent: agent, User: "u1", Tenant: plainTenant, Roles: slices.Clone(tool.AllowedRoles[:min(1, len(tool.AllowedRoles))]),
		Now: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Context: context,
	}
}

func clone(r *policy.Request) *policy.Request {
	other := *r
	other.Context, _ = jsonvalue.Clone(r.Context).(jsonvalue.Object)
	other.Roles, other.Called, other.Tags = slices.Clone(r.Roles), slices.Clone(r.Called), maps.Clone(r.Tags)
	return &other
}

// sample makes a value that is likely to fit a schema. Either of typ and shape may be nil.
func sample(typ *policy.Type, shape *schema.Shape) any {
	return (&sampler{room: 5_000}).value(typ, shape)
}

// sampler counts the values that it makes, as a schema may require itself.
type sampler struct{ room int }

var jsonTypes = map[policy.Kind]string{
	policy.String: "string", policy.Long: "integer", policy.Decimal: "number",
	policy.Boolean: "boolean", policy.SetOf: "array", policy.Record: "object",
}

func (s *sampler) value(typ *policy.Type, shape *schema.Shape) any {
	if s.room--; s.room < 0 {
		return nil
	}
	if typ == nil {
		typ = &policy.Type{}
	}
	kind := jsonTypes[typ.Kind]
	if kind == "" && shape != nil {
		kind = shape.Type()
	}
	if kind == "object" {
		return s.object(typ, shape)
	}
	candidates := append(listed(shape), s.guesses(kind, typ, shape)...)
	for _, candidate := range candidates {
		if candidate != nil && accepts(shape, candidate) {
			return jsonvalue.Clone(candidate)
		}
	}
	return candidates[len(candidates)-1]
}

func accepts(shape *schema.Shape, value any) bool {
	for _, part := range schemasOf(shape) {
		if (&schema.Schema{Compiled: part}).Validate(value, nil) != nil {
			return false
		}
	}
	return true
}

// listed returns the values that a schema itself gives.
func listed(shape *schema.Shape) []any {
	var values []any
	if shape != nil && shape.Default != nil {
		values = append(values, *shape.Default)
	}
	for _, schema := range schemasOf(shape) {
		if values = append(values, schema.Examples...); schema.Const != nil {
			values = append(values, *schema.Const)
		}
		if schema.Enum != nil {
			values = append(values, schema.Enum.Values...)
		}
	}
	return values
}

func (s *sampler) object(typ *policy.Type, shape *schema.Shape) jsonvalue.Object {
	object := jsonvalue.Object{}
	for _, name := range jsonvalue.Keys(typ.Attributes) {
		if attribute := typ.Attributes[name]; !attribute.Optional {
			object[name] = s.value(attribute.Type, propertyOf(shape, name))
		}
	}
	if shape == nil {
		return object
	}
	for _, name := range shape.Names() {
		property := shape.Properties[name]
		if _, made := object[name]; !made && property.Default != nil {
			object[name] = jsonvalue.Clone(*property.Default)
		} else if !made && slices.Contains(shape.Required, name) {
			object[name] = s.value(typ.Attributes[name].Type, property)
		}
	}
	return object
}

// formatted has a string of each common format.
var formatted = []any{
	"2026-01-31", "2026-01-31T09:00:00Z", "09:00:00Z", "P1D", "user@example.com", "https://example.com/",
	"00000000-0000-4000-8000-000000000000", "192.0.2.1", "2001:db8::1",
}

// guesses returns values to try, of which the last has the right type if any has.
func (s *sampler) guesses(kind string, typ *policy.Type, shape *schema.Shape) []any {
	const longest = 1000
	switch kind {
	case "boolean":
		return []any{false}
	case "integer", "number":
		return numberGuesses(shape)
	case "array":
		items := []any{}
		for _, schema := range schemasOf(shape) {
			for schema.MinItems != nil && len(items) < min(*schema.MinItems, longest) {
				items = append(items, s.value(typ.Element, shape.Items))
			}
		}
		return []any{items}
	}
	texts := []any{"a"}
	for _, pattern := range patternsOf(shape) {
		texts = append(texts, matching(pattern))
	}
	for _, schema := range schemasOf(shape) {
		if schema.MinLength != nil {
			texts = append(texts, strings.Repeat("a", max(0, min(*schema.MinLength, longest))))
		}
	}
	return slices.Concat(texts, formatted, []any{jsonvalue.Number("1"), jsonvalue.Object{}, []any{}, "a"})
}

func numberGuesses(shape *schema.Shape) []any {
	numbers := []any{jsonvalue.Number("1")}
	for _, schema := range schemasOf(shape) {
		for _, bound := range []*big.Rat{schema.Minimum, schema.ExclusiveMinimum, schema.Maximum, schema.ExclusiveMaximum, schema.MultipleOf} {
			if bound == nil {
				continue
			}
			for _, step := range []int64{0, decimalScale, -decimalScale, 1, -1} {
				near := decimal.NewFromBigRat(bound, decimalPlaces).Add(decimal.New(step, -decimalPlaces))
				numbers = append(numbers, jsonvalue.Number(near.String()))
			}
		}
	}
	return append(numbers, jsonvalue.Number("0"))
}
