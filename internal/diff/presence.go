package diff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// presence reports the arguments that a call may now leave out, or now send, where
// a check asks whether they are there, and returns their paths. The schema only
// accepts more, but a call that the check stopped now has a way round it.
func (p pair) presence(found []schemadiff.Difference) (paths []string) {
	report := func(at place, what string) {
		if what != "" {
			paths = append(paths, at.path)
			p.about(at).add(Widening, "the argument "+at.path+" "+what+", and a check tests for it, which may let refused calls run")
		}
	}
	for _, argument := range p.arguments().children() {
		seers := p.base.seers(p.was, argument.argument)
		report(argument, p.loosened(p.arguments(), argument, seers, found))
		argument.walk(func(parent place) {
			for _, at := range parent.children() {
				report(at, p.loosened(parent, at, seers, found))
			}
		})
	}
	for _, name := range p.undeclared() {
		report(place{argument: name, path: name}, "may now be sent")
	}
	return paths
}

// loosened says how a property has come to offer a way round a check, or "".
// The seers are the expressions that its argument reaches.
func (p pair) loosened(parent, at place, seers []*expr.Expr, found []schemadiff.Difference) string {
	if at.name == schema.AnyIndex || orEmpty(parent.is).Properties[at.name] == nil {
		return ""
	}
	asks := func(test func(*expr.Expr, string) bool) bool {
		return slices.ContainsFunc(seers, func(e *expr.Expr) bool { return test(e, at.name) })
	}
	if orEmpty(parent.was).Properties[at.name] == nil {
		// Expressions see an undeclared field too, so for them it is new only if it was refused.
		if p.escapesPolicy(at) || (!takes(p.was.Input.Shape, at.argument) || closed(parent.was)) && asks(spells) {
			return "was added"
		}
		return ""
	}
	tested := func() bool { return p.escapesPolicy(at) || asks(testsFor) }
	newlyNull := !at.was.Nullable() && at.is.Nullable()
	switch {
	case at.was.Default != nil && at.is.Default == nil, alwaysThere(parent.is, at.name): // defaults tells the first.
	case alwaysThere(parent.was, at.name) && tested():
		return "may now be left out or null"
	// To `has` null is absent, which an optional argument could be before. To `in` it is there.
	case newlyNull && (asks(quotes) || p.stores(at) || demanded(parent.was, at.name) && tested()):
		return "may now be null"
	case slices.ContainsFunc(found, func(d schemadiff.Difference) bool { return p.frees(d.Frees, at) }) && tested():
		return "may now be left out, or sent, in more cases"
	}
	return ""
}

// frees reports whether a freed property may be the one at a place.
func (p pair) frees(freed *schemadiff.Freed, at place) bool {
	switch {
	case freed == nil || freed.Name != "" && freed.Name != at.name:
		return false
	case freed.Object == "":
		return freed.Name == "" || at.path == at.name
	}
	// A schema that is used twice shows its difference at the first place only.
	return at.path != at.name && (schemadiff.Difference{Path: freed.Object}.Argument() == at.argument || bytes.Contains(p.was.Input.Node.JSON(), []byte(`"$ref"`)))
}

// stores reports whether the value at a place goes by itself into a fact that is read.
// There null is absent, whatever name it is given.
func (p pair) stores(at place) bool {
	return slices.ContainsFunc(p.was.Remember, func(m *contract.Memory) bool {
		return m.Value != nil && readsArgument(m.Value, at.argument) && spells(m.Value, at.name) && len(p.readersOf("facts", m.Fact)) > 0
	})
}

// undeclared returns the names that checks look for, and that the schema now lets through without declaring them.
func (p pair) undeclared() (names []string) {
	for _, e := range p.base.seers(p.was, schema.AnyIndex) {
		for _, read := range e.Reads {
			names = append(names, read.Fields[min(1, len(read.Fields)):]...)
		}
		for _, token := range celToken.FindAllString(e.Source, -1) {
			if name := strings.Trim(token, `"'`); name != token {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(asSet(names), func(name string) bool {
		return takes(p.was.Input.Shape, name) || !takes(p.is.Input.Shape, name) || p.is.Input.Shape.Properties[name] != nil
	})
}

func closed(object *schema.Shape) bool {
	return slices.ContainsFunc(orEmpty(object).Schemas, func(s *jsonschema.Schema) bool {
		return s.AdditionalProperties == false || s.UnevaluatedProperties != nil || s.PropertyNames != nil
	})
}

// demanded reports whether an object may need a property that it does not always need.
func demanded(object *schema.Shape, name string) bool {
	return slices.ContainsFunc(object.Schemas, func(s *jsonschema.Schema) bool {
		for _, needs := range s.DependentRequired {
			if slices.Contains(needs, name) {
				return true
			}
		}
		return s.If != nil || s.MinProperties != nil || len(s.Dependencies)+len(s.DependentSchemas) > 0 ||
			slices.ContainsFunc(slices.Concat(s.AnyOf, s.OneOf), func(branch *jsonschema.Schema) bool {
				return slices.Contains(branch.Required, name)
			})
	})
}

func alwaysThere(object *schema.Shape, name string) bool {
	property := object.Properties[name]
	return (slices.Contains(object.Required, name) || property.Default != nil) && !property.Nullable()
}

// escapesPolicy reports whether a forbid that could match before, or a permit that can now, mentions a place.
func (p pair) escapesPolicy(at place) bool {
	among := func(s *side, program *policy.Program, forbid bool) bool {
		return slices.ContainsFunc(analysis.Applicable(program), func(one *policy.Policy) bool {
			return one.Forbid == forbid && s.mentions(one, at.argument) && s.mentions(one, at.name)
		})
	}
	return among(p.base, p.was.Policy, true) || among(p.head, p.is.Policy, false)
}

// testsFor reports whether an expression may ask if a field is there. One that only
// reads it fails without it, which refuses the call.
func testsFor(e *expr.Expr, name string) bool {
	return quotes(e, name) || slices.ContainsFunc(e.Reads, func(read expr.Reference) bool {
		return (read.Tested || read.Use == expr.UsePresence) && slices.Contains(read.Fields, name)
	})
}
