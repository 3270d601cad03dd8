// Package export writes contracts as providers' tool lists.
package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Formats are the formats of Tools.
var Formats = []string{"openai", "openai-responses", "anthropic", "gemini", "mcp"}

// Tools writes tools as a provider takes them: the value of a request's tools
// for a model's provider, and a tools/list result for mcp. Keys keep
// the contract's order.
func Tools(format string, tools []*contract.Contract) (jsonvalue.Raw, error) {
	each := func(define func(*contract.Contract) *source.Node) *source.Node {
		list := source.NewList()
		for _, tool := range tools {
			list.Items = append(list.Items, define(tool))
		}
		return list
	}
	switch format {
	case "openai":
		return each(openAITool).JSON(), nil
	case "openai-responses":
		return each(responsesTool).JSON(), nil
	case "anthropic":
		return each(anthropicTool).JSON(), nil
	case "gemini":
		if len(tools) == 0 {
			return source.NewList().JSON(), nil // Gemini refuses a Tool that declares nothing.
		}
		return source.NewList(source.NewMap(source.Entry("functionDeclarations", each(geminiTool)))).JSON(), nil
	case "mcp":
		return source.NewMap(source.Entry("tools", each(mcpDefinition))).JSON(), nil
	}
	return nil, fmt.Errorf("%.40q is not a format of tool lists: use one of %s", format, strings.Join(Formats, ", "))
}

// Catalogue returns the tools to export when no agent is named. For each tool it takes the highest version that a
// policy may permit to someone and that the roles, if any are given, may call. A workspace that has no policy yet
// gives all its tools.
func Catalogue(ws *workspace.Workspace, roles []string) []*contract.Contract {
	var tools []*contract.Contract
	for _, name := range ws.Written().Names() {
		if name == ws.Settings.DefaultContract {
			continue
		}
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
	return source.NewMap(append([]source.Field{source.Entry("name", source.NewText(tool.Name)), source.Entry("description", source.NewText(tool.Description))}, more...)...)
}

// argumentsSchema says outright that arguments are an object, as every provider demands.
func argumentsSchema(tool *contract.Contract) *source.Node {
	return withObjectProperties(tool.Input.Node.With("type", source.NewText("object")))
}

// withObjectProperties rewrites a top-level property whose schema is true or false as the equivalent object. MCP's
// TypeScript client refuses the whole tool list if one such schema is not an object.
func withObjectProperties(object *source.Node) *source.Node {
	for _, property := range object.Get("properties").Entries() {
		if property.Value.Is(source.Bool) {
			spelt := source.NewMap()
			if !property.Value.IsTrue() {
				spelt = source.NewMap(source.Entry("not", source.NewMap()))
			}
			object = object.With("properties", object.Get("properties").With(property.Name, spelt))
		}
	}
	return object
}

func openAIParameters(tool *contract.Contract) source.Field {
	object := argumentsSchema(tool)
	if object.Get("properties") == nil {
		object = object.With("properties", source.NewMap()) // OpenAI refuses an object without them.
	}
	return source.Entry("parameters", object)
}

func openAITool(tool *contract.Contract) *source.Node {
	return source.NewMap(source.Entry("type", source.NewText("function")), source.Entry("function", definition(tool, openAIParameters(tool))))
}

// responsesTool turns strict off. The Responses API would otherwise make every optional argument required.
func responsesTool(tool *contract.Contract) *source.Node {
	return definition(tool, source.Entry("type", source.NewText("function")), openAIParameters(tool),
		source.Entry("strict", &source.Node{Kind: source.Bool, Text: "false"}))
}

func anthropicTool(tool *contract.Contract) *source.Node {
	return definition(tool, source.Entry("input_schema", argumentsSchema(tool)))
}

// geminiTool uses parametersJsonSchema, since parameters takes only a part of
// OpenAPI's schemas, without additionalProperties or $ref.
func geminiTool(tool *contract.Contract) *source.Node {
	return definition(tool, source.Entry("parametersJsonSchema", schema.WithoutKeywords(argumentsSchema(tool), "$schema")))
}

func mcpDefinition(tool *contract.Contract) *source.Node {
	var output *source.Node
	if tool.ShowsOutput() {
		output = withObjectProperties(tool.Output.Node)
	}
	// readOnlyHint follows the contract's permission. It is left out for an imported tool that writes, if its server
	// gave no such hint.
	hints, reads := tool.MCP.Get("annotations"), tool.Permission == contract.Read
	if reads || hints.Get("readOnlyHint") != nil || !tool.Own.Get("x-imported").IsTrue() {
		hints = hints.With("readOnlyHint", source.NewBool(reads))
	}
	// x-mcp-header is for the upstream. Shown to a client, it would copy an argument,
	// masked or not, into a header that proxies log and that the gateway does not check.
	entry := definition(tool, source.Entry("inputSchema", schema.WithoutKeywords(argumentsSchema(tool), "x-mcp-header")), source.Entry("outputSchema", output))
	return source.NewMap(slices.Concat(entry.Fields, tool.MCP.Entries())...).With("annotations", hints)
}
