package prove

import (
	"math/big"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// origin says where a free value comes from, and so what is certain of it.
type origin int

const (
	fromModel      origin = iota // JSON that has passed its schema
	fromTool                     // any JSON; its schema only helps to choose an example
	fromExpression               // anything, errors included
)

// listedItems is how many items of a free list have variables of their own. What
// depends on more of them is left free.
const listedItems = 3

// freeParts is what a question has read of a free list or map.
type freeParts struct {
	shape   *schema.Shape
	size    string // "" until it is read
	items   map[int]*dynamic
	fields  []keyed
	lookups []lookup
}

// keyed is a map's value under a key, which is a term.
type keyed struct {
	key   string
	value *dynamic
}

// lookup is a test of whether a list holds an item.
type lookup struct {
	item   *dynamic
	answer string
}

var kindTypes = [kinds]jsonvalue.Types{
	null: jsonvalue.NullType, boolKind: jsonvalue.BooleanType, intKind: jsonvalue.IntegerType, doubleKind: jsonvalue.NumberType,
	stringKind: jsonvalue.StringType, listKind: jsonvalue.ArrayType, mapKind: jsonvalue.ObjectType,
}

// admits reports whether expressions can see a value of a kind where a schema holds.
func admits(shape *schema.Shape, k kind) bool {
	return shape.Types()&kindTypes[k] != 0 && (k != intKind || !shape.Double()) && (k != doubleKind || !shape.Only(jsonvalue.IntegerType))
}

// anyValue makes a free value. As in freeValue, the schema constrains it only where the term there holds.
func (e *encoder) anyValue(from origin, shape *schema.Shape, there string, required bool) *dynamic {
	var possible []kind
	for k := range kinds {
		switch {
		case k == absent && (!required || from != fromModel && shape != nil), k != absent && from == fromExpression,
			kindTypes[k] != 0 && from == fromTool, admits(shape, k):
			possible = append(possible, k)
		}
	}
	d := e.ofAnyKind(possible)
	d.parts = &freeParts{shape: shape, items: map[int]*dynamic{}}
	assume := func(k kind, fact string) {
		if fact = e.implies(e.and(there, d.is[k]), fact); from == fromModel {
			e.assert(fact)
		} else {
			e.wantExact(fact)
		}
	}
	for _, k := range possible {
		if from == fromTool && !admits(shape, k) && (k != absent || required) {
			assume(k, no)
		}
	}
	e.giveScalars(d, from, shape)
	for _, part := range schemasOf(shape) {
		assume(intKind, e.bounds(d.whole, policy.Long, part))
		assume(doubleKind, e.realBounds(d.real, part))
		assume(stringKind, e.lengths(d.text, part))
		for _, choices := range schema.Choices(part) {
			assume(stringKind, e.oneOf(text(d.text), policy.Long, choices))
			assume(boolKind, e.oneOf(boolean(d.truth), policy.Long, choices))
			assume(intKind, e.oneOf(number(d.whole), policy.Long, choices))
			assume(doubleKind, e.oneOfReals(d.real, choices))
		}
	}
	e.giveParts(d, from, there, func(fact string) { assume(listKind, fact) })
	return d
}

func (e *encoder) ofAnyKind(possible []kind) *dynamic {
	if len(possible) == 0 {
		return of(null) // Nothing fits the schema.
	}
	d, left := of(possible[0]), yes
	for i, k := range possible {
		chosen := yes
		if i < len(possible)-1 {
			chosen = e.declare(boolSort)
		}
		d.is[k], left = e.and(left, chosen), e.and(left, not(chosen))
	}
	return d
}

func (e *encoder) giveScalars(d *dynamic, from origin, shape *schema.Shape) {
	if d.is[boolKind] != no {
		d.truth = e.declare(boolSort)
	}
	if d.is[intKind] != no {
		d.whole = e.declare(intSort)
		e.assert(e.inRange(d.whole))
	}
	if d.is[stringKind] != no {
		d.text = e.declare(stringSort)
	}
	switch {
	case from == fromExpression:
		d.real, d.mayOverflow = e.declare(realSort), true
		return
	case d.is[doubleKind] != no:
		exact := e.anyDouble(d, from == fromModel && e.fourPlaces)
		if from == fromModel { // The digits that the model sent are never rounded.
			d.amount = exact
		}
		if whole := e.multipleOf(exact.scaled, decimalScale); shape.Double() {
			e.prefer(whole)
		} else { // With no schema to say otherwise, a whole number is read as an integer.
			e.wantExact(not(e.and(d.is[doubleKind], whole)))
		}
	}
	if d.is[intKind] != no {
		e.prefer(e.same(d.whole, "1"))
		e.prefer(e.between(d.whole, 0, 1000))
	}
	if d.is[stringKind] != no {
		e.preferText(d.text, shape)
	}
}

func (e *encoder) giveParts(d *dynamic, from origin, there string, assumeOfList func(string)) {
	parts, shape := d.parts, d.parts.shape
	d.listed = listedItems
	d.size = sync.OnceValue(func() string {
		parts.size = e.declare(intSort)
		e.assert(e.between(parts.size, 0, 1<<62))
		for _, part := range schemasOf(shape) {
			assumeOfList(e.within(parts.size, part.MinItems, part.MaxItems))
		}
		if from != fromExpression {
			e.wantExact(e.compare("<=", parts.size, integer(longestExample)))
			e.prefer(e.compare("<=", parts.size, "1"))
		}
		return parts.size
	})
	d.item = memoized(func(i int) *dynamic {
		var items *schema.Shape
		if shape != nil && !shape.Tuple() {
			items = shape.Items
		}
		parts.items[i] = e.anyValue(from, items, e.and(there, d.is[listKind], e.longerThan(d, i)), true)
		return parts.items[i]
	})
	d.field = memoized(func(key string) *dynamic {
		var property *schema.Shape
		required := false
		if isLiteral(key) && shape != nil {
			name := e.unquote(key)
			property = shape.Properties[name]
			required = slices.Contains(shape.Required, name) || from == fromModel && property != nil && property.Default != nil
		}
		value := e.anyValue(from, property, e.and(there, d.is[mapKind]), required)
		found := value
		for _, earlier := range slices.Backward(parts.fields) {
			found = e.either(e.same(key, earlier.key), earlier.value, found)
		}
		parts.fields = append(parts.fields, keyed{key, value})
		return found
	})
}

func (e *encoder) longerThan(list *dynamic, length int) string {
	return e.compare(">", list.size(), integer(int64(length)))
}

func (e *encoder) realBounds(term string, part *jsonschema.Schema) string {
	var facts []string
	for i, limit := range []*big.Rat{part.Minimum, part.ExclusiveMinimum, part.Maximum, part.ExclusiveMaximum} {
		if limit != nil {
			facts = append(facts, e.test([]string{">=", ">", "<=", "<"}[i], term, rational(limit)))
		}
	}
	return e.and(facts...)
}

func (e *encoder) oneOfReals(term string, choices []any) string {
	var terms []string
	for _, choice := range choices {
		if n, ok := choice.(jsonvalue.Number); ok {
			terms = append(terms, e.same(term, rational(jsonvalue.Decimal(n).Rat())))
		}
	}
	return e.or(terms...)
}

// leftFree is the branch for what has no encoding: it may give anything, or fail.
func (e *encoder) leftFree(when, what string) branch {
	return branch{when, func() *dynamic {
		if when != yes {
			e.wantExact(not(when))
		} else {
			e.noteFree(what)
		}
		return e.anyValue(fromExpression, nil, yes, true)
	}}
}

// perhaps returns a test whose result is free where when holds, and false elsewhere.
func (e *encoder) perhaps(when string) string {
	if when == no {
		return no
	}
	e.wantExact(not(when))
	return e.and(when, e.declare(boolSort))
}
