package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func read(t *testing.T, text string) *schema.Schema {
	t.Helper()
	documents, problems := source.Parse(&source.File{Name: "s.yaml", Text: text})
	r := &source.Reader{Problems: problems}
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	s := new(schema.Loader).Read(r, documents[0])
	if s == nil {
		t.Fatal(r.Problems)
	}
	return s
}

const draft7 = "$schema: 'http://json-schema.org/draft-07/schema#', "

func TestAShapeHoldsOnlyWhatIsCertain(t *testing.T) {
	for text, want := range map[string]string{
		"{type: [string, 'null']}":                                       "string null=true tuple=false [] []",
		"{anyOf: [{type: 'null'}, {type: integer}]}":                     "integer null=true tuple=false [] []",
		"{anyOf: [{type: string}, {type: integer}]}":                     " null=false tuple=false [] []",
		"{type: number, enum: [1, 2]}":                                   "number null=false tuple=false [] []",
		"{enum: [1, 2]}":                                                 "integer null=false tuple=false [] []",
		"{$ref: '#/$defs/a', $defs: {a: {type: object, required: [x]}}}": "object null=false tuple=false [x] [x]",
		"{type: object, oneOf: [{required: [x]}, {required: [y]}]}":      "object null=false tuple=false [x y] []",
		"{type: object, not: {required: [x]}}":                           "object null=false tuple=false [] []",
		"{type: array, prefixItems: [{type: string}]}":                   "array null=false tuple=true [] []",
		"{" + draft7 + "type: array, items: [{type: string}]}":           "array null=false tuple=true [] []",
	} {
		s := read(t, text).Shape
		if got := fmt.Sprintf("%s null=%t tuple=%t %v %v", s.Type(), s.Nullable(), s.Tuple(), s.Names(), s.Required); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestAnExampleFitsItsSchema(t *testing.T) {
	for _, text := range []string{
		"{type: number, exclusiveMinimum: 5, maximum: 5.5}", "{type: integer, multipleOf: 7}", "{type: string, format: uuid}",
		`{type: string, pattern: '^\d{8}-[A-Z]+$'}`, "{type: array, minItems: 2, items: {enum: [a, b]}}", "{type: string, minLength: 9}",
		"{required: [a, b], properties: {a: {const: 3}, b: {$ref: '#/$defs/b'}, c: {$ref: '#'}}, $defs: {b: {type: boolean}}}",
	} {
		s := read(t, text)
		if example := s.Shape.Example(); example == nil || s.Validate(example, nil) != nil {
			t.Errorf("%s: %v does not fit", text, example)
		}
	}
}

func TestPrepareRefusesFillsAndCleans(t *testing.T) {
	s := read(t, "{required: [path], properties: {path: {type: string}, rows: {type: integer, maximum: 9, default: 5}, in: {properties: {id: {}}}}}")
	for sent, want := range map[string]string{
		`{"path": "a/./b/../c"}`:         `{"path":"a/c","rows":5}`,
		`{"path": "../etc"}`:             "does not climb out",
		`{"path": "a", "rows": 10}`:      "Set rows",
		`{"path": "a", "row": 1}`:        "Rename row to rows",
		`{"path": "a", "totals": {}}`:    "Remove totals",
		`{"path": "a", "in": {"ID": 1}}`: "Rename in.ID to id",
	} {
		parsed, _ := jsonvalue.Parse([]byte(sent))
		args := parsed.(jsonvalue.Object)
		problems := s.Prepare(args, nil, schema.Parameters{Tool: "t", Reserved: []string{"totals"}, Paths: [][]string{{"path"}}})
		got := string(jsonvalue.Canonical(args))
		if problems != nil {
			got = problems[0].Fix
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", sent, got, want)
		}
	}
}

func TestWrittenAndCompiledSchemasHaveTheSameChildren(t *testing.T) {
	for text, count := range map[string]int{
		"{allOf: [{}, {}], anyOf: [{}], oneOf: [{}], not: {}, if: {}, then: {}, else: {}, dependentSchemas: {a: {}}}":           9,
		"{prefixItems: [{}], items: {}, contains: {}, unevaluatedItems: {}, default: {items: {}}}":                              4,
		"{properties: {items: {}, b: {}}, patternProperties: {'^x': {}}, additionalProperties: {}, propertyNames: {}}":          5,
		"{" + draft7 + "items: [{}, {}], additionalItems: {}, dependencies: {a: {}}, examples: [{properties: {a: {}, b: {}}}]}": 4,
	} {
		s, written := read(t, text), map[schema.Step]bool{}
		for step := range schema.WrittenChildren(s.Node) {
			written[step] = true
		}
		marked := schema.MapSubschemas(s.Node, func(*source.Node) *source.Node { return source.NewText("here") })
		if len(written) != count || strings.Count(string(marked.JSON()), "here") != count || strings.Contains(string(s.Node.JSON()), "here") {
			t.Errorf("%s: got %v and %s, want %d", text, written, marked.JSON(), count)
		}
		for step := range schema.Children(s.Compiled) {
			if count--; !written[step] {
				t.Errorf("%s: %v is not written", text, step)
			}
		}
		if count != 0 {
			t.Errorf("%s: %d are not compiled", text, count)
		}
	}
}
