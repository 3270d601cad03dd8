package tools

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// refreshed is a contract with the source's description and schemas. Where the
// source has none to give, the user's stays.
func refreshed(old *source.Node, tool Tool) *source.Node {
	want := old
	if text := strings.TrimSpace(tool.Description); text != "" && text != strings.TrimSpace(old.Get("description").Scalar()) {
		want = want.With("description", source.NewText(tool.Description))
	}
	set := func(key, alias string, schema *source.Node) {
		if old.Get(alias) != nil {
			key = alias
		}
		if schema != nil {
			want = want.With(key, withOwnKeys(schema, old.Get(key)))
		}
	}
	set("input_schema", "inputSchema", tool.Input)
	set("output_schema", "outputSchema", tool.Output)
	return want
}

// withOwnKeys carries the x- keys of a schema and its arguments over to its successor.
func withOwnKeys(schema, old *source.Node) *source.Node {
	if !schema.Is(source.Map) || !old.Is(source.Map) {
		return schema
	}
	for _, keyword := range old.Fields {
		switch own := schema.Get(keyword.Name); {
		case own == nil && strings.HasPrefix(keyword.Name, "x-"):
			schema = schema.With(keyword.Name, keyword.Value)
		case own != nil && keyword.Name == "items":
			schema = schema.With(keyword.Name, withOwnKeys(own, keyword.Value))
		case own.Is(source.Map) && keyword.Name == "properties":
			properties := source.NewMap(slices.Clone(own.Fields)...)
			for i, property := range properties.Fields {
				properties.Fields[i].Value = withOwnKeys(property.Value, keyword.Value.Get(property.Name))
			}
			schema = schema.With(keyword.Name, properties)
		}
	}
	return schema
}

// nextVersion numbers the successor of a published contract. Agents pinned to a
// major version move to it unasked, so it keeps the major only when it is plain
// that every old call is still valid: new wording, or new optional arguments.
func nextVersion(v contract.Version, old, now *source.Node) contract.Version {
	schemas := func(n *source.Node) (input, output *source.Node) {
		words := []string{"description", "title", "examples", "example", "$comment"}
		return schema.WithoutKeywords(n.First("input_schema", "inputSchema"), words...), schema.WithoutKeywords(n.First("output_schema", "outputSchema"), words...)
	}
	oldInput, oldOutput := schemas(old)
	input, output := schemas(now)
	if oldOutput.Equal(output) && oldInput.Equal(input) {
		return contract.Version{Major: v.Major, Minor: v.Minor, Patch: v.Patch + 1}
	}
	kept := !slices.ContainsFunc(oldInput.Get("properties").Entries(), func(argument source.Field) bool {
		return !argument.Value.Equal(input.Get("properties").Get(argument.Name))
	})
	open := oldInput.Get("patternProperties") != nil || oldInput.Get("additionalProperties") != nil && oldInput.Get("additionalProperties").Scalar() != "false"
	if kept && !open && oldOutput.Equal(output) && oldInput.Without("properties").Equal(input.Without("properties")) {
		return contract.Version{Major: v.Major, Minor: v.Minor + 1}
	}
	return contract.Version{Major: v.Major + 1}
}
