package diff

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// presence reports the arguments that a call may now leave out, or now send, where
// a check asks whether they are there, and returns their paths. The schema only
// accepts more, but a call that the check stopped now has a way round it.
func (p pair) presence() (paths []string) {
	for _, argument := range p.arguments().children() {
		report := func(parent, at place) {
			if what := p.loosened(parent, at); what != "" {
				paths = append(paths, at.path)
				p.about(at).add(Widening, "the argument "+at.path+" "+what+", and a check tests for it, which may let refused calls run")
			}
		}
		report(p.arguments(), argument)
		argument.walk(func(parent place) {
			for _, at := range parent.children() {
				report(parent, at)
			}
		})
	}
	return paths
}

// loosened says how a property has come to offer a way round a check, or "".
func (p pair) loosened(parent, at place) string {
	if at.name == contract.AnyIndex || orEmpty(parent.is).Properties[at.name] == nil {
		return ""
	}
	asks := func(test func(*contract.Expr, string) bool) bool {
		return slices.ContainsFunc(deciding(p.was.Contract), func(e *contract.Expr) bool { return readsArgument(e, at.argument) && test(e, at.name) })
	}
	switch {
	case orEmpty(parent.was).Properties[at.name] == nil:
		// Expressions see an undeclared field too, so for them only a top-level one is new.
		if p.escapesPolicy(at) || !takes(p.was.Input.Shape, at.argument) && asks(spells) {
			return "was added"
		}
	case at.was.Default != nil && at.is.Default == nil: // defaults tells it.
	case alwaysThere(parent.was, at.name) && !alwaysThere(parent.is, at.name):
		if p.escapesPolicy(at) || asks(testsFor) {
			return "may now be left out or null"
		}
	case !at.was.Nullable() && at.is.Nullable():
		// To `has` null is absent, which the argument could be before. To `in` it is there.
		if asks(quotes) {
			return "may now be null"
		}
	}
	return ""
}

func alwaysThere(object *contract.Shape, name string) bool {
	property := object.Properties[name]
	return (slices.Contains(object.Required, name) || property.Default != nil) && !property.Nullable()
}

// escapesPolicy reports whether a forbid that could match before, or a permit that can now, mentions a place.
func (p pair) escapesPolicy(at place) bool {
	among := func(s *side, program *policy.Program, forbid bool) bool {
		return slices.ContainsFunc(program.Applicable(), func(one *policy.Policy) bool {
			return one.Forbid == forbid && s.mentions(one, at.argument) && s.mentions(one, at.name)
		})
	}
	return among(p.base, p.was.Policy, true) || among(p.head, p.is.Policy, false)
}

// testsFor reports whether an expression may ask if a field is there. One that only
// reads it fails without it, which refuses the call.
func testsFor(e *contract.Expr, name string) bool {
	return quotes(e, name) || slices.ContainsFunc(e.Reads, func(read contract.Reference) bool {
		return (read.Tested || read.Use == contract.UsePresence) && slices.Contains(read.Fields, name)
	})
}
