package tools

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// isCatalogue reports whether a list is a server's tools as Docker's MCP catalogue
// has them: with a list of arguments in place of a schema, or with neither.
func isCatalogue(list *source.Node, listed bool) bool {
	all := list.Elements()
	if slices.ContainsFunc(all, hasArguments) {
		return !slices.ContainsFunc(all, func(tool *source.Node) bool { return tool.First(inputKeys...) != nil })
	}
	// Many other objects have a name and a description, so entries without arguments count as tools only if they have
	// no other keys.
	return len(all) > 0 && !listed && !slices.ContainsFunc(all, func(tool *source.Node) bool {
		return tool.Get("name") == nil || tool.Get("description") == nil || len(tool.Without(contract.MCPKeys...).Fields) > 2
	})
}

func hasArguments(tool *source.Node) bool { return tool.Get("arguments").Is(source.List) }

// fromCatalogue returns the tools as an MCP server would list them.
func fromCatalogue(list *source.Node) *source.Node {
	tools, describesArguments := source.NewList(), slices.ContainsFunc(list.Items, hasArguments)
	for _, tool := range list.Items {
		input, properties := source.NewMap(source.Entry("type", source.NewText("object"))), source.NewMap()
		var required []string
		for _, argument := range tool.Get("arguments").Elements() {
			name := argument.Get("name").Scalar()
			property := argument.Without("name", "desc", "optional", "required").With("description", argument.First("desc", "description"))
			if property.Get("type").Scalar() == "array" && property.Get("items") == nil {
				property = property.With("items", source.NewMap()) // OpenAI refuses an array without them.
			}
			if properties = properties.With(name, property); !argument.Get("optional").IsTrue() && argument.Get("required").Scalar() != "false" {
				required = append(required, name)
			}
		}
		if describesArguments {
			input = input.With("properties", properties)
		}
		if len(required) > 0 {
			input = input.With("required", source.NewTexts(slices.Compact(required)))
		}
		tools.Items = append(tools.Items, tool.With("inputSchema", input))
	}
	return tools
}
