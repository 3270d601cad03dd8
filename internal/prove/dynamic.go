package prove

import (
	"maps"
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// kind is what sort of thing a CEL expression gives.
type kind int

const (
	failed kind = iota // an error
	absent             // a key that is not there, or an optional with no value
	null
	boolKind
	intKind
	doubleKind
	stringKind
	listKind
	mapKind
	otherKind // a time, bytes, a type: any operation on it is left free
	kinds
)

// dynamic is a CEL value in terms of the solver's variables. Its kind is not known beforehand, so it has a term for
// every kind. Only the term of the actual kind has a meaning.
type dynamic struct {
	is [kinds]string // exactly one holds

	truth, whole, text string
	real               string  // a double, as the shortest decimal that reads back as it
	amount             *amount // of the double, if that is known
	mayOverflow        bool    // the double was computed, so a huge one may be infinite

	size     func() string             // of a list or a map
	item     func(i int) *dynamic      // of a list, if it is that long
	listed   int                       // how many items a loop is written out for
	contains func(*dynamic) string     // if there is a better test than trying the items
	field    func(key string) *dynamic // of a map

	optional bool       // it is wrapped in an optional
	parts    *freeParts // nil unless the value is free
}

func of(k kind) *dynamic {
	d := &dynamic{
		truth: no, whole: "0", real: "0.0", text: `""`,
		size: func() string { return "0" }, item: func(int) *dynamic { return of(failed) }, field: func(string) *dynamic { return of(absent) },
	}
	for other := range kinds {
		d.is[other] = truth(other == k)
	}
	return d
}

func dynamicBool(term string) *dynamic {
	d := of(boolKind)
	d.truth = term
	return d
}

func dynamicInt(term string) *dynamic {
	d := of(intKind)
	d.whole = term
	return d
}

func dynamicDouble(term string) *dynamic {
	d := of(doubleKind)
	d.real = term
	return d
}

func dynamicString(term string) *dynamic {
	d := of(stringKind)
	d.text = term
	return d
}

func dynamicList(items []*dynamic) *dynamic {
	d := of(listKind)
	d.listed, d.size = len(items), func() string { return integer(int64(len(items))) }
	d.item = func(i int) *dynamic {
		if i < len(items) {
			return items[i]
		}
		return of(failed)
	}
	return d
}

// dynamicMap has these keys, whose values are made when they are first read.
func (e *encoder) dynamicMap(keys []string, valueOf func(key string) *dynamic) *dynamic {
	d, valueOf := of(mapKind), memoized(valueOf)
	d.size = func() string { return integer(int64(len(keys))) }
	d.field = memoized(func(key string) *dynamic {
		found := of(absent)
		for _, name := range keys {
			if matches := e.same(key, e.quote(name)); matches != no {
				found = e.either(matches, valueOf(name), found)
			}
		}
		return found
	})
	return d
}

// known encodes a JSON value, or a literal in an expression.
func (e *encoder) known(json any) *dynamic {
	switch json := json.(type) {
	case nil:
		return of(null)
	case bool:
		return dynamicBool(truth(json))
	case string:
		return dynamicString(e.quote(json))
	case int64:
		return dynamicInt(integer(json))
	case float64:
		return knownDouble(json)
	case jsonvalue.Number:
		if number := expr.NumberOf(json); number != nil {
			return e.known(number)
		}
	case []any:
		items := make([]*dynamic, len(json))
		for i, item := range json {
			items[i] = e.known(item)
		}
		return dynamicList(items)
	case jsonvalue.Object:
		return e.dynamicMap(slices.Sorted(maps.Keys(json)), func(key string) *dynamic { return e.known(json[key]) })
	}
	return of(failed)
}

// memoized returns a function that calls f at most once for each argument.
func memoized[K comparable, V any](f func(K) V) func(K) V {
	results := map[K]V{}
	return func(key K) V {
		result, known := results[key]
		if !known {
			result = f(key)
			results[key] = result
		}
		return result
	}
}

// either returns a value that equals a where the condition holds, and b elsewhere.
func (e *encoder) either(condition string, a, b *dynamic) *dynamic {
	switch {
	case condition == yes || a == b:
		return a
	case condition == no:
		return b
	}
	d := of(failed)
	for k := range kinds {
		d.is[k] = e.ite(boolSort, condition, a.is[k], b.is[k])
	}
	// A side that never has a kind says nothing of that kind's term.
	sides := func(wanted ...kind) (x, y *dynamic) {
		lacks := func(d *dynamic) bool { return !slices.ContainsFunc(wanted, func(k kind) bool { return d.is[k] != no }) }
		switch {
		case lacks(a):
			return b, b
		case lacks(b):
			return a, a
		}
		return a, b
	}
	x, y := sides(boolKind)
	d.truth = e.ite(boolSort, condition, x.truth, y.truth)
	x, y = sides(intKind)
	d.whole = e.ite(intSort, condition, x.whole, y.whole)
	x, y = sides(stringKind)
	d.text = e.ite(stringSort, condition, x.text, y.text)
	x, y = sides(doubleKind)
	d.real, d.mayOverflow = e.ite(realSort, condition, x.real, y.real), x.mayOverflow || y.mayOverflow
	if x.amount != nil && y.amount != nil {
		d.amount = e.eitherAmount(condition, x.amount, y.amount)
	}
	if x, y := sides(listKind, mapKind); x.is[listKind] != no || x.is[mapKind] != no {
		d.listed = max(x.listed, y.listed)
		d.size = sync.OnceValue(func() string { return e.ite(intSort, condition, x.size(), y.size()) })
		d.item = memoized(func(i int) *dynamic { return e.either(condition, x.item(i), y.item(i)) })
		d.field = memoized(func(key string) *dynamic { return e.either(condition, x.field(key), y.field(key)) })
		d.contains = memoized(func(item *dynamic) string {
			return e.ite(boolSort, condition, e.contains(x, item), e.contains(y, item))
		})
	}
	return d
}

// branch is one case of an operator.
type branch struct {
	when string
	then func() *dynamic
}

func giving(when string, value *dynamic) branch {
	return branch{when, func() *dynamic { return value }}
}

// cases gives the value of the first branch that applies, and fails if none does.
func (e *encoder) cases(branches ...branch) *dynamic {
	switch {
	case len(branches) == 0:
		return of(failed)
	case branches[0].when == yes:
		return branches[0].then()
	case branches[0].when == no:
		return e.cases(branches[1:]...)
	}
	return e.either(branches[0].when, branches[0].then(), e.cases(branches[1:]...))
}

// anyIs says that one of the values is of a kind.
func (e *encoder) anyIs(k kind, values ...*dynamic) string {
	terms := make([]string, len(values))
	for i, value := range values {
		terms[i] = value.is[k]
	}
	return e.or(terms...)
}

func (e *encoder) both(k kind, a, b *dynamic) string { return e.and(a.is[k], b.is[k]) }
func (e *encoder) isTrue(d *dynamic) string          { return e.and(d.is[boolKind], d.truth) }
func (e *encoder) isFalse(d *dynamic) string         { return e.and(d.is[boolKind], not(d.truth)) }
func (e *encoder) isNumber(d *dynamic) string        { return e.or(d.is[intKind], d.is[doubleKind]) }

// isPresent is what `has` means in a policy: null counts as absent.
func (e *encoder) isPresent(d *dynamic) string {
	return not(e.or(d.is[absent], d.is[null], d.is[failed]))
}
