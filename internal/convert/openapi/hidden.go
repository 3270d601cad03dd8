package openapi

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
)

func (b *bundler) withoutHidden(n *source.Node) *source.Node {
	var hidden []string
	for _, property := range n.Get("properties").Entries() {
		if b.isHidden(property.Value) {
			hidden = append(hidden, property.Name)
		}
	}
	if len(hidden) == 0 {
		return n
	}
	n = n.With("properties", n.Get("properties").Without(hidden...))
	required := slices.DeleteFunc(slices.Clone(n.Get("required").Elements()), func(name *source.Node) bool { return slices.Contains(hidden, name.Text) })
	if len(required) == 0 {
		return n.Without("required")
	}
	return n.With("required", source.NewList(required...))
}

func (b *bundler) isHidden(property *source.Node) bool {
	resolved, _ := b.api.resolve(property)
	return property.Get(b.hidden).IsTrue() || resolved.Get(b.hidden).IsTrue()
}

// offerHidden handles a field that is readOnly or writeOnly in one part of an allOf and required by another part, and
// makes it optional. The standard says that such a field is not sent, but it is often the id that a reference to
// another object needs.
func (b *bundler) offerHidden(n *source.Node) *source.Node {
	parts := slices.Clone(n.Get("allOf").Elements())
	if len(parts) == 0 {
		return n
	}
	fields := source.NewMap(b.api.fieldsOf(n)...)
	offer := func(part *source.Node) *source.Node {
		for _, name := range part.Get("required").Elements() {
			field, _ := b.api.resolve(fields.Get(name.Text))
			if field.Get(b.hidden).IsTrue() && part.Get("properties").Get(name.Text) == nil {
				required := slices.DeleteFunc(slices.Clone(part.Get("required").Items), name.Equal)
				plain := source.NewMap(source.Entry("type", field.Get("type")), source.Entry("description", field.Get("description")))
				part = part.With("required", source.NewList(required...)).With("properties", part.Get("properties").With(name.Text, plain))
			}
		}
		return part
	}
	for i, part := range parts {
		parts[i] = offer(part)
	}
	return offer(n.With("allOf", source.NewList(parts...)))
}
