package diff

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// numberTypes reports the numbers that a check now sees as doubles, or as ints, and
// returns their paths. CEL's arithmetic does not mix the two, and they divide and
// print differently. A check that only the new side has is a change of its own.
func (p pair) numberTypes() (paths []string) {
	for _, e := range deciding(p.was.Contract) {
		visit := func(at place) {
			// A new field is not read merely because the object that holds it is.
			unread := at.was == nil && at.name != schema.AnyIndex && !spells(e, at.name)
			if unread || !p.retyped(at) || slices.Contains(paths, at.path) {
				return
			}
			paths = append(paths, at.path)
			s, kinds := p.about(at), map[bool]string{true: "a double", false: "an int"}
			s.kind = numberKind
			s.add(either, fmt.Sprintf("checks now see %s as %s, not %s", at.path, kinds[at.is.Double()], kinds[at.was.Double()]))
		}
		for _, read := range e.Reads {
			if read.Variable == "args" && read.Use != expr.UsePresence {
				for _, at := range p.arguments().follow(read.Steps) {
					at.walk(visit)
				}
			}
		}
	}
	return paths
}

const numberKind = "number_type"

// retyped reports whether both sides take a whole number at a place, and give it different CEL types.
func (p pair) retyped(at place) bool {
	if at.was.Double() == at.is.Double() || at.was.Types()&at.is.Types()&jsonvalue.IntegerType == 0 {
		return false
	}
	return at.argument == schema.AnyIndex || takes(p.was.Input.Shape, at.argument) && takes(p.is.Input.Shape, at.argument)
}

func takes(input *schema.Shape, argument string) bool {
	missing, _ := input.Missing([]string{argument})
	return missing == ""
}
