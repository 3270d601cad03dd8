package convert

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Schemas are handled as source.Nodes, which keep the order of keys. Nodes are
// shared, so these functions copy what they change.

func textNode(text string) *source.Node { return &source.Node{Kind: source.String, Text: text} }

func listNode(items ...*source.Node) *source.Node {
	return &source.Node{Kind: source.List, Items: items}
}

func textsNode(texts []string) *source.Node {
	list := listNode()
	for _, text := range texts {
		list.Items = append(list.Items, textNode(text))
	}
	return list
}

// mapNode leaves out the entries that have no value.
func mapNode(entries ...source.Field) *source.Node {
	return &source.Node{Kind: source.Map, Fields: slices.DeleteFunc(entries, func(f source.Field) bool { return f.Value == nil })}
}

func entry(name string, value *source.Node) source.Field {
	return source.Field{Name: name, Value: value}
}

// with sets a key of a map, in its place if it has one.
func with(n *source.Node, name string, value *source.Node) *source.Node {
	changed := mapNode(slices.Clone(entries(n))...)
	if field := changed.Field(name); field != nil {
		field.Value = value
	} else {
		changed.Fields = append(changed.Fields, entry(name, value))
	}
	return changed
}

func without(n *source.Node, names ...string) *source.Node {
	return mapNode(slices.DeleteFunc(slices.Clone(entries(n)), func(f source.Field) bool { return slices.Contains(names, f.Name) })...)
}

func entries(n *source.Node) []source.Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

func items(n *source.Node) []*source.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// firstOf returns the value of the first of the keys that is there and not null.
func firstOf(n *source.Node, names ...string) *source.Node {
	for _, name := range names {
		if value := n.Get(name); !value.Absent() {
			return value
		}
	}
	return nil
}

// textOf returns a scalar's text, or "".
func textOf(n *source.Node) string {
	if n.Absent() {
		return ""
	}
	return n.Text
}

func isTrue(n *source.Node) bool { return n.Is(source.Bool) && n.Text == "true" }

func same(a, b *source.Node) bool { return jsonvalue.Equal(a.Value(), b.Value()) }

// mapSubschemas replaces the schemas directly inside a schema. It goes by
// keyword, so that an argument named "type", or a default that looks like a
// schema, is left alone.
func mapSubschemas(schema *source.Node, change func(*source.Node) *source.Node) *source.Node {
	if !schema.Is(source.Map) {
		return schema
	}
	changed := mapNode(slices.Clone(schema.Fields)...)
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
