package prove

import (
	"maps"
	"math"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// value is a Cedar value in terms of the solver's variables: a scalar, a record or a set.
type value struct {
	sort, term string
	fields     map[string]*field
	set        *set
}

// field is one attribute of a record. Its value is made when it is first read,
// so the solver hears only of the arguments that a policy mentions.
type field struct {
	present string
	build   func() *value
	built   *value
	tested  bool // something asked whether it is there
}

func (f *field) has() string {
	if f == nil {
		return no
	}
	f.tested = true
	return f.present
}

func (f *field) get() *value {
	if f.built == nil {
		f.built = f.build()
	}
	return f.built
}

func boolean(term string) *value { return &value{sort: boolSort, term: term} }
func number(term string) *value  { return &value{sort: intSort, term: term} }
func text(term string) *value    { return &value{sort: stringSort, term: term} }

var sorts = map[policy.Kind]string{
	policy.Boolean: boolSort, policy.Long: intSort, policy.Decimal: intSort, policy.String: stringSort,
}

// typed reports whether a policy can see values of a type.
func typed(typ *policy.Type) bool {
	return typ != nil && typ.Kind != policy.None && (typ.Kind != policy.SetOf || typed(typ.Element))
}

// maxVariables stops a schema that repeats a $ref at every level.
const maxVariables = 50_000

// freeValue makes a value that can be anything of its type. What the schema says of
// it holds only if it is there: a schema that nothing fits must not rule out the
// calls that leave it out.
func (e *encoder) freeValue(typ *policy.Type, shape *schema.Shape, there string) *value {
	switch typ.Kind {
	case policy.Record:
		record := &value{fields: map[string]*field{}}
		if e.fieldCount += len(typ.Attributes); e.fieldCount > maxVariables {
			e.unencoded("a record with so many attributes")
			return record
		}
		for _, name := range jsonvalue.Keys(typ.Attributes) {
			attribute, f := typ.Attributes[name], &field{present: yes}
			if !typed(attribute.Type) {
				continue
			}
			if attribute.Optional {
				f.present = e.declare(boolSort)
			}
			f.build = func() *value { return e.freeValue(attribute.Type, propertyOf(shape, name), e.and(there, f.present)) }
			record.fields[name] = f
		}
		return record
	case policy.SetOf:
		v := e.freeSet(typ.Element, shape.Item())
		if needsItems(shape) {
			e.assert(e.implies(there, not(e.isEmpty(v.set))))
		}
		return v
	}
	v := &value{sort: sorts[typ.Kind], term: e.declare(sorts[typ.Kind])}
	e.assert(e.implies(there, e.fits(v, typ, shape)))
	if typ.Kind == policy.Decimal {
		e.prefer(e.multipleOf(v.term, decimalScale))
	} else if v.sort == stringSort {
		e.preferText(v.term, shape)
	}
	return v
}

// inRange says that a number is one that Cedar can hold.
func (e *encoder) inRange(term string) string { return e.between(term, math.MinInt64, math.MaxInt64) }

// equal compares two values of one type.
func (e *encoder) equal(a, b *value) string {
	switch {
	case a.sort != "" && a.sort == b.sort:
		return e.same(a.term, b.term)
	case a.set != nil && b.set != nil:
		const deepest = 6 // Each level is compared both ways, which doubles the work.
		if e.setDepth == deepest {
			return e.unencoded("a comparison of sets that are nested over 6 deep")
		}
		e.setDepth++
		defer func() { e.setDepth-- }()
		return e.and(e.every(a.set, b.set.has), e.every(b.set, a.set.has))
	case a.fields == nil || b.fields == nil:
		return e.unencoded("a comparison of different types")
	}
	var terms []string
	for _, name := range namesOf(a, b) {
		x, y := a.fields[name], b.fields[name]
		if terms = append(terms, e.same(x.has(), y.has())); x != nil && y != nil {
			terms = append(terms, e.implies(x.has(), e.equal(x.get(), y.get())))
		}
	}
	return e.and(terms...)
}

func namesOf(a, b *value) []string {
	all := maps.Clone(a.fields)
	maps.Copy(all, b.fields)
	return jsonvalue.Keys(all)
}

// choose is the value of an if.
func (e *encoder) choose(condition string, a, b *value) *value {
	switch {
	case a.sort != "" && a.sort == b.sort:
		return &value{sort: a.sort, term: e.ite(a.sort, condition, a.term, b.term)}
	case a.set != nil && b.set != nil:
		return &value{set: e.chooseSet(condition, a.set, b.set)}
	case a.fields == nil || b.fields == nil:
		return boolean(e.unencoded("an if whose branches have different types"))
	}
	record := &value{fields: map[string]*field{}}
	for _, name := range namesOf(a, b) {
		x, y := a.fields[name], b.fields[name]
		record.fields[name] = &field{present: e.ite(boolSort, condition, x.has(), y.has()), build: func() *value {
			switch {
			case x == nil:
				return y.get()
			case y == nil:
				return x.get()
			}
			return e.choose(condition, x.get(), y.get())
		}}
	}
	return record
}
