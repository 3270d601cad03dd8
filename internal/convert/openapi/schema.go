package openapi

import (
	"cmp"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// standalone converts an OpenAPI schema to a self-contained JSON Schema. A target that is referred to once is
// inlined, and the others go to $defs. hidden is readOnly or writeOnly: properties marked with it are not sent in
// this direction, and are left out.
func (api *document) standalone(n *source.Node, hidden string) (*source.Node, error) {
	b := &bundler{api: api, hidden: hidden, uses: api.references(n, math.MaxInt), names: map[*source.Node]string{}, taken: map[string]bool{}}
	if ref := api.refOf(n); ref.text != "" {
		if target, _ := api.target(ref); b.uses[target] > 1 {
			n, b.err = api.resolve(n) // The root is inlined even so, to keep its type at the top.
		}
	}
	n = b.convert(n, 0)
	defs := source.NewMap(slices.Clone(n.Get("$defs").Entries())...)
	for i := 0; i < len(b.shared) && b.err == nil; i++ {
		defs.Fields = append(defs.Fields, source.Entry(b.names[b.shared[i]], b.convert(b.shared[i], 0)))
	}
	if len(b.shared) > 0 {
		n = n.With("$defs", defs)
	}
	return n, b.err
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

func (b *bundler) convert(n *source.Node, depth int) *source.Node {
	if !n.Is(source.Map) || b.err != nil {
		return n
	}
	ref := b.api.refOf(n)
	n = b.withoutHidden(b.offerHidden(b.api.withDiscriminator(n).Without("discriminator", "xml", "externalDocs").Without(linkKeywords...)))
	n = schema.MapSubschemas(n, func(inner *source.Node) *source.Node { return b.convert(inner, depth+1) })
	if ref.text != "" {
		n = b.reference(n, ref, depth)
	}
	if b.api.legacy {
		n = withExamples(withExclusiveBounds(n))
	}
	// Many 3.1 documents still say nullable, and mean it.
	return withNull(n)
}

func (b *bundler) reference(n *source.Node, ref reference, depth int) *source.Node {
	target, err := b.api.target(ref)
	if err == nil {
		_, err = b.api.resolve(target)
	}
	if err != nil {
		b.err = err
		return n
	}
	const deepestInPlace = 16
	beside := n.Without("$ref")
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
	return n.With("$ref", source.NewText("#/$defs/"+b.names[target]))
}

// withExclusiveBounds turns "minimum: 0, exclusiveMinimum: true" into "exclusiveMinimum: 0".
func withExclusiveBounds(n *source.Node) *source.Node {
	for bound, exclusive := range map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"} {
		switch flag := n.Get(exclusive); {
		case flag.IsTrue() && n.Get(bound) != nil:
			n = n.With(exclusive, n.Get(bound)).Without(bound)
		case flag.Is(source.Bool):
			n = n.Without(exclusive)
		}
	}
	return n
}

func withExamples(n *source.Node) *source.Node {
	if example := n.Get("example"); example != nil {
		return n.Without("example").With("examples", source.NewList(example))
	}
	return n
}

func withNull(n *source.Node) *source.Node {
	nullable := n.Get("nullable")
	if !nullable.Is(source.Bool) {
		return n
	}
	n = n.Without("nullable")
	if !nullable.IsTrue() {
		return n
	}
	if n.First("$ref", "allOf", "anyOf", "oneOf", "not", "const") != nil {
		either := source.NewList(n.Without("description", "default"), source.NewMap(source.Entry("type", source.NewText("null"))))
		return source.NewMap(source.Entry("description", n.Get("description")), source.Entry("anyOf", either), source.Entry("default", n.Get("default")))
	}
	if kind := n.Get("type"); kind.Is(source.String) && kind.Text != "null" {
		n = n.With("type", source.NewList(kind, source.NewText("null")))
	}
	if choices := n.Get("enum").Elements(); len(choices) > 0 && !slices.ContainsFunc(choices, (*source.Node).Absent) {
		n = n.With("enum", source.NewList(append(slices.Clone(choices), &source.Node{})...))
	}
	return n
}
