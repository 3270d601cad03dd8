package prove

import (
	"regexp/syntax"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
)

var textTests = map[string]string{"startsWith": "str.prefixof", "endsWith": "str.suffixof", "contains": "str.contains"}

// function encodes what evaluates all of its arguments, none of which has failed.
func (e *encoder) function(t *expr.Term, args []*dynamic) *dynamic {
	name := strings.Trim(t.Op, "_@")
	switch t.Op {
	case expr.OpList:
		return dynamicList(args)
	case expr.OpMap:
		return e.literalMap(t, args)
	case "dyn":
		return args[0]
	case "_==_":
		return dynamicBool(e.equals(args[0], args[1]))
	case "_!=_":
		return dynamicBool(not(e.equals(args[0], args[1])))
	case "!_":
		return e.outcome(e.isFalse(args[0]), e.isTrue(args[0]))
	case expr.OpOther:
		return e.leftFree(yes, name).then()
	}
	branches := e.overloads(t, name, args)
	if branches == nil {
		return e.leftFree(yes, name+"()").then()
	}
	return e.cases(append([]branch{e.leftFree(e.anyIs(otherKind, args...), "a time or a duration")}, branches...)...)
}

// overloads returns the cases in which a function does not fail; nil if it has no encoding.
func (e *encoder) overloads(t *expr.Term, name string, args []*dynamic) []branch {
	if len(args) == 1 {
		return e.unary(name, args[0])
	} else if len(args) != 2 {
		return nil
	}
	a, b := args[0], args[1]
	texts := e.both(stringKind, a, b)
	switch name {
	case "<", "<=", ">", ">=":
		return []branch{
			e.leftFree(e.or(texts, e.both(boolKind, a, b), e.tooLargeToCompare(a, b)), "the order of text"),
			{e.and(e.isNumber(a), e.isNumber(b)), func() *dynamic { return dynamicBool(e.compareNumbers(name, a, b)) }},
		}
	case "+":
		return append(e.arithmetic(name, a, b),
			branch{texts, func() *dynamic { return dynamicString(e.apply(stringSort, "str.++", a.text, b.text)) }},
			branch{e.both(listKind, a, b), func() *dynamic { return e.joined(a, b) }})
	case "-", "*", "/", "%":
		return e.arithmetic(name, a, b)
	case "in":
		key, isKey := e.keyText(a)
		return []branch{
			{b.is[listKind], func() *dynamic { return dynamicBool(e.contains(b, a)) }},
			{e.and(b.is[mapKind], isKey), func() *dynamic {
				value := b.field(key) // One that is unknown fails the whole expression.
				return e.either(value.is[failed], of(failed), dynamicBool(not(value.is[absent])))
			}},
			e.leftFree(e.and(b.is[mapKind], not(isKey)), "such a key"),
		}
	case "startsWith", "endsWith":
		return []branch{{texts, func() *dynamic { return dynamicBool(e.test(textTests[name], b.text, a.text)) }}}
	case "contains":
		return []branch{{texts, func() *dynamic { return dynamicBool(e.test(textTests[name], a.text, b.text)) }}}
	case "matches":
		pattern, isText := t.Args[1].Value.(string)
		if parsed, err := syntax.Parse(pattern, syntax.Perl); isText && err == nil {
			return []branch{{texts, func() *dynamic {
				matches := e.declare(boolSort) // A pattern only helps to choose an example.
				e.noteFree("matches()")
				e.prefer(e.same(matches, e.test("str.in_re", a.text, e.regular(parsed))))
				return dynamicBool(matches)
			}}}
		}
	}
	return nil
}

func (e *encoder) unary(name string, a *dynamic) []branch {
	switch name {
	case "size":
		return []branch{
			{a.is[stringKind], func() *dynamic { return dynamicInt(e.apply(intSort, "str.len", a.text)) }},
			{e.or(a.is[listKind], a.is[mapKind]), func() *dynamic { return dynamicInt(a.size()) }},
		}
	case "string":
		return []branch{
			giving(a.is[stringKind], a),
			{e.or(a.is[intKind], a.is[boolKind]), func() *dynamic {
				term, _ := e.keyText(a)
				return dynamicString(term)
			}},
			e.leftFree(a.is[doubleKind], "string() of a double"),
		}
	}
	return e.numberFunction(name, a)
}

// equals is CEL's ==, by which values of different kinds are unequal, unless both are numbers.
func (e *encoder) equals(a, b *dynamic) string {
	terms := []string{
		e.both(null, a, b),
		e.and(e.both(boolKind, a, b), e.same(a.truth, b.truth)),
		e.and(e.both(stringKind, a, b), e.same(a.text, b.text)),
	}
	unsure := e.or(e.anyIs(otherKind, a, b), e.anyIs(failed, a, b), e.both(mapKind, a, b))
	if numbers := e.and(e.isNumber(a), e.isNumber(b)); numbers != no {
		large := e.tooLargeToCompare(a, b)
		terms, unsure = append(terms, e.and(numbers, not(large), e.compareNumbers("=", a, b))), e.or(unsure, large)
	}
	if lists := e.both(listKind, a, b); lists != no {
		sameSize, empty := e.and(lists, e.same(a.size(), b.size())), e.same(a.size(), "0")
		terms, unsure = append(terms, e.and(sameSize, empty)), e.or(unsure, e.and(sameSize, not(empty)))
	}
	return e.or(append(terms, e.perhaps(unsure))...)
}

func (e *encoder) contains(list, item *dynamic) string {
	if list.contains != nil {
		return list.contains(item)
	}
	terms := []string{e.perhaps(e.and(list.is[listKind], e.longerThan(list, list.listed)))}
	for i := range list.listed {
		terms = append(terms, e.and(e.longerThan(list, i), e.equals(list.item(i), item)))
	}
	answer := e.or(terms...)
	if list.parts != nil {
		list.parts.lookups = append(list.parts.lookups, lookup{item, answer})
	}
	return answer
}

func (e *encoder) joined(a, b *dynamic) *dynamic {
	d, size := of(listKind), e.add(a.size(), b.size())
	d.listed, d.size = min(a.listed+b.listed, maxRounds), func() string { return size }
	d.contains = func(item *dynamic) string { return e.or(e.contains(a, item), e.contains(b, item)) }
	d.item = memoized(func(i int) *dynamic {
		branches := []branch{{e.longerThan(a, i), func() *dynamic { return a.item(i) }}}
		for length := range i + 1 {
			branches = append(branches, branch{e.same(a.size(), integer(int64(length))), func() *dynamic { return b.item(i - length) }})
		}
		return e.cases(branches...)
	})
	return d
}
