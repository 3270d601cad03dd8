package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// subschema is one part of a schema, both as it was written and as it was compiled.
type subschema struct {
	node     *source.Node
	compiled *jsonschema.Schema // nil if no value can reach it
	root     *source.Node
	parent   *subschema
	keyword  string          // of the parent, that holds it
	name     string          // of the property, if the keyword is properties
	pos      source.Position // of its key, if it has one

	depth   int  // the number of properties that lead to it
	inList  bool // it is, or is part of, an item
	viaRef  bool // other paths may lead to it too
	refines bool // it adds a condition to a value that is declared elsewhere
}

// subschemasOf lists every subschema once, outermost first.
func subschemasOf(root *schema.Schema) []*subschema {
	if root == nil {
		return nil
	}
	w := walker{seen: map[*source.Node]bool{root.Node: true}}
	w.visit(&subschema{node: root.Node, compiled: root.Compiled, root: root.Node, pos: root.Node.Pos})
	// A definition that nothing uses is still sent to the provider. The list grows as it is read.
	for i := 0; i < len(w.found); i++ {
		for step, field := range schema.WrittenChildren(w.found[i].node) {
			if step.Role() == schema.Definition {
				w.once(w.found[i].child(step, field, nil))
			}
		}
	}
	return w.found
}

type walker struct {
	found []*subschema
	seen  map[*source.Node]bool
}

func (w *walker) once(at *subschema) {
	if !w.seen[at.node] {
		w.seen[at.node] = true
		w.visit(at)
	}
}

func (w *walker) visit(at *subschema) {
	w.found = append(w.found, at)
	compiled, ref := maps.Collect(schema.Children(at.compiled)), schema.Step{Keyword: "$ref"}
	if target := at.target(at.node); target != nil {
		w.once(at.child(ref, source.Field{Pos: target.Pos, Value: target}, compiled[ref]))
	}
	for step, field := range schema.WrittenChildren(at.node) {
		if step.Role() != schema.Definition && (field.Value.Is(source.Map) || step.Keyword == "properties") {
			w.visit(at.child(step, field, compiled[step]))
		}
	}
}

func (at *subschema) child(step schema.Step, field source.Field, compiled *jsonschema.Schema) *subschema {
	child := *at
	child.parent, child.keyword, child.name = at, step.Keyword, ""
	child.node, child.pos, child.compiled = field.Value, field.Pos, compiled
	child.viaRef = at.viaRef || step.Keyword == "$ref"
	child.inList = at.inList || step.Role() == schema.Item
	child.refines = at.refines || step.Role()&(schema.Conditional|schema.Test|schema.Definition) != 0
	if step.Keyword == "properties" {
		child.name = field.Name
		child.depth++
		for outer := at; slices.Contains([]string{"allOf", "anyOf", "oneOf"}, outer.keyword); outer = outer.parent {
			child.refines = child.refines || outer.parent.node.Get("properties").Get(field.Name) != nil
		}
	}
	return &child
}

// target returns what a schema's $ref points to. The loader has made the root self-contained.
func (at *subschema) target(n *source.Node) *source.Node {
	if pointer, local := strings.CutPrefix(n.Get("$ref").Scalar(), "#"); local {
		return schema.AtPointer(at.root, pointer)
	}
	return nil
}

// combined returns the schema with those that it refers to or combines.
func (at *subschema) combined() []*source.Node {
	const enough = 64 // Keeps the cost in bounds where every argument refers to one huge union.
	return schema.Combined(at.node, enough, at.target)
}

// declares reports whether this is where a property is declared.
func (at *subschema) declares() bool {
	return at.keyword == "properties" && !at.refines && at.node.Text != "false"
}

// path returns the names of the properties that lead to it.
func (at *subschema) path() []string {
	var names []string
	for ; at != nil; at = at.parent {
		if at.keyword == "properties" {
			names = append(names, at.name)
		}
	}
	slices.Reverse(names)
	return names
}

// label names it in a message: "amount in refund_order".
func (at *subschema) label(t *tool) string {
	if at.depth == 0 {
		return "the schema of " + t.Name
	}
	return strings.Join(at.path(), ".") + " in " + t.Name
}

// find returns a keyword's value in the schema, or in any schema that it refers to or combines. A keyword in one
// branch of a union counts for the whole, so a rule that asks for it may miss a case but gives no false alarm.
func (at *subschema) find(keywords ...string) *source.Node {
	for _, facet := range at.combined() {
		for _, keyword := range keywords {
			if value := facet.Get(keyword); value != nil {
				return value
			}
		}
	}
	return nil
}

// can reports whether the schema, or a branch of it, names one of the types.
func (at *subschema) can(types ...string) bool {
	return slices.ContainsFunc(at.combined(), func(facet *source.Node) bool { return schema.NamesType(facet, types...) })
}

// items returns the schema of a list's items, or nil.
func (at *subschema) items() *subschema {
	if items := at.find("items"); items.Is(source.Map) {
		return at.child(schema.Step{Keyword: "items"}, source.Field{Pos: at.pos, Value: items}, nil)
	}
	return nil
}

func (at *subschema) description() string { return strings.TrimSpace(text(at.find("description"))) }

func text(n *source.Node) string {
	if !n.Is(source.String) {
		return ""
	}
	return n.Text
}
