package prove

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// set is a finite set. A free set is a function from elements to Bool, in which only the
// elements of its universe count.
//
// Each test of all elements adds one free element to the universe. For any real call, the solver can make that
// element the one that fails the test, if there is one. So every real call is a model, however large its sets are.
// The universe also keeps a model's sets finite, which z3's own sets are not.
type set struct {
	has      func(*value) string
	items    []*value  // those that are written out; with no universe, there are no others
	universe *universe // nil for a literal
}

// universe is all the elements of one type that a question mentions.
type universe struct {
	element *policy.Type
	members []*value
	seen    map[string]bool
}

// universal is a test of all elements, which is written out once the universe is whole.
type universal struct {
	name  string
	over  *set
	holds func(*value) string
}

func (e *encoder) literalSet(items []*value) *value {
	return &value{set: &set{items: items, has: func(v *value) string {
		terms := make([]string, len(items))
		for i, item := range items {
			terms[i] = e.equal(item, v)
		}
		return e.or(terms...)
	}}}
}

func (e *encoder) freeSet(element *policy.Type, shape *schema.Shape) *value {
	var parameters []string
	signature, flat := flatSorts(element, &parameters)
	if !flat {
		e.unencoded("a set whose elements hold sets, or very many attributes")
		return e.literalSet(nil)
	}
	if e.universes[signature] == nil {
		e.universes[signature] = &universe{element: element, seen: map[string]bool{}}
	}
	s, member := &set{universe: e.universes[signature]}, e.declare(boolSort, parameters...)
	s.has = func(v *value) string {
		return e.and(e.test(member, e.mention(s.universe, v)...), e.fits(v, element, shape))
	}
	e.freeSets = append(e.freeSets, s)
	return &value{set: s}
}

// mention adds an element to a universe, and returns its scalars.
func (e *encoder) mention(u *universe, v *value) []string {
	terms := e.flatten(v, u.element, yes)
	if key := strings.Join(terms, " "); !u.seen[key] {
		u.seen[key], u.members = true, append(u.members, v)
	}
	return terms
}

// flatSorts lists the sorts of a type's scalars, and spells the type.
func flatSorts(typ *policy.Type, list *[]string) (signature string, flat bool) {
	const most = 200
	if typ.Kind != policy.Record {
		*list = append(*list, sorts[typ.Kind])
		return fmt.Sprint(typ.Kind), typ.Kind != policy.SetOf && len(*list) <= most
	}
	for _, name := range jsonvalue.Keys(typ.Attributes) {
		if attribute := typ.Attributes[name]; typed(attribute.Type) {
			*list = append(*list, boolSort)
			inner, flat := flatSorts(attribute.Type, list)
			if !flat || len(*list) > most {
				return "", false
			}
			signature += fmt.Sprintf("%q %t %s,", name, attribute.Optional, inner)
		}
	}
	return "{" + signature + "}", true
}

var zeros = map[string]string{boolSort: no, intSort: "0", stringSort: `""`}

// flatten lists a value's scalars, with zeros for absent ones, so that equal
// records give equal lists. The value is nil if it is never there.
func (e *encoder) flatten(v *value, typ *policy.Type, there string) []string {
	if sort := sorts[typ.Kind]; sort != "" {
		if v == nil || v.sort != sort {
			return []string{zeros[sort]}
		}
		return []string{e.ite(sort, there, v.term, zeros[sort])}
	}
	var terms []string
	for _, name := range jsonvalue.Keys(typ.Attributes) {
		if attribute := typ.Attributes[name]; typed(attribute.Type) {
			present, inner := no, (*value)(nil)
			if v != nil && v.fields[name] != nil {
				present, inner = e.and(there, v.fields[name].has()), v.fields[name].get()
			}
			terms = append(append(terms, present), e.flatten(inner, attribute.Type, present)...)
		}
	}
	return terms
}

func (e *encoder) chooseSet(condition string, a, b *set) *set {
	return &set{
		items: slices.Concat(a.items, b.items), universe: cmp.Or(a.universe, b.universe),
		has: func(v *value) string { return e.ite(boolSort, condition, a.has(v), b.has(v)) },
	}
}

// every says that a test holds for each element of a set.
func (e *encoder) every(s *set, holds func(*value) string) string {
	if s.universe == nil {
		return e.everyOf(s.items, s, holds)
	}
	for _, v := range append(slices.Clone(s.items), e.freeValue(s.universe.element, nil, yes)) {
		e.mention(s.universe, v)
	}
	name := e.declare(boolSort)
	e.universals = append(e.universals, universal{name, s, holds})
	return name
}

func (e *encoder) everyOf(candidates []*value, s *set, holds func(*value) string) string {
	terms := make([]string, len(candidates))
	for i, v := range candidates {
		terms[i] = e.implies(s.has(v), holds(v))
	}
	return e.and(terms...)
}

func (e *encoder) isEmpty(s *set) string { return e.every(s, func(*value) string { return no }) }

func (e *encoder) overlap(a, b *set) string {
	if b.universe == nil {
		a, b = b, a // A literal's elements can be tried one by one.
	}
	if a.universe != nil {
		return not(e.every(a, func(v *value) string { return not(b.has(v)) }))
	}
	terms := make([]string, len(a.items))
	for i, item := range a.items {
		terms[i] = e.and(b.has(item), a.has(item))
	}
	return e.or(terms...)
}

// closeSets writes out the tests of all elements. Nothing is encoded after it.
func (e *encoder) closeSets() {
	const maxCases = 1_000_000
	cases := 0
	for _, u := range e.universals {
		if cases += len(u.over.universe.members) * (1 + len(u.over.items)); cases > maxCases {
			e.unencoded("a comparison of so many sets")
			return
		}
		e.assert(e.same(u.name, e.everyOf(u.over.universe.members, u.over, u.holds)))
	}
	// Reading a model needs these terms, and by then it is too late to define them.
	for _, s := range e.freeSets {
		for _, v := range s.universe.members {
			s.has(v)
		}
	}
}

// setWhen has each text for which one of its conditions holds.
func (e *encoder) setWhen(conditions map[string][]string) *set {
	names := jsonvalue.Keys(conditions)
	s := e.texts(names)
	s.has = func(v *value) string {
		terms := make([]string, len(names))
		for i, name := range names {
			terms[i] = e.and(e.equal(s.items[i], v), e.or(conditions[name]...))
		}
		return e.or(terms...)
	}
	return s
}
