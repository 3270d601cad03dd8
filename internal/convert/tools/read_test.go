package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func readTools(tb testing.TB, text string) *List {
	tb.Helper()
	list, err := Read("in", "", strings.NewReader(text))
	if err != nil {
		tb.Fatal(err)
	}
	return list
}

const (
	schemaA = `{"type":"object","properties":{"z":{"type":"number"},"type":{"default":{"type":"dict"}}}}`
	mcpTool = `{"name":"a","description":"Does a.","inputSchema":` + schemaA + `}`
	chatDef = `{"name":"a","description":"Does a.","parameters":` + schemaA + `}`
)

var toolCases = map[string]string{
	"MCP result":          `{"tools":[` + mcpTool + `],"nextCursor":null}`,
	"MCP envelope":        `{"jsonrpc":"2.0","id":1,"result":{"serverInfo":{"name":"s"}}}` + "\n" + `{"jsonrpc":"2.0","id":2,"result":{"tools":[` + mcpTool + `]}}`,
	"a named server":      `{"name":"server","tools":[` + mcpTool + `]}`,
	"bare list":           "\uFEFF[\r\n" + mcpTool + "\r\n]\r\n",
	"one tool":            mcpTool,
	"OpenAI chat":         `[{"type":"function","function":` + chatDef + `}]`,
	"OpenAI Responses":    `{"model":"m","input":[],"tools":[{"type":"web_search"},{"type":"function",` + chatDef[1:] + `]}`,
	"OpenAI functions":    `{"messages":[],"functions":[` + chatDef + `]}`,
	"OpenAI batch, twice": strings.Repeat(`{"custom_id":"1","body":{"tools":[{"type":"function","function":`+chatDef+"}]}}\n", 2),
	"Anthropic":           `{"tools":[{"type":"bash_20250124","name":"bash"},` + strings.Replace(mcpTool, "inputSchema", "input_schema", 1) + `]}`,
	"Gemini":              `{"tools":[{"functionDeclarations":[` + strings.Replace(chatDef, "object", "OBJECT", 1) + `]}]}`,
	"BFCL": `{"id":"1","function":[{"name":"a","description":"Does a.","parameters":` +
		`{"type":"dict","properties":{"z":{"type":"float"},"type":{"type":"any","default":{"type":"dict"}}}}}]}`,
	"YAML": "tools:\n  - name: a\n    description: Does a.\n    input_schema: " + schemaA,
}

func TestEachToolFormatGivesTheSameTool(t *testing.T) {
	for name, text := range toolCases {
		list := readTools(t, text)
		if len(list.Tools) != 1 || len(list.Skipped) > 0 {
			t.Fatalf("%s: got %+v", name, list)
		}
		if tool := list.Tools[0]; tool.Name != "a" || tool.Description != "Does a." || tool.ReadOnly || string(tool.Input.JSON()) != schemaA {
			t.Errorf("%s: got %+v with %s", name, tool, tool.Input.JSON())
		}
	}
}

func TestOnlyAClearHintMakesAToolReadOnly(t *testing.T) {
	for annotations, want := range map[string]bool{`{"readOnlyHint":true}`: true, `{"readOnlyHint":"true"}`: false, `{"destructiveHint":false}`: false, `null`: false} {
		if got := readTools(t, `{"tools":[{"name":"a","annotations":`+annotations+`}]}`).Tools[0].ReadOnly; got != want {
			t.Errorf("%s: read-only is %v", annotations, got)
		}
	}
	list := readTools(t, `{"tools":[{"name":"a","annotations":{"readOnlyHint":true}},{"name":"a"}]}`)
	if list.Tools[0].ReadOnly || len(list.Warnings) != 1 {
		t.Errorf("two definitions that disagree gave %+v", list)
	}
}

func TestAFileWithoutToolsIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "found no tools in in: dogwood imports an MCP",
		`{"tools":[]}`:              "found no tools",
		`[{"name":"Ada","age":36}]`: "found no tools",
		"name,description\na,b\n":   "found no tools",
		"{\n\"tools\": [,]}":        "in:2:11",
		`swagger: "2.0"`:            "OpenAPI 2.0",
	} {
		if _, err := Read("in", "", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

const shopAPI = `
openapi: 3.0.3
info: {title: Pet Shop}
servers: [{url: "https://{region}.example.com/v1", variables: {region: {default: eu}}}]
paths:
  /pets/{id}:
    parameters:
      - {name: id, in: path, schema: {type: string}}
      - {name: X-Key, in: header, schema: {type: string}}
    get:
      summary: Get a pet
      description: By its id.
      parameters:
        - {name: id, in: path, description: The id., schema: {type: integer, minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false}}
        - $ref: "#/components/parameters/size"
      responses:
        200: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
    put:
      operationId: pets/replace
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
      responses:
        200: {content: {application/json: {schema: {type: object}}}}
        204: {description: No change.}
    delete:
      operationId: remove
      parameters: [{name: force, in: query, schema: {type: boolean}}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {why: {type: string}}}}}}
  /pets:
    post:
      operationId: add
      parameters: [{$ref: "#/components/parameters/size"}]
      requestBody: {content: {"application/json; charset=utf-8": {schema: {$ref: "#/components/schemas/Pet"}}}}
    put: {operationId: upload, requestBody: {content: {multipart/form-data: {}}}}
    patch: {operationId: far, requestBody: {$ref: "other.yaml#/x"}}
    options: {operationId: loop, parameters: [{name: q, in: query, schema: {$ref: "#/components/schemas/Loop"}}]}
components:
  parameters:
    size: {name: size, in: query, schema: {type: string, enum: [s, l], nullable: true, example: s}}
  schemas:
    Loop: {$ref: "#/components/schemas/Loop"}
    Tag: {type: string}
    Tree: {type: array, items: {$ref: "#/components/schemas/Tree"}}
    Pet:
      type: object
      required: [id, pin]
      properties:
        id: {type: integer, readOnly: true}
        pin: {type: string, writeOnly: true}
        nullable: {$ref: "#/components/schemas/Tree"}
        tag: {nullable: true, allOf: [{$ref: "#/components/schemas/Tag"}]}
`

func TestOpenAPIOperationsBecomeTools(t *testing.T) {
	const (
		size   = `size: {type: [string, "null"], enum: [s, l, null], examples: [s]}`
		shared = `nullable: {$ref: "#/$defs/Tree"}, tag: {anyOf: [{allOf: [{type: string}]}, {type: "null"}]}`
		defs   = `$defs: {Tree: {type: array, items: {$ref: "#/$defs/Tree"}}}`
		pin    = `pin: {type: string, writeOnly: true}`
	)
	wants := []struct{ head, input, output string }{
		{`get_pets_by_id "Get a pet\n\nBy its id." true {GET /pets/{id} []   [] [] false}`,
			`{type: object, properties: {id: {type: integer, exclusiveMinimum: 0, maximum: 9, description: The id.}, ` + size + `}, required: [id]}`,
			`{type: object, required: [id], properties: {id: {type: integer, readOnly: true}, ` + shared + `}, ` + defs + `}`},
		{`pets_replace "" false {PUT /pets/{id} [] body  [] [] false}`,
			`{type: object, properties: {id: {type: string}, body: {type: object, required: [pin], properties: {` + pin + `, ` + shared + `}}}, required: [id, body], ` + defs + `}`, ""},
		{`remove "" false {DELETE /pets/{id} [force] body  [] [] false}`,
			`{type: object, properties: {id: {type: string}, force: {type: boolean}, body: {type: object, properties: {why: {type: string}}}}, required: [id]}`, ""},
		{`add "" false {POST /pets [size]   [] [] false}`, `{type: object, properties: {` + size + `, ` + pin + `, ` + shared + `}, required: [pin], ` + defs + `}`, ""},
	}
	list := readTools(t, shopAPI)
	if len(list.Tools) != len(wants) || list.API != "pet_shop" || list.URL != "https://eu.example.com/v1" || !strings.HasSuffix(list.Warnings[0], ": X-Key") {
		t.Fatalf("got %+v", list)
	}
	for i, want := range wants {
		tool := list.Tools[i]
		if got := fmt.Sprintf("%s %q %v %v", tool.Name, tool.Description, tool.ReadOnly, *tool.Route); got != want.head {
			t.Errorf("got %s, want %s", got, want.head)
		}
		if !tool.Input.Equal(parse(t, want.input)) {
			t.Errorf("%s: the input is %s", tool.Name, tool.Input.JSON())
		}
		if output, _ := yamledit.ParseOne(want.output); !tool.Output.Equal(output) {
			t.Errorf("%s: the output is %s", tool.Name, tool.Output.JSON())
		}
	}
	for i, want := range []string{"upload: its body is multipart/form-data", `far: it refers to "other.yaml#/x", but this document has no folder`, `loop: "#/components/schemas/Loop" refers to itself`} {
		if got := list.Skipped[i].Tool + ": " + list.Skipped[i].Reason; !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzReadTools(f *testing.F) {
	f.Add(shopAPI)
	f.Add(`{"tools": [{"name": "“a”", "description": "-b", "inputSchema": {"enum": ["‘c’", null], "\u00a0d": {"e": null}}}]}`)
	for _, text := range toolCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := Read("in", "", strings.NewReader(text))
		if err != nil {
			return
		}
		for _, tool := range list.Tools {
			want := source.NewMap(source.Entry("name", source.NewText(tool.Name)), source.Entry("description", source.NewText(tool.Description)), source.Entry("input_schema", tool.Input))
			written := yamledit.Document(want)
			got, problems := source.Parse(&source.File{Text: written})
			if !strings.Contains(problems.Error(), "limit") && (len(got) != 1 || !got[0].Equal(want)) {
				t.Errorf("%s does not read back from\n%s%v", want.JSON(), written, problems)
			}
		}
	})
}
