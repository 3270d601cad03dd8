package schemadiff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func parse(t rapid.TB, text string) any {
	t.Helper()
	documents, problems := source.ParseYAML(&source.File{Name: "s.yaml", Text: "v: " + text})
	if len(problems) > 0 {
		t.Fatalf("%s: %v", text, problems)
	}
	return documents[0].Get("v").Value()
}

func compile(t rapid.TB, text string) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("s.json", parse(t, text)); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("s.json")
}

func summary(found []Difference) string {
	var parts []string
	for _, d := range found {
		parts = append(parts, strings.TrimSpace(d.Path+" "+[]string{"reworded", "narrower", "wider", "added", "removed", "unknown"}[d.Effect]))
	}
	return strings.Join(slices.Compact(parts), ", ")
}

func TestDifferences(t *testing.T) {
	const tree = `{$ref: "#/$defs/n", $defs: {n: {properties: {kids: {items: {$ref: "#/$defs/n"}}, v: {maximum: %d}}}}}`
	const tagged = `{oneOf: [{type: object, required: [k], properties: {k: {const: a}, v: {maximum: %d}}}, {type: object, required: [k], properties: {k: {const: b}}}]}`
	for _, c := range [][3]string{
		{`{required: [a, b], enum: [1, {x: 1, y: 2}]}`, `{enum: [{y: 2, x: 1.0}, 1], required: [b, a]}`, ""},
		{`{type: [string, "null"], maxLength: 3}`, `{anyOf: [{type: "null"}, {type: string, maxLength: 3}]}`, ""},
		{`{anyOf: [{type: string}, {type: integer}]}`, `{anyOf: [{type: integer}, {type: string}]}`, ""},
		{`{allOf: [{not: {const: 1}}, {not: {const: 2}}]}`, `{allOf: [{not: {const: 2}}, {not: {const: 1}}]}`, ""},
		{`{items: {type: string}}`, `{items: {$ref: "#/$defs/s"}, minItems: 0, $defs: {s: {type: string}}}`, ""},
		{`{$schema: "http://json-schema.org/draft-07/schema#", items: [{type: string}]}`, `{prefixItems: [{type: string}]}`, ""},
		{`{const: a}`, `{type: string, enum: [a]}`, ""},
		{`{type: integer}`, `{type: number}`, "wider"},
		{`{type: string}`, `{type: integer}`, "unknown"},
		{`{enum: [a, b]}`, `{enum: [b, c]}`, "narrower, wider"},
		{`{minimum: 0}`, `{exclusiveMinimum: 0}`, "narrower"},
		{`{multipleOf: 0.1}`, `{multipleOf: 0.01}`, "wider"},
		{`{pattern: a}`, `{pattern: b}`, "narrower, wider"},
		{`{type: string}`, `{type: string, format: date}`, "narrower"},
		{`{properties: {a: {items: {properties: {b: {}}}}}}`, `{properties: {a: {items: {properties: {b: {}}, required: [b]}}}}`, "a[].b narrower"},
		{`{properties: {a: {}}}`, `{properties: {b: {}}}`, "a removed, b added"},
		{`{additionalProperties: {type: string}}`, `{additionalProperties: {type: string}, properties: {a: {type: string, maxLength: 1}}}`, "a narrower"},
		{`{}`, `{additionalProperties: false}`, "narrower"},
		{`{}`, `{dependentRequired: {a: [b]}}`, "narrower"},
		{`{type: string}`, `{anyOf: [{type: array}, {type: string}]}`, "wider"},
		{`{anyOf: [{type: array}, {type: string}]}`, `{type: string}`, "narrower"},
		{fmt.Sprintf(tree, 1), fmt.Sprintf(tree, 2), "v wider"},
		{fmt.Sprintf(tagged, 1), fmt.Sprintf(tagged, 2), "v wider"},
		{`{oneOf: [{maximum: 1}, {minimum: 5}]}`, `{oneOf: [{maximum: 9}, {minimum: 5}]}`, "unknown"},
		{`{not: {maximum: 1}}`, `{not: {maximum: 2}}`, "unknown"},
		{`{not: {maximum: 1}}`, `{not: {maximum: 1, title: t}}`, "reworded"},
		{`{if: {minimum: 1}, then: {maximum: 5}}`, `{if: {minimum: 1}, else: {maximum: 5}}`, "unknown"},
	} {
		if got := summary(Values(compile(t, c[0]), compile(t, c[1]))); got != c[2] {
			t.Errorf("%s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestArgumentsAreClosedUnlessOpened(t *testing.T) {
	plain := compile(t, `{properties: {a: {}}}`)
	for text, want := range map[string]string{"false": "", "true": "narrower"} {
		if got := summary(Arguments(compile(t, `{type: object, properties: {a: {}}, additionalProperties: `+text+`}`), plain)); got != want {
			t.Errorf("from %s: got %q, want %q", text, got, want)
		}
	}
}

var leaves = []string{
	"type: string", "type: integer", "type: number", `type: [object, "null"]`, `type: "null"`, "type: array", "enum: [1, a, null]", "const: 1", "enum: [a, ab]",
	"minimum: 1", "exclusiveMinimum: 1", "maximum: 2", "multipleOf: 2", "minLength: 2", "pattern: b", "required: [a]", "maxItems: 1", "uniqueItems: true",
	"additionalProperties: false", "minProperties: 1", "title: t",
}

var holders = []string{
	"properties: {a: %s, b: %s}", "anyOf: [%s, %s]", "oneOf: [%s, %s]", "allOf: [%s, %s]", "if: %s, then: %s", "prefixItems: [%s], items: %s",
	`anyOf: [%[2]s, {type: "null"}]`, `oneOf: [%[2]s, {type: "null"}]`, "items: %[2]s", "not: %[2]s", "additionalProperties: %[2]s", "patternProperties: {b: %[2]s}",
}

// twins draws two schemas that are mostly alike.
func twins(t *rapid.T, depth int) (was, is string) {
	var parts [2][]string
	var used [2][]string
	for range rapid.IntRange(0, 3).Draw(t, "keywords") {
		texts := [2]string{rapid.SampledFrom(leaves).Draw(t, "leaf")}
		texts[1] = texts[0]
		if depth > 0 && rapid.Bool().Draw(t, "nested") {
			holder := rapid.SampledFrom(holders).Draw(t, "holder")
			a, b := twins(t, depth-1)
			c, d := twins(t, depth-1)
			texts = [2]string{fmt.Sprintf(holder, a, c), fmt.Sprintf(holder, b, d)}
		}
		if rapid.IntRange(0, 5).Draw(t, "differs") == 5 {
			texts[rapid.IntRange(0, 1).Draw(t, "side")] = rapid.SampledFrom(leaves).Draw(t, "other")
		}
		for side, text := range texts {
			names := jsonvalue.Keys(parse(t, "{"+text+"}").(jsonvalue.Object))
			if !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(used[side], name) }) {
				parts[side], used[side] = append(parts[side], text), append(used[side], names...)
			}
		}
	}
	return "{" + strings.Join(parts[0], ", ") + "}", "{" + strings.Join(parts[1], ", ") + "}"
}

// The validator is the judge. A declared property is the one thing that may
// narrow or widen a schema unannounced, since it is reported as added or removed.
func TestNoValueChangesSidesUnreported(t *testing.T) {
	testenv.Seed(t, 500)
	values := parse(t, `[null, true, 0, 1, 1.5, 2, 3, a, ab, "", [], [1], [a], [1, 1], [a, 2], [null], [[]], {}, {a: 1}, {a: a}, {a: null}, {b: 3}, {c: 1}, {c: ab}, {a: 2, b: ab}, {a: {a: 1}}, {a: [1]}]`).([]any)
	rapid.Check(t, func(t *rapid.T) {
		before, after := twins(t, 2)
		was, is := compile(t, before), compile(t, after)
		found := &walk{found: Values(was, is)}
		if self := Values(was, compile(t, before)); len(self) > 0 {
			t.Fatalf("%s differs from itself: %v", before, self)
		}
		for _, value := range values {
			valid, still := was.Validate(value) == nil, is.Validate(value) == nil
			if valid && !still && found.only(Wider) || !valid && still && found.only(Narrower) {
				t.Fatalf("%s to %s: %s was valid: %t, yet found %v", before, after, jsonvalue.Encode(value), valid, found.found)
			}
		}
	})
}
