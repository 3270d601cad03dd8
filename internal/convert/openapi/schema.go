package openapi

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/schema"
	jsonschema "github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// reference is a $ref, with the file that it is relative to. The zero value is none.
type reference struct {
	text string
	from *source.File
}

// name is what its target is called: the end of its pointer, or else its file's name.
func (r reference) name() string {
	file, pointer, _ := strings.Cut(r.text, "#")
	if pointer != "" {
		return path.Base(pointer)
	}
	file, _ = url.PathUnescape(file) // The file was found, so its name is well formed.
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}

// target returns what a $ref points to.
func (api *document) target(ref reference) (*source.Node, error) {
	if known := api.targets[ref]; known != nil {
		return known, nil
	}
	file, pointer, _ := strings.Cut(ref.text, "#")
	n := cmp.Or(api.files.rootOf(ref.from), api.root)
	if file != "" {
		var err error
		if n, err = api.files.open(file, ref.from); err != nil {
			return nil, fmt.Errorf("it refers to %.100q, but %w", ref.text, err)
		}
	}
	if n = schema.AtPointer(n, pointer); n == nil {
		return nil, fmt.Errorf("it refers to %.100q, which the document does not have", ref.text)
	}
	api.targets[ref] = n
	return n, nil
}

func refOf(n *source.Node) reference {
	if ref := n.Get("$ref"); ref.Is(source.String) {
		return reference{ref.Text, ref.Pos.File}
	}
	return reference{}
}

