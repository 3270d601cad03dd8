package prove

import "github.com/dogwood-cli/dogwood/internal/policy"

// Policies and expressions have separate solver variables for the same value, and each side creates only the
// variables that it reads. The functions here assert that the two sides agree, once both have been encoded.

// link asserts that the Cedar value and the CEL value are equal, wherever the term there holds.
func (e *encoder) link(there string, v *value, typ *policy.Type, d *dynamic) {
	switch typ.Kind {
	case policy.Record:
		for _, read := range d.parts.fields {
			if !isLiteral(read.key) {
				continue
			}
			name := e.unquote(read.key)
			if f := v.fields[name]; f != nil {
				e.assert(e.implies(there, e.same(f.present, e.isPresent(read.value))))
				if f.built != nil {
					e.link(e.and(there, f.present), f.built, typ.Attributes[name].Type, read.value)
				}
			}
		}
	case policy.SetOf:
		if sorts[typ.Element.Kind] != "" && (d.parts.size != "" || d.parts.lookups != nil) {
			e.linkList(there, v.set, typ.Element.Kind, d)
		}
	default:
		// A policy refuses a call with a value that it reads and cannot hold.
		seen, fits := e.forPolicy(d, typ.Kind)
		e.assert(e.implies(there, e.and(fits, e.same(v.term, seen.term))))
	}
}

// forPolicy gives a scalar a Cedar type, and says whether it can have it.
func (e *encoder) forPolicy(d *dynamic, wanted policy.Kind) (v *value, fits string) {
	switch {
	case wanted == policy.String:
		return text(d.text), d.is[stringKind]
	case wanted == policy.Boolean:
		return boolean(d.truth), d.is[boolKind]
	case wanted == policy.Long && d.is[doubleKind] == no:
		return number(d.whole), d.is[intKind]
	}
	a := e.amountOf(d)
	v, fits = number(a.scaled), e.and(e.isNumber(d), a.fits)
	if wanted == policy.Long {
		v.term, fits = e.apply(intSort, "div", a.scaled, integer(decimalScale)), e.and(fits, e.multipleOf(a.scaled, decimalScale))
	}
	return v, e.and(fits, e.inRange(v.term))
}

// linkList says that a set has the items of a list, and no others.
func (e *encoder) linkList(there string, s *set, element policy.Kind, list *dynamic) {
	items := make([]*value, list.listed)
	for i := range items {
		var fits string
		items[i], fits = e.forPolicy(list.item(i), element)
		e.assert(e.implies(e.and(there, e.longerThan(list, i)), e.and(fits, s.has(items[i]))))
	}
	onlyThose := e.every(s, func(v *value) string {
		terms := make([]string, len(items))
		for i, item := range items {
			terms[i] = e.and(e.longerThan(list, i), e.equal(item, v))
		}
		return e.or(terms...)
	})
	e.assert(e.implies(e.and(there, not(e.longerThan(list, list.listed))), onlyThose))
	if list.parts == nil || element != policy.String {
		return
	}
	for _, asked := range list.parts.lookups {
		e.assert(e.implies(e.and(there, asked.item.is[stringKind]), e.same(asked.answer, s.has(text(asked.item.text)))))
	}
}

// listOf is a set of strings, such as the user's roles, as expressions see it.
func (e *encoder) listOf(s *set) *dynamic {
	list := e.ofAnyKind([]kind{listKind})
	list.parts = &freeParts{items: map[int]*dynamic{}}
	e.giveParts(list, fromTool, yes, nil)
	list.contains = func(item *dynamic) string {
		return e.or(e.and(item.is[stringKind], s.has(text(item.text))), e.perhaps(item.is[otherKind]))
	}
	e.atEnd = append(e.atEnd, func() {
		if list.parts.size != "" {
			e.linkList(yes, s, policy.String, list)
		}
	})
	return list
}
