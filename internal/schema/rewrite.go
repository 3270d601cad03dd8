package schema

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// MapSubschemas returns a copy of a schema with the schemas directly inside it
// replaced. It goes by keyword, so that an argument named "type", or a default
// that looks like a schema, is left alone.
func MapSubschemas(schema *source.Node, change func(*source.Node) *source.Node) *source.Node {
	if !schema.Is(source.Map) {
		return schema
	}
	changed := source.NewMap(slices.Clone(schema.Fields)...)
	for i, keyword := range changed.Fields {
		value := *keyword.Value
		switch keyword.Name {
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			value.Fields = slices.Clone(value.Fields)
			for j, named := range value.Fields {
				value.Fields[j].Value = change(named.Value)
			}
			changed.Fields[i].Value = &value
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains",
			"additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties", "contentSchema":
			if value.Kind != source.List {
				changed.Fields[i].Value = change(keyword.Value)
				continue
			}
			value.Items = slices.Clone(value.Items)
			for j, item := range value.Items {
				value.Items[j] = change(item)
			}
			changed.Fields[i].Value = &value
		}
	}
	return changed
}

// WithoutKeywords returns a copy of a schema that lacks these keywords at every depth.
func WithoutKeywords(schema *source.Node, keywords ...string) *source.Node {
	if !schema.Is(source.Map) {
		return schema
	}
	return MapSubschemas(schema.Without(keywords...), func(inner *source.Node) *source.Node { return WithoutKeywords(inner, keywords...) })
}
