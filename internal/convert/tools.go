package convert

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// ToolFormats names what ReadTools reads.
const ToolFormats = "an MCP tools/list result, OpenAI or Anthropic tools (a list, or a request that holds one), " +
	"Gemini function declarations, BFCL, or OpenAPI 3 in JSON or YAML"

// Tool is a tool as its source describes it.
type Tool struct {
	Name        string
	Description string
	// A source may say that a tool only reads, say that it writes, or say neither.
	ReadOnly, Writes bool
	Input            *source.Node
	Output           *source.Node // nil if the source gives none
	Route            *Route       // nil unless it is an HTTP operation
}

// Route says how a call becomes an HTTP request.
type Route struct {
	Method, Path string
	Query        []string // arguments that go in the query although there is a body
	Body         string   // the argument that is the whole body
	Encoding     string   // of the body, as in contract.Upstream
	QueryStyles  []source.Field
}

// Skipped is a tool that the source has and that could not be imported.
type Skipped struct {
	Tool   string `json:"tool"`
	Reason string `json:"reason"`
}

// ToolList is what a source holds.
type ToolList struct {
	Tools    []Tool
	Skipped  []Skipped
	Warnings []string
	// API is a name for the service that an OpenAPI document describes, and URL its first server.
	API, URL string

	byName    map[string]int
	conflicts map[string]bool
}

// ReadTools reads a tool list in any of the ToolFormats. It opens no file.
func ReadTools(name string, r io.Reader) (*ToolList, error) { return readToolList(name, "", r) }

// ReadToolsFile is ReadTools for the file at path, from where an OpenAPI document may refer to others.
func ReadToolsFile(path string, r io.Reader) (*ToolList, error) { return readToolList(path, path, r) }

func readDocuments(name string, r io.Reader) ([]*source.Node, error) {
	data, err := io.ReadAll(source.Decode(r))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	file, problems := source.NewFile(name, data)
	if file == nil {
		return nil, problems
	}
	parse := source.ParseYAML
	start, extension := jsonvalue.Raw(file.Text).Kind(), strings.ToLower(filepath.Ext(name))
	if extension == ".json" || (start == '{' || start == '[') && extension != ".yaml" && extension != ".yml" {
		parse = source.ParseJSON
	}
	documents, problems := parse(file)
	if len(problems) > 0 {
		return nil, problems
	}
	return documents, nil
}

func readToolList(name, path string, r io.Reader) (*ToolList, error) {
	documents, err := readDocuments(name, r)
	if err != nil {
		return nil, err
	}
	list := &ToolList{}
	for _, document := range documents {
		if document.Get("openapi") != nil || document.Get("swagger") != nil {
			err = list.addOpenAPI(document, newSpecFiles(path, document))
		} else {
			list.find(document, false)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(list.Tools)+len(list.Skipped) == 0 {
		return nil, fmt.Errorf("found no tools in %s: dogwood imports %s", name, ToolFormats)
	}
	if len(list.conflicts) > 0 {
		list.Warnings = append(list.Warnings, "kept the first of several different definitions of "+wording.Some(jsonvalue.Keys(list.conflicts)))
	}
	return list, nil
}

// ListedTools reads the tools that a running MCP server listed.
func ListedTools(server string, tools []jsonvalue.Raw) (*ToolList, error) {
	if len(tools) == 0 {
		return nil, fmt.Errorf("%s lists no tools", server)
	}
	texts := make([]string, len(tools))
	for i, tool := range tools {
		texts[i] = string(tool)
	}
	return ReadTools(server, strings.NewReader(`{"tools": [`+strings.Join(texts, ",\n")+"]}"))
}

var (
	inputKeys    = []string{"inputSchema", "input_schema", "parametersJsonSchema", "parameters"}
	toolListKeys = []string{"tools", "functions", "function", "functionDeclarations", "function_declarations"}
)

// find looks for tools in lists and envelopes. Within a list of tools a name is
// enough to make one; elsewhere any object might have a name.
func (l *ToolList) find(n *source.Node, listed bool) {
	for _, item := range items(n) {
		l.find(item, listed)
	}
	if !n.Is(source.Map) {
		return
	}
	definition, kind := n, textOf(n.Get("type"))
	if n.Get("function").Is(source.Map) {
		definition, listed = n.Get("function"), true
	}
	name, input := textOf(definition.Get("name")), firstOf(definition, inputKeys...)
	isList := firstOf(definition, toolListKeys...).Is(source.List)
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
		l.find(firstOf(n, "result", "body", "request"), false)
	}
}

func (l *ToolList) addDefinition(name string, definition, input *source.Node) {
	if input == nil {
		input = mapNode(entry("type", textNode("object")), entry("properties", mapNode()))
	}
	hint := definition.Get("annotations").Get("readOnlyHint")
	l.add(Tool{
		Name:        name,
		Description: textOf(definition.Get("description")),
		ReadOnly:    isTrue(hint),
		Writes:      hint.Is(source.Bool) && !isTrue(hint),
		Input:       standardTypes(input),
		Output:      standardTypes(firstOf(definition, "outputSchema", "output_schema", "responseJsonSchema")),
	})
}

func (l *ToolList) add(tool Tool) {
	if l.byName == nil {
		l.byName, l.conflicts = map[string]int{}, map[string]bool{}
	}
	at, seen := l.byName[tool.Name]
	if !seen {
		l.byName[tool.Name] = len(l.Tools)
		l.Tools = append(l.Tools, tool)
		return
	}
	first := &l.Tools[at]
	if first.Description != tool.Description || first.ReadOnly != tool.ReadOnly || !same(first.Input, tool.Input) || !same(first.Output, tool.Output) {
		l.conflicts[tool.Name] = true
	}
	first.ReadOnly = first.ReadOnly && tool.ReadOnly
}
