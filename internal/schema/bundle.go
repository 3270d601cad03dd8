package schema

import (
	"net/url"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var notInName = lazy.Regexp(`[^A-Za-z0-9_.-]`)

// bundle moves the files that a schema refers to into its $defs.
func bundle(root *source.Node, base string, files map[string]*source.Node) *source.Node {
	if len(files) == 0 {
		return root
	}
	name := func(location string) string {
		return notInName.ReplaceAllString(strings.TrimPrefix(location, workspaceURL), "_")
	}
	relocate := func(schema *source.Node, from string) *source.Node {
		return rewriteRefs(schema, func(ref *source.Node) string {
			file, pointer, _ := strings.Cut(ref.Text, "#")
			here, _ := url.Parse(from) // The compiler has parsed it.
			target, err := here.Parse(file)
			switch {
			case err != nil:
			case files[target.String()] != nil && (pointer == "" || pointer[0] == '/'):
				return "#/$defs/" + name(target.String()) + pointer
			case files[target.String()] != nil || target.String() == base:
				return "#" + pointer
			}
			return ref.Text
		})
	}
	bundled := relocate(root, base)
	if !bundled.Get("$defs").Is(source.Map) {
		bundled.Fields = append(bundled.Fields, source.Field{Name: "$defs", Pos: root.Pos, Value: &source.Node{Kind: source.Map, Pos: root.Pos}})
	}
	definitions := bundled.Get("$defs")
	for _, location := range jsonvalue.Keys(files) {
		if files[location] == nil {
			continue
		}
		file := relocate(files[location], location)
		file.Fields = slices.DeleteFunc(file.Fields, func(field source.Field) bool { return field.Name == "$id" || field.Name == "$schema" })
		definitions.Fields = append(definitions.Fields, source.Field{Name: name(location), Pos: file.Pos, Value: file})
	}
	return bundled
}

// rewriteRefs copies a schema, with each $ref replaced.
func rewriteRefs(n *source.Node, replace func(ref *source.Node) string) *source.Node {
	copied := *n
	copied.Items, copied.Fields = slices.Clone(n.Items), slices.Clone(n.Fields)
	for i, item := range n.Items {
		copied.Items[i] = rewriteRefs(item, replace)
	}
	for i, field := range n.Fields {
		value := rewriteRefs(field.Value, replace)
		if field.Name == "$ref" && value.Kind == source.String {
			value.Text = replace(field.Value)
		}
		copied.Fields[i].Value = value
	}
	return &copied
}
