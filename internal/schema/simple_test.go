package schema

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// keywords are plain ones and others. Each @ stands for a schema.
var keywords = [][]string{
	{`"type":"string"`, `"type":"integer"`, `"type":"number"`, `"type":"object"`, `"type":"array"`, `"type":["boolean","null"]`},
	{`"enum":["a","é",1,{}]`}, {`"format":"date"`}, {`"pattern":"^a"`}, {`"minLength":2`}, {`"maxLength":1`},
	{`"minimum":1`, `"minimum":1.5`, `"minimum":1e30`}, {`"maximum":1`, `"maximum":0.5`, `"maximum":-1e30`},
	{`"required":["a"]`}, {`"properties":{"a":@}`, `"properties":{"a":false,"b":@}`}, {`"additionalProperties":false`, `"additionalProperties":@`},
	{`"items":@`, `"items":false`}, {`"minItems":1`}, {`"maxItems":1`}, {`"anyOf":[@,@]`},
	{`"not":@`, `"const":null`, `"uniqueItems":true`, `"exclusiveMinimum":1`, `"maxProperties":0`, `"prefixItems":[@]`, `"oneOf":[@,@]`},
}

func drawSchema(t *rapid.T, depth int) string {
	var parts []string
	for _, at := range rapid.SliceOfNDistinct(rapid.IntRange(0, len(keywords)-1), 0, depth, rapid.ID).Draw(t, "keywords") {
		part := rapid.SampledFrom(keywords[at]).Draw(t, "keyword")
		for strings.Contains(part, "@") {
			part = strings.Replace(part, "@", drawSchema(t, depth-1), 1)
		}
		parts = append(parts, part)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func TestThePlainCheckPassesNothingThatTheLibraryRefuses(t *testing.T) {
	testenv.Seed(t, 1000)
	scalars := strings.Fields(`null true "" "a" "é" "ab" "2026-01-31" 0 1 2 1.0 1.2 -9223372036854775808 9223372036854775807 [] {}`)
	var values []any
	for _, form := range []string{`@`, `[@]`, `[@,@]`, `{"a":@}`, `{"b":@}`, `{"a":[@],"c":1}`} {
		for _, scalar := range scalars {
			value, _ := jsonvalue.ParseText(strings.ReplaceAll(form, "@", scalar))
			values = append(values, value)
		}
	}
	passed := 0
	rapid.Check(t, func(t *rapid.T) {
		text := drawSchema(t, 3)
		document, _ := jsonvalue.ParseText(text)
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		if err := compiler.AddResource(workspaceURL, document); err != nil {
			t.Fatal(err)
		}
		schema := compiler.MustCompile(workspaceURL)
		simple := simpleSchemaOf(schema)
		for _, value := range values {
			if !simple.passes(value) {
				continue
			}
			if passed++; schema.Validate(value) != nil {
				t.Fatalf("%s passes %s", text, jsonvalue.Encode(value))
			}
		}
	})
	if passed < 10_000 {
		t.Errorf("only %d values passed the plain check", passed)
	}
}
