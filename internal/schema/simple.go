package schema

import (
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// simpleSchema is a fast path for common keywords, which avoids the 3 KB that the library allocates for each
// validation. It can only accept a value: whatever it does not accept goes to the library. A nil simpleSchema accepts
// nothing.
type simpleSchema struct {
	*jsonschema.Schema
	types       jsonvalue.Types
	least, most int64
	bounded     bool
	properties  map[string]*simpleSchema
	items       *simpleSchema
	anyOf       []*simpleSchema
}

// simpleKeywords are the fields of a compiled schema that the passes method checks, and those that constrain nothing.
var simpleKeywords = []string{
	"Types", "Enum", "Format", "AnyOf", "Required", "Properties", "AdditionalProperties",
	"Items2020", "MinItems", "MaxItems", "MinLength", "MaxLength", "Pattern", "Minimum", "Maximum",
	"DraftVersion", "Location", "ID", "Title", "Description", "Default", "Comment", "ReadOnly", "WriteOnly", "Examples", "Deprecated",
}

func simpleSchemaOf(schema *jsonschema.Schema) *simpleSchema {
	if schema == nil {
		return nil
	}
	for field, value := range reflect.ValueOf(schema).Elem().Fields() {
		if field.IsExported() && !value.IsZero() && !slices.Contains(simpleKeywords, field.Name) {
			return nil
		}
	}
	p := &simpleSchema{Schema: schema, types: DeclaredTypes(schema), items: simpleSchemaOf(schema.Items2020), properties: map[string]*simpleSchema{}}
	p.bounded = schema.Minimum != nil || schema.Maximum != nil
	p.least, p.most = wholeBound(schema.Minimum, math.MinInt64), wholeBound(schema.Maximum, math.MaxInt64)
	for name, property := range schema.Properties {
		p.properties[name] = simpleSchemaOf(property)
	}
	for _, branch := range schema.AnyOf {
		p.anyOf = append(p.anyOf, simpleSchemaOf(branch))
	}
	return p
}

// wholeBound returns a bound as an int64, or absent if there is none. For a bound that is not an int64 it returns the
// opposite extreme, which no number on the fast path meets, so that the library decides.
func wholeBound(bound *big.Rat, absent int64) int64 {
	switch {
	case bound == nil:
		return absent
	case bound.IsInt() && bound.Num().IsInt64():
		return bound.Num().Int64()
	}
	return ^absent
}

func (p *simpleSchema) passes(value any) bool {
	if p == nil || p.Format != nil && p.Format.Validate(value) != nil {
		return false
	}
	if text, isText := value.(string); p.Enum != nil && (!isText || !slices.Contains(p.Enum.Values, any(text))) {
		return false
	}
	if p.anyOf != nil && !slices.ContainsFunc(p.anyOf, func(branch *simpleSchema) bool { return branch.passes(value) }) {
		return false
	}
	switch value := value.(type) {
	case nil:
		return p.types&jsonvalue.NullType != 0
	case bool:
		return p.types&jsonvalue.BooleanType != 0
	case jsonvalue.Number:
		return p.passesNumber(value)
	case string:
		return p.types&jsonvalue.StringType != 0 && within(utf8.RuneCountInString(value), p.MinLength, p.MaxLength) &&
			(p.Pattern == nil || p.Pattern.MatchString(value))
	case []any:
		return p.types&jsonvalue.ArrayType != 0 && within(len(value), p.MinItems, p.MaxItems) &&
			(p.Items2020 == nil || !slices.ContainsFunc(value, func(item any) bool { return !p.items.passes(item) }))
	case jsonvalue.Object:
		return p.types&jsonvalue.ObjectType != 0 && p.passesObject(value)
	}
	return false
}

func (p *simpleSchema) passesNumber(number jsonvalue.Number) bool {
	if p.types&jsonvalue.FractionType != 0 && !p.bounded {
		return true
	}
	const short = 18
	whole, err := strconv.ParseInt(string(number), 10, 64)
	return err == nil && len(number) <= short && p.types&jsonvalue.IntegerType != 0 && p.least <= whole && whole <= p.most
}

func (p *simpleSchema) passesObject(object jsonvalue.Object) bool {
	for _, name := range p.Required {
		if _, sent := object[name]; !sent {
			return false
		}
	}
	for name, item := range object {
		if property, declared := p.properties[name]; declared && !property.passes(item) || !declared && p.AdditionalProperties != nil {
			return false
		}
	}
	return true
}

func within(count int, least, most *int) bool {
	return (least == nil || count >= *least) && (most == nil || count <= *most)
}
