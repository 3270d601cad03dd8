package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func withSchema(schema string) string {
	return "-- contracts/a.yaml --\nname: a\nversion: 1\ndescription: d\npermission: read\ninput_schema: " + schema
}

func TestReferencesThatMultiplyAreRefusedAtLoad(t *testing.T) {
	for levels, want := range map[int]bool{10: false, 60: true} {
		parts := fmt.Sprintf("d%d: {type: string}", levels)
		for i := range levels {
			parts += fmt.Sprintf(", d%d: {allOf: [{$ref: '#/$defs/d%d'}, {$ref: '#/$defs/d%[2]d'}]}", i, i+1)
		}
		_, problems := workspacetest.Try(withSchema("{properties: {a: {default: x, $ref: '#/$defs/d0'}}, $defs: {" + parts + "}}"))
		if problems.HasErrors() != want || strings.Contains(problems.Error(), "limit of 100,000 parts") != want {
			t.Errorf("%d levels: got %v", levels, problems)
		}
	}
}

func TestARecursiveUnionRefusesAValueThatWouldTakeForEver(t *testing.T) {
	schema := workspacetest.Load(t, withSchema(`
  anyOf:
    - {type: string}
    - {properties: {op: {const: and}, of: {items: {$ref: '#'}}}}
    - {properties: {op: {const: or}, of: {items: {$ref: '#'}}}}`)).Tools[0].Input
	filter := func(depth, width int) string {
		return strings.Repeat(`{"op":"or","of":[`, depth) + strings.Repeat(`"x",`, width) + `"x"` + strings.Repeat("]}", depth)
	}
	for text, want := range map[string]bool{filter(10, 3): false, filter(1, 30_000): false, filter(60, 0): true} {
		value, err := jsonvalue.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if problems := schema.Validate(value, nil); (len(problems) > 0) != want || want && !strings.Contains(problems[0].Fix, "less deeply") {
			t.Errorf("%d bytes: got %v", len(text), problems)
		}
	}
}

func TestBranchesThatAreNotTakenCostNothing(t *testing.T) {
	value, _ := jsonvalue.Parse([]byte(strings.Repeat(`{"op":"or","of":`, 100) + "{}" + strings.Repeat("}", 100)))
	for _, schema := range []string{
		"{if: {properties: {op: {const: or}}}, then: {properties: {of: {$ref: '#'}}}, else: {properties: {of: {$ref: '#'}}}}",
		"{patternProperties: {'^o': {$ref: '#'}, '^x': {$ref: '#'}}, additionalProperties: {$ref: '#'}}",
	} {
		if problems := workspacetest.Load(t, withSchema(schema)).Tools[0].Input.Validate(value, nil); problems != nil {
			t.Errorf("%s: got %v", schema, problems)
		}
	}
}

func TestTextThatDoublesMeetsTheCostLimit(t *testing.T) {
	check := "cel.bind(a, args.a, " + strings.Repeat("cel.bind(a, a + a, ", 26) + "size(a) > 0" + strings.Repeat(")", 27)
	rule := workspacetest.Load(t, withSchema("{}\nrules: [{check: '"+check+"'}]")).Tools[0].Rules[0]
	if _, err := rule.Check.Holds(&expr.Scope{Variables: expr.Variables{Args: jsonvalue.Object{"a": "x"}}}); err == nil || !strings.Contains(err.Error(), "cost limit") {
		t.Errorf("got %v", err)
	}
}

func TestHugeSchemasAreRefused(t *testing.T) {
	for want, schema := range map[string]string{
		"limit of 64 KiB":      "{pattern: " + strings.Repeat("(", 40_000) + strings.Repeat(")", 40_000) + "}",
		"limit of 20,000 maps": "{anyOf: [" + strings.Repeat("{}, ", 20_000) + "]}",
	} {
		if _, problems := workspacetest.Try(withSchema(schema)); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %.300v, want %s", problems, want)
		}
	}
}
