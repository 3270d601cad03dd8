package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// withSubtypes adds the fields of its subtypes to a schema that has a discriminator, since a model would not
// otherwise learn of them. They are optional, because each belongs to only some of the subtypes.
func (api *document) withSubtypes(parent *source.Node) *source.Node {
	discriminator := parent.Get("discriminator")
	if discriminator == nil || parent.First("oneOf", "anyOf") != nil {
		return parent
	}
	if known := api.widened[parent]; known != nil {
		return known
	}
	widened := *parent
	api.widened[parent] = &widened // A subtype's field may lead back here.
	own := source.NewMap(api.fieldsOf(parent)...)
	var names []string
	forms, kinds := map[string][]*source.Node{}, map[string][]string{}
	for _, subtype := range api.subtypes(parent) {
		for _, field := range api.fieldsOf(subtype.Value) {
			if own.Get(field.Name) != nil {
				continue
			}
			if forms[field.Name] == nil {
				names = append(names, field.Name)
			}
			if kinds[field.Name] = append(kinds[field.Name], subtype.Name); !slices.ContainsFunc(forms[field.Name], field.Value.Equal) {
				forms[field.Name] = append(forms[field.Name], field.Value)
			}
		}
	}
	properties := source.NewMap(slices.Clone(parent.Get("properties").Entries())...)
	for _, name := range names {
		field := forms[name][0]
		if len(forms[name]) > 1 {
			field = source.NewMap(source.Entry("anyOf", source.NewList(forms[name]...)))
		}
		note := fmt.Sprintf("Only when %s is %s.", discriminator.Get("propertyName").Scalar(), strings.Join(slices.Compact(kinds[name]), " or "))
		description := source.NewText(strings.TrimSpace(forms[name][0].Get("description").Scalar() + " " + note))
		properties.Fields = append(properties.Fields, source.Entry(name, field.With("description", description)))
	}
	if len(names) > 0 {
		widened.Fields = parent.With("properties", properties).Fields
	}
	return &widened
}

// subtypes returns the schemas that parent's discriminator maps to, and those that inherit from parent. Each is named
// by its value of the discriminator.
func (api *document) subtypes(parent *source.Node) (all []source.Field) {
	add := func(kind string, subtype *source.Node) {
		if subtype != nil && subtype != parent && !slices.ContainsFunc(all, func(f source.Field) bool { return f.Value == subtype }) {
			all = append(all, source.Entry(kind, subtype))
		}
	}
	for _, mapped := range parent.Get("discriminator").Get("mapping").Entries() {
		subtype, _ := api.target(reference{text: mapped.Value.Text, from: mapped.Value.Pos.File, inherits: true}) // It may be a bare name.
		add(mapped.Name, cmp.Or(source.NewMap(slices.Clone(api.named)...).Get(mapped.Value.Text), subtype))
	}
	for _, candidate := range api.named {
		if candidate.Value.Get("allOf") != nil && slices.Contains(api.combined(candidate.Value.Without("oneOf", "anyOf")), parent) {
			add(candidate.Name, candidate.Value)
		}
	}
	return all
}

// withDiscriminator turns a oneOf with a discriminator into an anyOf whose branches check the discriminator's value.
// JSON Schema ignores discriminators, so oneOf would refuse every value of branches that differ in nothing else.
func (api *document) withDiscriminator(n *source.Node) *source.Node {
	discriminator := n.Get("discriminator")
	if discriminator == nil || n.Get("oneOf") == nil || n.Get("anyOf") != nil {
		return n
	}
	branches := source.NewList()
	for _, branch := range n.Get("oneOf").Elements() {
		var kinds []string
		for _, mapped := range discriminator.Get("mapping").Entries() {
			if ref := api.refOf(branch); ref.text != "" && (ref.text == mapped.Value.Text || ref.name() == mapped.Value.Text) {
				kinds = append(kinds, mapped.Name)
			}
		}
		if kinds != nil {
			kind := source.Entry(discriminator.Get("propertyName").Scalar(), source.NewMap(source.Entry("enum", source.NewTexts(kinds))))
			branch = source.NewMap(source.Entry("allOf", source.NewList(branch)), source.Entry("properties", source.NewMap(kind)))
		}
		branches.Items = append(branches.Items, branch)
	}
	return n.Without("oneOf").With("anyOf", branches)
}
