package schema

import (
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// holdsNames lists the keywords whose value is a map from names to schemas.
var holdsNames = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}

// WrittenChildren yields the subschemas of a schema as it was written, each with the position
// of its key. It goes by keyword, so that an argument named "type", or a default that looks
// like a schema, is left alone. It does not follow references.
func WrittenChildren(schema *source.Node) iter.Seq2[Step, source.Field] {
	return func(yield func(Step, source.Field) bool) {
		for _, keyword := range schema.Entries() {
			named, children := slices.Contains(holdsNames, keyword.Name), []source.Field{{Pos: keyword.Pos, Value: keyword.Value}}
			switch {
			case roles[keyword.Name] == 0 || strings.HasSuffix(strings.ToLower(keyword.Name), "ref"):
				continue
			case named:
				children = keyword.Value.Fields
			case keyword.Value.Is(source.List):
				children = nil
				for _, item := range keyword.Value.Items {
					children = append(children, source.Field{Pos: item.Pos, Value: item})
				}
			}
			for i, child := range children {
				if named {
					i = 0
				}
				if !yield(Step{keyword.Name, child.Name, i}, child) {
					return
				}
			}
		}
	}
}

// MapSubschemas returns a copy of a schema with the schemas directly inside it replaced.
func MapSubschemas(schema *source.Node, change func(*source.Node) *source.Node) *source.Node {
	if !schema.Is(source.Map) {
		return schema
	}
	changed := source.NewMap(slices.Clone(schema.Fields)...)
	var holder *source.Field
	next := 0 // the index of the child within holder
	for step, child := range WrittenChildren(schema) {
		if next++; holder == nil || holder.Name != step.Keyword {
			holder, next = changed.Field(step.Keyword), 0
			copied := *holder.Value
			copied.Fields, copied.Items = slices.Clone(copied.Fields), slices.Clone(copied.Items)
			holder.Value = &copied
		}
		switch value := change(child.Value); {
		case slices.Contains(holdsNames, step.Keyword):
			holder.Value.Fields[next].Value = value
		case holder.Value.Is(source.List):
			holder.Value.Items[next] = value
		default:
			holder.Value = value
		}
	}
	return changed
}

// WithoutKeywords returns a copy of a schema that lacks these keywords at every depth.
func WithoutKeywords(schema *source.Node, keywords ...string) *source.Node {
	if !schema.Is(source.Map) {
		return schema
	}
	return MapSubschemas(schema.Without(keywords...), func(inner *source.Node) *source.Node { return WithoutKeywords(inner, keywords...) })
}

// Combined returns a written schema with those that it refers to or combines, each once and
// at most limit of them. target returns what a schema's $ref points to, or nil.
func Combined(schema *source.Node, limit int, target func(*source.Node) *source.Node) []*source.Node {
	all, seen := []*source.Node{schema}, map[*source.Node]bool{schema: true, nil: true}
	add := func(n *source.Node) {
		if !seen[n] {
			all, seen[n] = append(all, n), true
		}
	}
	for i := 0; i < len(all) && len(all) < limit; i++ {
		add(target(all[i]))
		for step, child := range WrittenChildren(all[i]) {
			if step.Role()&(Conjunct|Alternative) != 0 {
				add(child.Value)
			}
		}
	}
	return all
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// AtPointer follows the JSON Pointer in a reference's fragment. It returns nil for an anchor, or if nothing is there.
func AtPointer(n *source.Node, pointer string) *source.Node {
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	steps := strings.Split(pointer, "/")
	if steps[0] != "" {
		return nil
	}
	for _, step := range steps[1:] {
		n = below(n, pointerEscapes.Replace(step))
	}
	return n
}

// below returns a map's value or a list's item; nil if there is none.
func below(n *source.Node, step string) *source.Node {
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Elements()) {
		return n.Items[i]
	}
	return n.Get(step)
}

// NamesType reports whether a written schema's type keyword has one of the types.
func NamesType(schema *source.Node, types ...string) bool {
	named := func(n *source.Node) bool { return slices.Contains(types, n.Scalar()) }
	return named(schema.Get("type")) || slices.ContainsFunc(schema.Get("type").Elements(), named)
}
