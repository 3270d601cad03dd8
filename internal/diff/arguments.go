package diff

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// These give the rule for each kind of schema difference. A wider output schema has no entry and falls to
// schemaChanged, because it goes both ways: it shows results that were withheld, and it promises less.
var (
	inputRules = map[schemadiff.Effect]*Rule{
		schemadiff.Narrower: schemaNarrowed, schemadiff.Removed: schemaNarrowed,
		schemadiff.Wider: schemaWidened, schemadiff.Added: schemaWidened, schemadiff.Reworded: wordingChanged,
	}
	outputRules = map[schemadiff.Effect]*Rule{schemadiff.Narrower: schemaNarrowed, schemadiff.Reworded: wordingChanged}
)

func sameSchema(was, is *schema.Schema) bool {
	return bytes.Equal(was.Node.JSON(), is.Node.JSON()) || was.Node.Equal(is.Node)
}

func (p pair) input() {
	was, is := p.old.Input, p.new.Input
	if sameSchema(was, is) {
		return
	}
	found := schemadiff.Arguments(was.Compiled, is.Compiled)
	// An argument is taken if any branch of the schema declares it, whatever the others say.
	branchOnly := func(names []string, effect schemadiff.Effect, what string) {
		for _, name := range names {
			if !slices.ContainsFunc(found, func(d schemadiff.Difference) bool { return d.Path == name && d.Effect != schemadiff.Reworded }) {
				found = append(found, schemadiff.Difference{Path: name, Effect: effect, What: what})
			}
		}
	}
	branchOnly(schemadiff.Without(was.Shape.Names(), is.Shape.Names()), schemadiff.Removed, "was removed")
	branchOnly(schemadiff.Without(is.Shape.Names(), was.Shape.Names()), schemadiff.Added, "was added")
	p.schema(found, inputRules, was, is, "the input", "the argument ")
	p.defaults(expr.Read{Variable: graph.Args}, was.Shape, is.Shape, false, map[[2]*schema.Shape]bool{})
}

func (p pair) output() {
	switch was, is := p.old.Output, p.new.Output; {
	case was == nil && is == nil:
	case was == nil:
		p.showing("", canonical(is.Node)).add(schemaNarrowed, "output_schema was added, and withholds a result that does not fit", schemaDigest(is))
	case is == nil:
		p.showing(canonical(was.Node), "").add(schemaChanged, "output_schema was removed", schemaDigest(was))
	case !sameSchema(was, is):
		p.schema(schemadiff.Values(was.Compiled, is.Compiled), outputRules, was, is, "the result", "the result's ")
	}
}

func (p pair) schema(found []schemadiff.Difference, rules map[schemadiff.Effect]*Rule, was, is *schema.Schema, whole, part string) {
	before, after := schemaDigest(was), schemaDigest(is)
	for _, d := range found {
		what, s := whole, p.showing(d.Was, d.Is)
		if d.Path != "" {
			what, s = part+d.Path, s.placed(is.Node.Get("properties").Get(d.Argument()))
			s.argument = d.Argument()
		}
		r := cmp.Or(rules[d.Effect], schemaChanged)
		// If the object accepted any name, declaring a property goes both ways: it restricts the value, and it
		// makes the value visible to policies.
		if d.Open || d.Effect == schemadiff.Removed && d.Path != d.Argument() {
			r = schemaChanged
		}
		s.add(r, what+" "+d.What, d.Path, d.Effect, before, after, d.Was, d.Is)
	}
}

// defaults compares the default values under a place in the arguments. tied means that an enclosing schema
// constrains several values together, and so may refuse one default but not another.
func (p pair) defaults(at expr.Read, was, is *schema.Shape, tied bool, seen map[[2]*schema.Shape]bool) {
	if was == nil || is == nil || seen[[2]*schema.Shape{was, is}] {
		return // A new place is a change of the schema.
	}
	seen[[2]*schema.Shape{was, is}] = true
	under := func(step string) expr.Read {
		return expr.Read{Variable: at.Variable, Steps: slices.Concat(at.Steps, []string{step})}
	}
	tied = tied || slices.ContainsFunc(is.Schemas, tiesValues)
	for _, name := range is.Names() {
		old, current, place := was.Properties[name], is.Properties[name], under(name)
		if old == nil {
			continue
		}
		if before, after := defaultOf(old), defaultOf(current); before != after {
			r := defaultChanged
			switch required := slices.Contains(is.Required, name); {
			// A schema can decide a `has` at compile time, and so remove a policy from the tool. Both sides'
			// graphs are therefore asked.
			case tied || p.base.Graph.ReadsCall(p.old, graph.Args, place.Steps) || p.head.Graph.ReadsCall(p.new, graph.Args, place.Steps):
				r = checkEdited
			case required && before == "":
				r = schemaWidened
			case required && after == "":
				r = schemaNarrowed
			}
			s := p.placed(p.new.Input.Node.Get("properties").Get(place.Name()))
			s.kind = "default"
			s.changed(r, "the default of "+place.String()[len("args."):], before, after)
		}
		p.defaults(place, old, current, tied, seen)
	}
	p.defaults(under(expr.AnyIndex), was.Items, is.Items, tied, seen)
}

func defaultOf(shape *schema.Shape) string {
	if shape.Default == nil {
		return ""
	}
	return string(jsonvalue.Canonical(*shape.Default))
}

func tiesValues(s *jsonschema.Schema) bool {
	return s.If != nil || s.Not != nil || s.Enum != nil || s.Const != nil || s.Contains != nil || s.UniqueItems || s.MinProperties != nil || s.MaxProperties != nil ||
		len(s.AnyOf)+len(s.OneOf)+len(s.Dependencies)+len(s.DependentRequired)+len(s.DependentSchemas) > 0
}