// resolve follows a chain of references to its end.
func (api *document) resolve(n *source.Node) (*source.Node, error) {
	const longestChain = 32
	for range longestChain {
		if refOf(n).text == "" {
			return n, nil
		}
		var err error
		if n, err = api.target(refOf(n)); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%.100q refers to itself", refOf(n).text)
}

// references counts the uses of each target that a schema reaches, however the
// way to it is spelt, up to a number of different ones.
func (api *document) references(schema *source.Node, most int) map[*source.Node]int {
	uses, queue := map[*source.Node]int{}, []*source.Node{schema}
	var count func(*source.Node) *source.Node
	count = func(n *source.Node) *source.Node {
		if ref := refOf(n); ref.text != "" {
			target, _ := api.target(ref) // A broken one is reported when it is converted.
			if uses[target]++; uses[target] == 1 {
				queue = append(queue, target)
			}
		}
		return jsonschema.MapSubschemas(n, count)
	}
	for ; len(queue) > 0 && len(uses) < most; queue = queue[1:] {
		count(queue[0])
	}
	return uses
}

// standalone makes JSON Schema of an OpenAPI schema. What is referred to once is
// written in place, and the rest goes to $defs. Properties marked with the hidden
// keyword, readOnly or writeOnly, do not travel in this direction.
func (api *document) standalone(schema *source.Node, hidden string) (*source.Node, error) {
	b := &bundler{api: api, hidden: hidden, uses: api.references(schema, math.MaxInt), names: map[*source.Node]string{}, taken: map[string]bool{}}
	if ref := refOf(schema); ref.text != "" {
		if target, _ := api.target(ref); b.uses[target] > 1 {
			schema, b.err = api.resolve(schema) // The root keeps its type in view.
		}
	}
	schema = b.convert(schema, 0)
	defs := source.NewMap(slices.Clone(schema.Get("$defs").Entries())...)
	for i := 0; i < len(b.shared) && b.err == nil; i++ {
		defs.Fields = append(defs.Fields, source.Entry(b.names[b.shared[i]], b.convert(b.shared[i], 0)))
	}
	if len(b.shared) > 0 {
		schema = schema.With("$defs", defs)
	}
	return schema, b.err
}

type bundler struct {
	api    *document
	hidden string
	uses   map[*source.Node]int
	shared []*source.Node          // the targets that go to $defs
	names  map[*source.Node]string // their names there
	taken  wording.Names
	err    error
}

func (b *bundler) convert(schema *source.Node, depth int) *source.Node {
	if !schema.Is(source.Map) || b.err != nil {
		return schema
	}
	ref := refOf(schema)
	schema = b.withoutHidden(schema.Without("discriminator", "xml", "externalDocs"))
	schema = jsonschema.MapSubschemas(schema, func(inner *source.Node) *source.Node { return b.convert(inner, depth+1) })
	if ref.text != "" {
		schema = b.reference(schema, ref, depth)
	}
	if b.api.legacy {
		schema = withExamples(withExclusiveBounds(schema))
	}
	// Many 3.1 documents still say nullable, and mean it.
	return withNull(schema)
}

func (b *bundler) reference(schema *source.Node, ref reference, depth int) *source.Node {
	target, err := b.api.target(ref)
	if err == nil {
		_, err = b.api.resolve(target)
	}
	if err != nil {
		b.err = err
		return schema
	}
	const deepestInPlace = 16
	beside := schema.Without("$ref")
	onlyNotes := len(beside.Without("description", "title", "default", "example", "examples", "deprecated", "nullable").Fields) == 0
	if b.uses[target] == 1 && depth < deepestInPlace && onlyNotes && target.Is(source.Map) {
		inPlace := b.convert(target, depth+1)
		for _, note := range beside.Fields {
			inPlace = inPlace.With(note.Name, note.Value)
		}
		return inPlace
	}
	if b.names[target] == "" {
		b.names[target], b.shared = b.taken.Take(cmp.Or(wording.Identifier(ref.name(), 100), "schema"), ""), append(b.shared, target)
	}
	return schema.With("$ref", source.NewText("#/$defs/"+b.names[target]))
}

func (b *bundler) withoutHidden(schema *source.Node) *source.Node {
	var hidden []string
	for _, property := range schema.Get("properties").Entries() {
		resolved, _ := b.api.resolve(property.Value)
		if property.Value.Get(b.hidden).IsTrue() || resolved.Get(b.hidden).IsTrue() {
			hidden = append(hidden, property.Name)
		}
	}
	if len(hidden) == 0 {
		return schema
	}
	schema = schema.With("properties", schema.Get("properties").Without(hidden...))
	required := slices.DeleteFunc(slices.Clone(schema.Get("required").Elements()), func(name *source.Node) bool { return slices.Contains(hidden, name.Text) })
	if len(required) == 0 {
		return schema.Without("required")
	}
	return schema.With("required", source.NewList(required...))
}

// withExclusiveBounds turns "minimum: 0, exclusiveMinimum: true" into "exclusiveMinimum: 0".
func withExclusiveBounds(schema *source.Node) *source.Node {
	for bound, exclusive := range map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"} {
		switch flag := schema.Get(exclusive); {
		case flag.IsTrue() && schema.Get(bound) != nil:
			schema = schema.With(exclusive, schema.Get(bound)).Without(bound)
		case flag.Is(source.Bool):
			schema = schema.Without(exclusive)
		}
	}
	return schema
}

func withExamples(schema *source.Node) *source.Node {
	if example := schema.Get("example"); example != nil {
		return schema.Without("example").With("examples", source.NewList(example))
	}
	return schema
}

func withNull(schema *source.Node) *source.Node {
	nullable := schema.Get("nullable")
	if !nullable.Is(source.Bool) {
		return schema
	}
	schema = schema.Without("nullable")
	if !nullable.IsTrue() {
		return schema
	}
	if schema.First("$ref", "allOf", "anyOf", "oneOf", "not", "const") != nil {
		either := source.NewList(schema.Without("description", "default"), source.NewMap(source.Entry("type", source.NewText("null"))))
		return source.NewMap(source.Entry("description", schema.Get("description")), source.Entry("anyOf", either), source.Entry("default", schema.Get("default")))
	}
	if kind := schema.Get("type"); kind.Is(source.String) && kind.Text != "null" {
		schema = schema.With("type", source.NewList(kind, source.NewText("null")))
	}
	if choices := schema.Get("enum").Elements(); len(choices) > 0 && !slices.ContainsFunc(choices, (*source.Node).Absent) {
		schema = schema.With("enum", source.NewList(append(slices.Clone(choices), &source.Node{})...))
	}
	return schema
}
