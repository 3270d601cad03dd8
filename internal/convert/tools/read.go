// Package tools reads other programs' tool lists, and writes their tools as contracts.
package tools

import (
	"fmt"
	"io"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/openapi"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// Formats names what Read reads.
const Formats = "an MCP tools/list result, OpenAI or Anthropic tools (a list, or a request that holds one), " +
	"Gemini function declarations, Docker's MCP catalogue, BFCL, or OpenAPI 3 in JSON or YAML"

// Tool is a tool as its source describes it.
type Tool struct {
	Name        string
	Prefix      string // put before its contract's name, where another server has a tool of that name
	Description string
	// A source may say that a tool only reads, say that it writes, or say neither.
	ReadOnly, Writes bool
	Input            *source.Node
	Output           *source.Node // nil if the source gives none
	IsMCP            bool
	MCP              *source.Node   // its title, hints and the like; nil if it has none
	Route            *openapi.Route // nil unless it is an HTTP operation
}

// Skipped is a tool that the source has and that could not be imported.
type Skipped struct {
	Tool   string `json:"tool"`
	Reason string `json:"reason"`
}

// List is what a source holds.
type List struct {
	Tools    []Tool
	Skipped  []Skipped
	Warnings []string
	// API is a name for the service that an OpenAPI document describes, and URL its first server.
	API, URL string

	byName    map[string]int
	conflicts map[string]bool
}

// Read reads a tool list in any of the Formats. An OpenAPI document may refer to
// other files, unless its path is empty. The headers are those that the upstream's settings give.
func Read(name, path string, r io.Reader, headers ...string) (*List, error) {
	documents, err := source.ReadForeign(name, r)
	if err != nil {
		return nil, err
	}
	list := &List{byName: map[string]int{}, conflicts: map[string]bool{}}
	for _, document := range documents {
		if document.Get("openapi") != nil || document.Get("swagger") != nil {
			err = list.addOpenAPI(document, path, headers)
		} else {
			list.find(document, false)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(list.Tools)+len(list.Skipped) == 0 {
		return nil, fmt.Errorf("found no tools in %s: dogwood imports %s", name, Formats)
	}
	if len(list.conflicts) > 0 {
		list.Warnings = append(list.Warnings, "kept the first of several different definitions of "+wording.Some(jsonvalue.Keys(list.conflicts)))
	}
	return list, nil
}

// Listed reads the tools that a running MCP server listed.
func Listed(server string, tools []jsonvalue.Raw) (*List, error) {
	if len(tools) == 0 {
		return nil, fmt.Errorf("%s lists no tools", server)
	}
	texts := make([]string, len(tools))
	for i, tool := range tools {
		texts[i] = string(tool)
	}
	return Read(server, "", strings.NewReader(`{"tools": [`+strings.Join(texts, ",\n")+"]}"))
}

var (
	inputKeys    = []string{"inputSchema", "input_schema", "parametersJsonSchema", "parameters"}
	toolListKeys = []string{"tools", "functions", "function", "functionDeclarations", "function_declarations"}
)

// find looks for tools in lists and in the objects that wrap them. listed says that n is inside a list of tools,
// where a name is enough to make an object a tool. Elsewhere a name is not enough, since any object might have one.
func (l *List) find(n *source.Node, listed bool) {
	if isCatalogue(n, listed) {
		n, listed = fromCatalogue(n), true
	}
	for _, item := range n.Elements() {
		l.find(item, listed)
	}
	if !n.Is(source.Map) {
		return
	}
	definition, kind := n, n.Get("type").Scalar()
	if n.Get("function").Is(source.Map) {
		definition, listed = n.Get("function"), true
	}
	name, input := definition.Get("name").Scalar(), definition.First(inputKeys...)
	isList := definition.First(toolListKeys...).Is(source.List)
	switch {
	case name != "" && (input.Is(source.Map) || !isList && (kind == "function" || listed && kind == "")):
		l.addDefinition(name, definition, input)
	case isList:
		for _, key := range toolListKeys {
			l.find(n.Get(key), true)
		}
	case listed && kind != "" && kind != "function":
		l.Warnings = append(l.Warnings, fmt.Sprintf("left out a tool of type %.60q, which has no schema", kind))
	case listed || input.Is(source.Map):
		l.Skipped = append(l.Skipped, Skipped{Tool: fmt.Sprintf("the tool on line %d", n.Pos.Line), Reason: "it has no name"})
	default:
		l.find(n.First("result", "body", "request"), false)
	}
}

func (l *List) addDefinition(name string, definition, input *source.Node) {
	if input == nil {
		input = source.NewMap(source.Entry("type", source.NewText("object")), source.Entry("properties", source.NewMap()))
	}
	// A schema that declares nothing accepts any arguments. That must be spelt out, because Dogwood refuses
	// undeclared ones.
	if len(input.Without("type", "title", "description", "$schema").Fields) == 0 {
		input = input.With("additionalProperties", source.NewBool(true))
	}
	var extras *source.Node
	isMCP := definition.Get("inputSchema") != nil
	for _, key := range contract.MCPKeys {
		if value := definition.First(key); isMCP && value != nil {
			extras = extras.With(key, value)
		}
	}
	hint := definition.Get("annotations").Get("readOnlyHint")
	l.add(Tool{
		Name:        name,
		IsMCP:       isMCP,
		MCP:         extras,
		Description: definition.Get("description").Scalar(),
		ReadOnly:    hint.IsTrue(),
		Writes:      hint.Is(source.Bool) && !hint.IsTrue(),
		Input:       standardTypes(input),
		Output:      standardTypes(definition.First("outputSchema", "output_schema", "responseJsonSchema")),
	})
}

func (l *List) add(tool Tool) {
	at, seen := l.byName[tool.Name]
	if !seen {
		l.byName[tool.Name] = len(l.Tools)
		l.Tools = append(l.Tools, tool)
		return
	}
	first := &l.Tools[at]
	if first.Description != tool.Description || first.ReadOnly != tool.ReadOnly || !first.Input.Equal(tool.Input) || !first.Output.Equal(tool.Output) {
		l.conflicts[tool.Name] = true
	}
	first.ReadOnly = first.ReadOnly && tool.ReadOnly
}

func (l *List) addOpenAPI(document *source.Node, path string, headers []string) error {
	api, err := openapi.Read(document, path, headers)
	if err != nil {
		return err
	}
	l.API, l.URL, l.Warnings = api.Name, api.URL, append(l.Warnings, api.Warnings...)
	for _, o := range api.Operations {
		if o.Err != nil {
			l.Skipped = append(l.Skipped, Skipped{Tool: o.Name, Reason: o.Err.Error()})
			continue
		}
		if o.Output != nil && !compiles(o.Output) {
			o.Output = nil
		}
		l.add(Tool{Name: o.Name, Description: o.Description, ReadOnly: o.Route.OnlyReads(), Input: o.Input, Output: o.Output, Route: &o.Route})
	}
	return nil
}

// typeNames maps the Python and Java names that BFCL uses, and Gemini's
// capitals, to JSON Schema's. The empty name is any type.
var typeNames = map[string]string{
	"object": "object", "dict": "object", "hashmap": "object",
	"array": "array", "tuple": "array", "list": "array", "arraylist": "array",
	"number": "number", "float": "number", "double": "number",
	"integer": "integer", "int": "integer", "long": "integer",
	"string": "string", "str": "string", "char": "string",
	"boolean": "boolean", "bool": "boolean",
	"any": "", "": "",
}

// standardTypes respells the types in a schema. A valid schema stays as it is.
func standardTypes(n *source.Node) *source.Node {
	n = schema.MapSubschemas(n, standardTypes)
	written := n.Get("type")
	if !written.Is(source.String) {
		return n
	}
	switch standard, known := typeNames[strings.ToLower(written.Text)]; {
	case !known || standard == written.Text && standard != "":
		return n
	case standard == "":
		return n.Without("type")
	default:
		return n.With("type", source.NewText(standard))
	}
}
