package prove

import (
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// scope encodes CEL expressions. The encoding over-approximates: for any value that an expression gives in the
// engine, some model gives that value too.
type scope struct {
	*encoder
	variable func(name string) *dynamic
	// values caches terms by their key, so that an expression that is written twice has one
	// value even if it is left free.
	values map[string]*dynamic
}

func (e *encoder) newScope(variable func(name string) *dynamic) *scope {
	return &scope{e, memoized(variable), map[string]*dynamic{}}
}

func (s *scope) with(name string, value *dynamic) *scope {
	return s.newScope(func(wanted string) *dynamic {
		if wanted == name {
			return value
		}
		return s.variable(wanted)
	})
}

// condition follows Expr.Holds: an absent one holds, and one that fails is neither true nor false.
func (s *scope) condition(e *expr.Expr) (isTrue, isFalse string) {
	if e == nil {
		return yes, no
	}
	value := s.operand(e.Term())
	return s.isTrue(value), s.isFalse(value)
}

// json follows Expr.Value, which writes a time as text and an empty optional as null.
func (s *scope) json(e *expr.Expr) *dynamic {
	t := e.Term()
	key := "JSON of " + t.Key
	if s.values[key] == nil {
		s.values[key] = s.asJSON(s.evaluate(t))
	}
	return s.values[key]
}

func (e *encoder) asJSON(d *dynamic) *dynamic {
	return e.cases(giving(d.is[absent], of(null)), branch{d.is[otherKind], func() *dynamic {
		return e.either(e.declare(boolSort), of(failed), e.anyValue(fromTool, nil, no, true))
	}}, giving(yes, d))
}

// key follows Expr.Text.
func (s *scope) key(e *expr.Expr) (term, ok string) { return s.keyText(s.json(e)) }

// keyText writes a key as facts and totals store it.
func (e *encoder) keyText(d *dynamic) (term, ok string) {
	term = d.text
	if d.is[boolKind] != no {
		term = e.ite(stringSort, d.is[boolKind], e.ite(stringSort, d.truth, e.quote(yes), e.quote(no)), term)
	}
	if isNumber := e.isNumber(d); isNumber != no {
		term = e.ite(stringSort, isNumber, e.numberText(d), term)
	}
	return term, e.or(d.is[stringKind], d.is[boolKind], e.isNumber(d))
}

// maxTerms stops loops inside loops from being written out for ever.
const maxTerms = 50_000

func (s *scope) evaluate(t *expr.Term) *dynamic {
	if s.values[t.Key] == nil {
		if s.termCount++; s.termCount > maxTerms {
			return s.leftFree(yes, "an expression with so many steps").then()
		}
		s.values[t.Key] = s.encodeTerm(t)
	}
	return s.values[t.Key]
}

// operand evaluates an argument of an operator that does not unwrap optionals.
func (s *scope) operand(t *expr.Term) *dynamic { return s.sealed(s.evaluate(t)) }

func (e *encoder) sealed(d *dynamic) *dynamic {
	if d.optional {
		return e.either(d.is[failed], of(failed), of(otherKind))
	}
	return d
}

func wrapped(d *dynamic, optional bool) *dynamic {
	other := *d
	other.optional = optional
	return &other
}

// encodeTerm encodes the forms that do not simply evaluate all of their arguments.
func (s *scope) encodeTerm(t *expr.Term) *dynamic {
	switch t.Op {
	case expr.OpLiteral:
		return s.known(t.Value)
	case expr.OpVariable:
		return s.variable(t.Name)
	case expr.OpSelect, expr.OpHas:
		return s.selection(t.Op, s.evaluate(t.Args[0]), s.known(t.Name))
	case "_[_]", "_[?_]", "_?._":
		return s.selection(t.Op, s.evaluate(t.Args[0]), s.operand(t.Args[1]))
	case "_&&_":
		a, b := s.operand(t.Args[0]), s.operand(t.Args[1])
		return s.outcome(s.and(s.isTrue(a), s.isTrue(b)), s.or(s.isFalse(a), s.isFalse(b)))
	case "_||_":
		a, b := s.operand(t.Args[0]), s.operand(t.Args[1])
		return s.outcome(s.or(s.isTrue(a), s.isTrue(b)), s.and(s.isFalse(a), s.isFalse(b)))
	case "_?_:_":
		test := s.operand(t.Args[0])
		return s.cases(giving(s.isTrue(test), s.operand(t.Args[1])), giving(s.isFalse(test), s.operand(t.Args[2])))
	case "@not_strictly_false":
		return dynamicBool(not(s.isFalse(s.operand(t.Args[0]))))
	case "or", "orValue", "hasValue", "value":
		return s.unwrap(t)
	case expr.OpLoop:
		return s.loop(t)
	case "_==_":
		if subject := t.Args[0]; subject.Op == "type" && t.Args[1].Op == expr.OpVariable && namedKinds[t.Args[1].Name] != failed {
			value := s.operand(subject.Args[0])
			if s.variable(t.Args[1].Name).is[otherKind] == yes { // No loop variable shadows the type's name.
				return s.cases(giving(value.is[failed], of(failed)), giving(yes, dynamicBool(s.or(value.is[namedKinds[t.Args[1].Name]], s.perhaps(value.is[otherKind])))))
			}
		}
	}
	args := make([]*dynamic, len(t.Args))
	for i, arg := range t.Args {
		args[i] = s.operand(arg)
	}
	fails := s.anyIs(failed, args...)
	if t.Op == "@in" && t.Args[1].Op == expr.OpList && t.Args[1].Args == nil { // cel-go does not evaluate what it looks for in [].
		return s.cases(s.leftFree(fails, "in"), branch{yes, func() *dynamic { return s.function(t, args) }})
	}
	return s.cases(giving(fails, of(failed)), branch{yes, func() *dynamic { return s.function(t, args) }})
}

var namedKinds = map[string]kind{"bool": boolKind, "int": intKind, "double": doubleKind, "string": stringKind, "list": listKind, "map": mapKind}

func (e *encoder) outcome(isTrue, isFalse string) *dynamic {
	return e.either(e.or(isTrue, isFalse), dynamicBool(isTrue), of(failed))
}

// selection reads a field or an item. Behind an optional, one that is missing is no error.
func (e *encoder) selection(op string, from, key *dynamic) *dynamic {
	name, isKey := e.keyText(key)
	isContainer := e.or(from.is[mapKind], from.is[listKind], from.is[otherKind])
	member := e.cases(
		giving(e.or(from.is[failed], e.and(key.is[failed], not(from.is[absent]))), of(failed)),
		branch{e.and(from.is[mapKind], isKey), func() *dynamic { return from.field(name) }},
		branch{e.and(from.is[listKind], key.is[intKind]), func() *dynamic { return e.itemAt(from, key.whole) }},
		giving(e.and(not(isContainer), key.is[stringKind]), of(absent)),
		branch{e.and(from.is[listKind], key.is[stringKind]), func() *dynamic { return e.either(e.declare(boolSort), of(failed), of(absent)) }},
		branch{e.or(from.is[otherKind], not(key.is[stringKind])), func() *dynamic {
			e.wantExact(e.and(not(from.is[otherKind]), e.or(isKey, key.is[failed])))
			return e.anyValue(fromExpression, nil, yes, false)
		}},
	)
	switch {
	case op == expr.OpHas:
		return e.either(member.is[failed], of(failed), dynamicBool(not(member.is[absent])))
	case from.optional || op == "_[?_]" || op == "_?._":
		return wrapped(member, true)
	case member.is[absent] == no:
		return member
	}
	found := *member
	found.is[failed], found.is[absent] = e.or(member.is[failed], member.is[absent]), no
	return &found
}

func (e *encoder) itemAt(list *dynamic, index string) *dynamic {
	branches := []branch{giving(e.or(e.compare("<", index, "0"), e.compare(">=", index, list.size())), of(absent))}
	for i := range min(list.listed, maxRounds) {
		branches = append(branches, branch{e.same(index, integer(int64(i))), func() *dynamic { return list.item(i) }})
	}
	return e.cases(append(branches, branch{yes, func() *dynamic { return e.anyValue(fromExpression, nil, yes, true) }})...)
}

// unwrap encodes the methods of an optional.
func (s *scope) unwrap(t *expr.Term) *dynamic {
	subject := s.evaluate(t.Args[0])
	if !subject.optional || t.Op == "or" && !s.evaluate(t.Args[1]).optional {
		return s.leftFree(yes, t.Op+"()").then()
	}
	value := wrapped(subject, false)
	switch t.Op {
	case "or":
		return wrapped(s.either(value.is[absent], s.evaluate(t.Args[1]), value), true)
	case "hasValue":
		return s.either(value.is[failed], of(failed), dynamicBool(not(value.is[absent])))
	}
	otherwise := of(failed)
	if t.Op == "orValue" {
		otherwise = s.operand(t.Args[1])
	}
	value.is[absent] = no
	return s.either(subject.is[absent], otherwise, value)
}

// maxRounds is how often a loop over a literal list is written out.
const maxRounds = 100

// loop encodes all, exists, map, filter and cel.bind.
func (s *scope) loop(t *expr.Term) *dynamic {
	over := s.operand(t.Args[0])
	rounds := min(over.listed, maxRounds)
	if s.rough && !isLiteral(over.size()) {
		rounds = 0
	}
	short := s.and(over.is[listKind], not(s.longerThan(over, rounds)))
	unrolled := func() *dynamic {
		value, going := s.evaluate(t.Args[1]), yes
		for i := range rounds {
			value = s.sealed(value)
			round := s.with(t.Accumulator, value).with(t.Name, over.item(i))
			going = s.and(going, s.longerThan(over, i), not(s.isFalse(round.operand(t.Args[2]))))
			value = s.either(going, round.operand(t.Args[3]), value)
		}
		return s.with(t.Accumulator, value).operand(t.Args[4])
	}
	return s.cases(s.leftFree(not(s.or(short, over.is[failed])), "a loop over a map or a long list"), branch{short, unrolled})
}

// literalMap encodes a map literal if all its keys are strings that do not look like numbers or booleans. Maps from
// JSON match such keys by their text and CEL's literal maps do not, so any other literal is left free.
func (e *encoder) literalMap(t *expr.Term, args []*dynamic) *dynamic {
	values := map[string]*dynamic{}
	for i := 0; i < len(args); i += 2 {
		key, isText := t.Args[i].Value.(string)
		if _, err := jsonvalue.Parse([]byte(key)); !isText || err == nil || values[key] != nil {
			return e.leftFree(yes, "a map with such keys").then()
		}
		values[key] = args[i+1]
	}
	return e.dynamicMap(jsonvalue.Keys(values), func(key string) *dynamic { return values[key] })
}
