package names

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// maxSchemaNodes ends the walk of a schema that refers to itself.
const maxSchemaNodes = 2000

// walker finds the names in one YAML document.
type walker struct {
	index    *Index
	kinds    map[string]keyKind
	bySuffix bool // an entry of kinds matches the end of a path, not only the whole path
	tools    []*workspace.Tool
	found    []Mention

	schemaNodes int
}

func (w *walker) kindOf(path string) (keyKind, bool) {
	for {
		u, ok := w.kinds[path]
		_, rest, longer := strings.Cut(path, ".")
		if ok || !longer || !w.bySuffix {
			return u, ok
		}
		path = rest
	}
}

// walk visits the node n at a dotted path. holder is the map that contains n.
func (w *walker) walk(n, holder *source.Node, path string) {
	u, known := w.kindOf(path)
	switch {
	case n.Absent():
	case u.schema != nil:
		w.schemaNodes = 0
		w.schema(n, n, u.schema)
	case u.keys != nil:
		w.keys(n, u.keys, u, path)
	case known && u.values == nil && u.code == "":
	case n.Is(source.List):
		for _, item := range n.Items {
			w.walk(item, holder, path)
		}
	case n.Is(source.Map):
		around := w.tools
		if called := n.Get("tool"); w.bySuffix && called != nil {
			w.tools = w.index.versions[withoutPin(called.Text)]
		}
		for _, field := range n.Fields {
			w.walk(field.Value, n, strings.TrimPrefix(path+"."+field.Name, "."))
		}
		w.tools = around
	case u.code == cedar:
		w.found = append(w.found, embedded(n, w.index.cedarMentions(n.Text))...)
	case u.code == cel:
		for _, m := range embedded(n, celMentions(n.Text)) {
			m.tools, m.extra = w.tools, u.extra
			w.found = append(w.found, m)
		}
	case u.values != nil && u.values[0] == tool && !u.defines:
		w.add(u.values, withoutPin(n.Text), n.Pos, nil)
	case u.defines:
		w.add(u.values, n.Text, n.Pos, holder)
	case u.values != nil:
		w.add(u.values, n.Text, n.Pos, nil)
	}
}

func withoutPin(text string) string {
	text, _, _ = strings.Cut(text, "@")
	return text
}

// add records a mention. If the mention defines the name, definition is the node to take its description from.
func (w *walker) add(parent name, text string, at source.Position, definition *source.Node) {
	m := Mention{End: len(text), name: parent.child(text), tools: w.tools, Defines: definition != nil}
	if m.Defines {
		m.about = func() string {
			if said := definition.Get("description"); said.Is(source.String) {
				return strings.TrimSpace(said.Text)
			}
			return wording.Clip(string(definition.JSON()), 400)
		}
	}
	if at.File != nil {
		w.found = append(w.found, embedded(&source.Node{Text: text, Pos: at}, []Mention{m})...)
	}
}

func (w *walker) keys(n *source.Node, parent name, u keyKind, path string) {
	if n.Is(source.String) && path != "" { // The first key, before its colon is typed.
		w.add(parent, n.Text, n.Pos, nil)
	}
	for _, item := range n.Items {
		w.keys(item, parent, u, "")
	}
	for _, field := range n.Fields {
		if u.defines {
			w.add(parent, field.Name, field.Pos, field.Value)
		} else {
			w.add(parent, field.Name, field.Pos, nil)
		}
		if u.nested {
			w.keys(field.Value, parent.child(field.Name), u, "")
		} else {
			w.walk(field.Value, n, path+".*")
		}
	}
}

// schema records each property of a JSON Schema as a definition. The properties of a list's items are named as if
// they were the list's own.
func (w *walker) schema(root, n *source.Node, parent name) {
	if w.schemaNodes++; !n.Is(source.Map) || w.schemaNodes > maxSchemaNodes {
		return
	}
	properties := n.Get("properties").Entries()
	for _, property := range properties {
		w.add(parent, property.Name, property.Pos, property.Value)
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		for _, branch := range n.Get(key).Elements() {
			w.schema(root, branch, parent)
		}
	}
	if pointer, local := strings.CutPrefix(n.Get("$ref").Scalar(), "#/"); local {
		target := root
		for step := range strings.SplitSeq(pointer, "/") {
			target = target.Get(step)
		}
		w.schema(root, target, parent)
	}
	w.schema(root, n.Get("items"), parent)
	for _, property := range properties {
		w.schema(root, property.Value, parent.child(property.Name))
	}
}
