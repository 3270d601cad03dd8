package prove

import (
	"math/big"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

const (
	decimalPlaces = policy.DecimalPlaces
	decimalScale  = 10_000

	// longestMinimum caps the minimum length that z3 is told a string has, because it builds strings one character
	// at a time. A weaker constraint keeps proofs sound.
	longestMinimum = 32
)

func propertyOf(shape *schema.Shape, name string) *schema.Shape {
	if shape == nil {
		return nil
	}
	return shape.Properties[name]
}

func schemasOf(shape *schema.Shape) []*jsonschema.Schema {
	if shape == nil {
		return nil
	}
	return shape.Schemas
}

func needsItems(shape *schema.Shape) bool {
	for _, schema := range schemasOf(shape) {
		if schema.MinItems != nil && *schema.MinItems > 0 {
			return true
		}
	}
	return false
}

// fits says that a scalar, or a record of them, is one that Cedar can hold and
// that meets its schemas. A keyword that is not known here is left out, which
// only makes a proof cover more.
func (e *encoder) fits(v *value, typ *policy.Type, shape *schema.Shape) string {
	var facts []string
	for _, name := range jsonvalue.Keys(v.fields) {
		if attribute, f := typ.Attributes[name], v.fields[name]; typed(attribute.Type) {
			facts = append(facts, e.implies(f.has(), e.fits(f.get(), attribute.Type, propertyOf(shape, name))))
		}
	}
	if v.sort == "" {
		return e.and(facts...)
	}
	if v.sort == intSort {
		facts = append(facts, e.inRange(v.term))
	}
	for _, part := range schemasOf(shape) {
		for _, choices := range schema.Choices(part) {
			facts = append(facts, e.oneOf(v, typ.Kind, choices))
		}
		switch v.sort {
		case intSort:
			facts = append(facts, e.bounds(v.term, typ.Kind, part))
		case stringSort:
			facts = append(facts, e.lengths(v.term, part))
		}
	}
	return e.and(facts...)
}

func (e *encoder) oneOf(v *value, kind policy.Kind, choices []any) string {
	var terms []string
	for _, choice := range choices {
		switch choice := choice.(type) {
		case string:
			if v.sort == stringSort {
				terms = append(terms, e.same(v.term, e.quote(choice)))
			}
		case bool:
			if v.sort == boolSort {
				terms = append(terms, e.same(v.term, truth(choice)))
			}
		case jsonvalue.Number:
			if v.sort != intSort {
				continue
			}
			n := scaled(jsonvalue.Decimal(choice).Rat(), kind)
			if !n.IsInt() || !n.Num().IsInt64() {
				return yes // Leaving this choice out would hide the calls that make it.
			}
			terms = append(terms, e.same(v.term, bigInteger(n.Num())))
		}
	}
	return e.or(terms...)
}

// unitsOf is how many units of a Cedar type make one.
func unitsOf(kind policy.Kind) int64 {
	if kind == policy.Decimal {
		return decimalScale
	}
	return 1
}

// scaled counts a number in those units.
func scaled(n *big.Rat, kind policy.Kind) *big.Rat {
	return new(big.Rat).Mul(n, big.NewRat(unitsOf(kind), 1))
}

func (e *encoder) bounds(term string, kind policy.Kind, schema *jsonschema.Schema) string {
	var facts []string
	bound := func(limit *big.Rat, operator, unlessWhole string) {
		if limit == nil {
			return
		}
		if limit = scaled(limit, kind); !limit.IsInt() {
			operator = unlessWhole
		}
		floor := new(big.Int).Div(limit.Num(), limit.Denom())
		facts = append(facts, e.compare(operator, term, bigInteger(floor)))
	}
	bound(schema.Minimum, ">=", ">")
	bound(schema.ExclusiveMinimum, ">", ">")
	bound(schema.Maximum, "<=", "<=")
	bound(schema.ExclusiveMaximum, "<", "<=")
	if schema.MultipleOf != nil {
		// A whole number is a multiple of p/q, in lowest terms, if it is one of p.
		step := bigInteger(scaled(schema.MultipleOf, kind).Num())
		facts = append(facts, e.same(e.apply(intSort, "mod", term, step), "0"))
	}
	return e.and(facts...)
}

func (e *encoder) lengths(term string, schema *jsonschema.Schema) string {
	var facts []string
	if schema.MinLength != nil {
		facts = append(facts, e.compare(">=", e.apply(intSort, "str.len", term), integer(int64(min(*schema.MinLength, longestMinimum)))))
	}
	if schema.MaxLength != nil && *schema.MaxLength >= 0 {
		facts = append(facts, e.compare("<=", e.apply(intSort, "str.len", term), integer(int64(*schema.MaxLength))))
	}
	return e.and(facts...)
}
