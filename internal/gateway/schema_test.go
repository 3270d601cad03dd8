package gateway

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// drawValue returns a value, and a schema that admits little else.
func drawValue(t *rapid.T, kind, depth int) (any, jsonvalue.Object) {
	inner := func() (any, jsonvalue.Object) {
		return drawValue(t, rapid.IntRange(0, max(1, 3-depth/2*2)).Draw(t, "kind"), depth+1)
	}
	switch kind {
	case 0:
		number := rapid.SampledFrom([]jsonvalue.Number{"7", "4111111111111111"}).Draw(t, "number")
		return number, jsonvalue.Object{"type": "integer", "const": number}
	case 1:
		text := rapid.SampledFrom([]string{"a", "card 4111111111111111", strings.Repeat("long ", 80)}).Draw(t, "text")
		return text, jsonvalue.Object{"type": []any{"string", "null"}, "enum": []any{text}}
	case 2:
		item, schema := inner()
		return []any{item, item, item}, jsonvalue.Object{"type": "array", "items": schema, "minItems": jsonvalue.Number("3")}
	}
	object, properties, required := jsonvalue.Object{}, jsonvalue.Object{}, []any{}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "pin"}), 1, 3, rapid.ID).Draw(t, "names") {
		object[name], properties[name] = inner()
		required = append(required, name)
	}
	return object, jsonvalue.Object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func TestAResultFitsTheShownSchemaAfterMasksAndTruncation(t *testing.T) {
	testenv.Seed(t, 200)
	read := func(text []byte) any {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	rapid.Check(t, func(t *rapid.T) {
		value, schema := drawValue(t, 3, 0)
		filter := output.New(output.Config{
			Fields: []output.Field{{Path: []string{"pin"}}}, Redact: output.DefaultRedact,
			MaxRows: rapid.IntRange(0, 2).Draw(t, "rows"), MaxTokens: rapid.SampledFrom([]int{0, 3, 40}).Draw(t, "tokens"),
		})
		document, err := output.Parse(jsonvalue.Encode(value), nil)
		if err != nil {
			t.Fatal(err)
		}
		shown, _ := filter.Mask(document, output.Secrets{}).Truncate()
		result := shown.JSON
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("mem:shown", read(jsonvalue.Encode(shownSchema(schema)))); err != nil {
			t.Fatal(err)
		}
		if err := compiler.MustCompile("mem:shown").Validate(read(result)); err != nil {
			t.Fatalf("%s: %v", result, err)
		}
	})
}

func TestTheShownSchemaKeepsNamesTypesAndDescriptions(t *testing.T) {
	schema, _ := jsonvalue.Parse([]byte(`{"type":"object","required":["n"],"properties":{
		"n":{"type":"integer","minimum":1,"description":"How many."},"ref":{"$ref":"#/$defs/x"},
		"pair":{"type":"array","prefixItems":[{"type":"integer"}],"items":{"type":"boolean"}}}}`))
	const want = `{"properties":{"n":{"description":"How many.","type":["integer","string"]},"pair":{"type":["array","string"]},"ref":{}},"type":"object"}`
	if got := string(jsonvalue.Encode(shownSchema(schema))); got != want {
		t.Errorf("got %s", got)
	}
}
