package schema

import (
	"cmp"
	"errors"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// The validator caches nothing, so it checks a subschema twice if two $refs lead to it. In a recursive union, such as
// a filter of ands and ors, the work doubles with each level of the value, and it cannot be interrupted. So the work
// is estimated first, and a value that needs too much is refused.

// maxRepeats is how many repeated checks a validation may need. It is allowed in addition to one check of each part
// of the value against each subschema.
const maxRepeats = 100_000

// maxMaps limits the size of a schema as it is written, because the time to compile it is quadratic in its size.
const maxMaps = 20_000

func countMaps(n *source.Node) (count int) {
	if n.Kind == source.Map {
		count++
	}
	for _, item := range n.Items {
		count += countMaps(item)
	}
	for _, field := range n.Fields {
		count += countMaps(field.Value)
	}
	return count
}

var errTooManyParts = errors.New("the schema is past the limit of 100,000 parts, with $ref expanded")

// effort estimates how much work a validation will be. It is nil for a schema in which no subschema is reached twice.
type effort struct {
	// alongside holds, for each part of the schema, those that apply to the same value.
	alongside map[*jsonschema.Schema][]*jsonschema.Schema
}

// effortOf refuses a schema that is too much work for any value.
func effortOf(root *jsonschema.Schema) (*effort, error) {
	e, shared := &effort{alongside: map[*jsonschema.Schema][]*jsonschema.Schema{}}, false
	for queue := []*jsonschema.Schema{root}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if _, seen := e.alongside[s]; seen {
			shared = true
			continue
		}
		e.alongside[s] = alongside(s, Conjunct|Alternative|Conditional|Test)
		for _, child := range Children(s) {
			queue = append(queue, child)
		}
	}
	if !shared {
		return nil, nil
	}
	for s := range e.alongside {
		if !e.allows(s, nil) {
			return nil, errTooManyParts
		}
	}
	return e, nil
}

// allows reports whether validating a value stays within maxRepeats.
func (e *effort) allows(s *jsonschema.Schema, value any) bool {
	if e == nil {
		return true
	}
	left := maxRepeats + len(e.alongside)*countValues(value)
	return e.walk(s, value, make([]*jsonschema.Schema, 0, 8), &left)
}

// walk visits every subschema that the validator might, and reports whether the budget in left was enough. Like the
// validator, it stops at a schema that it is already applying to this value.
func (e *effort) walk(s *jsonschema.Schema, value any, open []*jsonschema.Schema, left *int) bool {
	if s == nil || slices.Contains(open, s) {
		return true
	}
	*left--
	within := *left >= 0
	open = append(open, s)
	untaken := s.Then
	if within = within && e.walk(s.If, value, open, left); within && s.If != nil && s.If.Validate(value) == nil {
		untaken = s.Else
	}
	for _, other := range e.alongside[s] {
		within = within && (other == s.If || other == untaken || e.walk(other, value, open, left))
	}
	inner := func(s *jsonschema.Schema, value any) { within = within && e.walk(s, value, open[len(open):], left) }
	switch value := value.(type) {
	case []any:
		_, rest := Items(s)
		for i, item := range value {
			inner(cmp.Or(itemAt(s, i), rest, s.UnevaluatedItems), item)
			inner(s.Contains, item)
		}
	case jsonvalue.Object:
		for name, item := range value {
			others := cmp.Or(Of(s.AdditionalProperties), s.UnevaluatedProperties)
			for pattern, patterned := range s.PatternProperties {
				if within && pattern.MatchString(name) {
					inner(patterned, item)
					others = nil
				}
			}
			inner(cmp.Or(s.Properties[name], others), item)
		}
	}
	return within
}

func countValues(value any) int {
	count := 1
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			count += countValues(item)
		}
	case jsonvalue.Object:
		for _, item := range value {
			count += countValues(item)
		}
	}
	return count
}
