package lint

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// place is one subschema, both as it was written and as it was compiled.
type place struct {
	node     *source.Node
	compiled *jsonschema.Schema // nil if no value can reach it
	root     *source.Node
	parent   *place
	keyword  string          // of the parent, that holds it
	name     string          // of the property, if the keyword is properties
	pos      source.Position // of its key, if it has one

	depth   int  // the number of properties that lead to it
	inList  bool // it is, or is part of, an item
	viaRef  bool // other paths may lead to it too
	refines bool // it adds a condition to a value that is declared elsewhere
}

// placesOf lists every subschema once, outermost first.
func placesOf(schema *schema.Schema) []*place {
	if schema == nil {
		return nil
	}
	w := walker{seen: map[*source.Node]bool{schema.Node: true}}
	w.visit(&place{node: schema.Node, compiled: schema.Compiled, root: schema.Node, pos: schema.Node.Pos})
	// A definition that nothing uses is still sent to the provider. The list grows as it is read.
	for i := 0; i < len(w.places); i++ {
		for _, keyword := range []string{"$defs", "definitions"} {
			for _, field := range fields(w.places[i].node.Get(keyword)) {
				w.once(w.places[i].child(keyword, field, nil))
			}
		}
	}
	return w.places
}

type walker struct {
	places []*place
	seen   map[*source.Node]bool
}

func (w *walker) once(at *place) {
	if !w.seen[at.node] {
		w.seen[at.node] = true
		w.visit(at)
	}
}

func (w *walker) visit(at *place) {
	w.places = append(w.places, at)
	for _, field := range at.node.Fields {
		compiled := func(key string, index int) *jsonschema.Schema {
			return compiledChild(at.compiled, field.Name, key, index)
		}
		switch field.Name {
		case "$ref":
			if target := resolve(at.root, field.Value.Text); target != nil {
				w.once(at.child(field.Name, source.Field{Pos: target.Pos, Value: target}, compiled("", 0)))
			}
		case "properties", "patternProperties", "dependentSchemas":
			for _, entry := range field.Value.Fields {
				w.visit(at.child(field.Name, entry, compiled(entry.Name, 0)))
			}
		case "allOf", "anyOf", "oneOf", "prefixItems", "items", "additionalItems", "unevaluatedItems", "contains",
			"additionalProperties", "unevaluatedProperties", "propertyNames", "not", "if", "then", "else":
			if field.Value.Is(source.Map) {
				w.visit(at.child(field.Name, field, compiled("", 0)))
			}
			for i, item := range field.Value.Items {
				w.visit(at.child(field.Name, source.Field{Pos: item.Pos, Value: item}, compiled("", i)))
			}
		}
	}
}

func (at *place) child(keyword string, field source.Field, compiled *jsonschema.Schema) *place {
	child := *at
	child.parent, child.keyword, child.name = at, keyword, ""
	child.node, child.pos, child.compiled = field.Value, field.Pos, compiled
	switch keyword {
	case "properties":
		child.name = field.Name
		child.depth++
		for outer := at; outer.parent != nil && slices.Contains(unions, outer.keyword); outer = outer.parent {
			child.refines = child.refines || outer.parent.node.Get("properties").Get(field.Name) != nil
		}
	case "items", "prefixItems", "additionalItems", "unevaluatedItems":
		child.inList = true
	case "$ref":
		child.viaRef = true
	case "not", "if", "then", "else", "contains", "propertyNames", "dependentSchemas", "$defs", "definitions":
		child.refines = true
	}
	return &child
}

var unions = []string{"allOf", "anyOf", "oneOf"}

// compiledChild finds the compiled form of a subschema that describes a value; else nil.
func compiledChild(s *jsonschema.Schema, keyword, key string, index int) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	var list []*jsonschema.Schema
	switch keyword {
	case "$ref":
		return s.Ref
	case "properties":
		return s.Properties[key]
	case "additionalProperties":
		others, _ := s.AdditionalProperties.(*jsonschema.Schema)
		return others
	case "items":
		if one, ok := s.Items.(*jsonschema.Schema); ok {
			return one
		}
		if list, _ = s.Items.([]*jsonschema.Schema); list == nil {
			return s.Items2020
		}
	case "prefixItems":
		list = s.PrefixItems
	case "allOf":
		list = s.AllOf
	case "anyOf":
		list = s.AnyOf
	case "oneOf":
		list = s.OneOf
	}
	if index < len(list) {
		return list[index]
	}
	return nil
}

// resolve follows a pointer within the schema, which the loader has made self-contained.
func resolve(root *source.Node, ref string) *source.Node {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	n := root
	for _, step := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && n.Is(source.List) && i >= 0 && i < len(n.Items) {
			n = n.Items[i]
		} else {
			n = n.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return n
}

// declares reports whether the place is where a property is declared.
func (at *place) declares() bool {
	return at.keyword == "properties" && !at.refines && at.node.Text != "false"
}

// path returns the names of the properties that lead to the place.
func (at *place) path() []string {
	var names []string
	for ; at != nil; at = at.parent {
		if at.keyword == "properties" {
			names = append(names, at.name)
		}
	}
	slices.Reverse(names)
	return names
}

// label names the place in a message: "amount in refund_order".
func (at *place) label(t *tool) string {
	if at.depth == 0 {
		return "the schema of " + t.Name
	}
	return strings.Join(at.path(), ".") + " in " + t.Name
}

// find returns a keyword's value in the schema, or in any that it refers to or
// combines. A branch counts for the whole, so a rule that wants it errs towards silence.
func (at *place) find(keywords ...string) *source.Node {
	for _, facet := range facets(at.root, at.node) {
		for _, keyword := range keywords {
			if value := facet.Get(keyword); value != nil {
				return value
			}
		}
	}
	return nil
}

// can reports whether the schema, or a branch of it, names one of the types.
func (at *place) can(types ...string) bool {
	return slices.ContainsFunc(facets(at.root, at.node), func(facet *source.Node) bool { return hasType(facet, types...) })
}

// items returns the place of a list's items, or nil.
func (at *place) items() *place {
	if items := at.find("items"); items.Is(source.Map) {
		return at.child("items", source.Field{Pos: at.pos, Value: items}, nil)
	}
	return nil
}

func (at *place) description() string { return strings.TrimSpace(text(at.find("description"))) }

func facets(root, n *source.Node) []*source.Node {
	const enough = 64 // Keeps the cost in bounds where every argument refers to one huge union.
	all := []*source.Node{n}
	for i := 0; i < len(all) && len(all) < enough; i++ {
		if ref := all[i].Get("$ref"); ref != nil {
			if target := resolve(root, ref.Text); target != nil && !slices.Contains(all, target) {
				all = append(all, target)
			}
		}
		for _, keyword := range unions {
			all = append(all, items(all[i].Get(keyword))...)
		}
	}
	return all
}

func hasType(schema *source.Node, types ...string) bool {
	named := func(n *source.Node) bool { return slices.Contains(types, text(n)) }
	return named(schema.Get("type")) || slices.ContainsFunc(items(schema.Get("type")), named)
}

func text(n *source.Node) string {
	if !n.Is(source.String) {
		return ""
	}
	return n.Text
}

func items(n *source.Node) []*source.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

func fields(n *source.Node) []source.Field {
	if n == nil {
		return nil
	}
	return n.Fields
}
