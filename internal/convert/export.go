package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// ExportFormats are the formats of Export.
var ExportFormats = []string{"openai", "anthropic", "gemini", "mcp"}

// Export writes tools as a provider takes them: the value of a request's tools
// for openai, anthropic and gemini, and a tools/list result for mcp. Keys keep
// the contract's order.
func Export(format string, tools []*contract.Contract) (jsonvalue.Raw, error) {
	each := func(define func(*contract.Contract) *source.Node) *source.Node {
		list := listNode()
		for _, tool := range tools {
			list.Items = append(list.Items, define(tool))
		}
		return list
	}
	switch format {
	case "openai":
		return each(openAITool).JSON(), nil
	case "anthropic":
		return each(anthropicTool).JSON(), nil
	case "gemini":
		if len(tools) == 0 {
			return listNode().JSON(), nil // Gemini refuses a Tool that declares nothing.
		}
		return listNode(mapNode(entry("functionDeclarations", each(geminiTool)))).JSON(), nil
	case "mcp":
		return mapNode(entry("tools", each(mcpDefinition))).JSON(), nil
	}
	return nil, fmt.Errorf("%.40q is not a format of tool lists: use one of %s", format, strings.Join(ExportFormats, ", "))
}

// Catalogue returns the tools for no agent in particular: the highest version of
// each that someone may be permitted, and that the roles allow, if there are any.
// A workspace that has no policy yet gives all its tools.
func Catalogue(ws *workspace.Workspace, roles []string) []*contract.Contract {
	var tools []*contract.Contract
	for _, name := range ws.Names() {
		for _, tool := range slices.Backward(ws.Versions(name)) {
			if (len(roles) == 0 || tool.Allows(roles)) && (len(ws.Policies.Policies) == 0 || tool.Policy.MayPermitAnyone()) {
				tools = append(tools, tool.Contract)
				break
			}
		}
	}
	return tools
}

func definition(tool *contract.Contract, more ...source.Field) *source.Node {
	return mapNode(append([]source.Field{entry("name", textNode(tool.Name)), entry("description", textNode(tool.Description))}, more...)...)
}

// argumentsSchema says outright that arguments are an object, as every provider demands.
func argumentsSchema(tool *contract.Contract) *source.Node {
	return withObjectProperties(with(tool.Input.Node, "type", textNode("object")))
}

// withObjectProperties spells out a top-level property that is true or false. MCP's
// TypeScript client refuses the whole list for one that is not an object.
func withObjectProperties(schema *source.Node) *source.Node {
	for _, property := range entries(schema.Get("properties")) {
		if property.Value.Is(source.Bool) {
			spelt := mapNode()
			if !isTrue(property.Value) {
				spelt = mapNode(entry("not", mapNode()))
			}
			schema = with(schema, "properties", with(schema.Get("properties"), property.Name, spelt))
		}
	}
	return schema
}

func openAITool(tool *contract.Contract) *source.Node {
	schema := argumentsSchema(tool)
	if schema.Get("properties") == nil {
		schema = with(schema, "properties", mapNode()) // OpenAI refuses an object without them.
	}
	return mapNode(entry("type", textNode("function")), entry("function", definition(tool, entry("parameters", schema))))
}

func anthropicTool(tool *contract.Contract) *source.Node {
	return definition(tool, entry("input_schema", argumentsSchema(tool)))
}

// geminiTool uses parametersJsonSchema, since parameters takes only a part of
// OpenAPI's schemas, without additionalProperties or $ref.
func geminiTool(tool *contract.Contract) *source.Node {
	return definition(tool, entry("parametersJsonSchema", withoutKeyword(argumentsSchema(tool), "$schema")))
}

func withoutKeyword(schema *source.Node, keyword string) *source.Node {
	if !schema.Is(source.Map) {
		return schema
	}
	return mapSubschemas(without(schema, keyword), func(inner *source.Node) *source.Node { return withoutKeyword(inner, keyword) })
}

func mcpDefinition(tool *contract.Contract) *source.Node {
	var output *source.Node
	// Most revisions of MCP allow only an object as structured content.
	if tool.Output != nil && textOf(tool.Output.Node.Get("type")) == "object" {
		output = withObjectProperties(tool.Output.Node)
	}
	readOnly := &source.Node{Kind: source.Bool, Text: fmt.Sprint(tool.Permission == contract.Read)}
	// x-mcp-header is for the upstream. Shown to a client, it would copy an argument,
	// masked or not, into a header that proxies log and that the gateway does not check.
	return definition(tool, entry("inputSchema", withoutKeyword(argumentsSchema(tool), "x-mcp-header")), entry("outputSchema", output),
		entry("annotations", mapNode(entry("readOnlyHint", readOnly))))
}
