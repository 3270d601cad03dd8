package export

import (
	"bytes"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/contract"
	toollist "github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func loadContract(tb testing.TB, text string) *contract.Contract {
	tb.Helper()
	document, _ := yamledit.ParseOne(text)
	c, _, problems := new(contract.Loader).Load(document, nil)
	if problems.HasErrors() {
		tb.Fatal(problems)
	}
	return c
}

func TestExportGivesEachProviderItsShape(t *testing.T) {
	const (
		dialect = `"$schema":"http://json-schema.org/draft-07/schema#",`
		rest    = `"type":"object","properties":{"z":{"maximum":12345678901234567890},"$schema":{"type":"string"}},"additionalProperties":false}`
		schema  = `{` + dialect + rest
		a, b    = `{"name":"a","description":"Does a.",`, `{"name":"b","description":"",`
	)
	tools := []*contract.Contract{
		loadContract(t, `{name: a, version: 1, description: Does a., permission: read, input_schema: `+schema+`, output_schema: {type: object}}`),
		loadContract(t, `{name: b, version: 1, description: "", permission: exec, input_schema: {}, output_schema: {type: array}}`),
	}
	for format, want := range map[string]string{
		"openai": `[{"type":"function","function":` + a + `"parameters":` + schema + `}},` +
			`{"type":"function","function":` + b + `"parameters":{"type":"object","properties":{}}}}]`,
		"openai-responses": `[` + a + `"type":"function","parameters":` + schema + `,"strict":false},` +
			b + `"type":"function","parameters":{"type":"object","properties":{}},"strict":false}]`,
		"anthropic": `[` + a + `"input_schema":` + schema + `},` + b + `"input_schema":{"type":"object"}}]`,
		"gemini":    `[{"functionDeclarations":[` + a + `"parametersJsonSchema":{` + rest + `},` + b + `"parametersJsonSchema":{"type":"object"}}]}]`,
		"mcp": `{"tools":[` + a + `"inputSchema":` + schema + `,"outputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},` +
			b + `"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":false}}]}`,
	} {
		got, err := Tools(format, tools)
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v\nwant %s", format, got, err, want)
		}
		if list, err := toollist.Read("in", "", bytes.NewReader(got)); err != nil || len(list.Tools) != 2 {
			t.Errorf("%s does not import again: %v", format, err)
		}
	}
	if got := tools[0].Input.Node.JSON(); string(got) != schema {
		t.Errorf("the contract's own schema became %s", got)
	}
	if _, err := Tools("bedrock", tools); err == nil {
		t.Error("an unknown format gave no error")
	}
}

func TestAnMCPListHasOnlyWhatClientsAcceptAndTheGatewayHonours(t *testing.T) {
	got, err := Tools("mcp", []*contract.Contract{loadContract(t, `{name: a, version: 1, description: d, permission: read,
  input_schema: {properties: {any: true, none: false, x-mcp-header: {type: string, x-mcp-header: Region}}},
  output_schema: {type: object, properties: {any: true}}}`)})
	const want = `"inputSchema":{"properties":{"any":{},"none":{"not":{}},"x-mcp-header":{"type":"string"}},"type":"object"},` +
		`"outputSchema":{"type":"object","properties":{"any":{}}}`
	if err != nil || !bytes.Contains(got, []byte(want)) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAServersTitleAndHintsComeBackAsTheyWere(t *testing.T) {
	const start = `{"name":"a","description":"d","inputSchema":{"type":"object","properties":{}}`
	for _, tool := range []string{start + `}`, start + `,"title":"A","annotations":{"idempotentHint":true,"readOnlyHint":false},"_meta":{"k":1}}`} {
		dir := t.TempDir()
		list, err := toollist.Read("in", "", bytes.NewBufferString(tool))
		if err == nil {
			_, err = toollist.Import(dir, list, toollist.Options{})
		}
		ws, problems := workspace.Load(dir, nil)
		if err != nil || problems.HasErrors() {
			t.Fatal(err, problems)
		}
		if got, err := Tools("mcp", Catalogue(ws, nil)); err != nil || string(got) != `{"tools":[`+tool+`]}` {
			t.Errorf("got %s, %v", got, err)
		}
	}
}
