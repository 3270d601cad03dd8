package prove

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// write is what one entry of `remember` does. An entry that fails stores an unknown,
// which refuses the calls that read it; the value is then an error too.
type write struct {
	memory    *contract.Memory
	when, key string
	value     *dynamic // absent, to forget
}

// writeOf follows session.Remember.
func (s *scope) writeOf(memory *contract.Memory) write {
	applies, skipped := s.condition(memory.When)
	w := write{memory: memory, when: not(skipped), key: noKey, value: of(absent)}
	if memory.Key != nil {
		var ok string
		w.key, ok = s.key(memory.Key)
		applies = s.and(applies, ok)
	}
	if memory.Value != nil {
		value := s.stored(s.json(memory.Value))
		w.value = s.either(value.is[null], of(absent), value)
	}
	w.value = s.either(applies, w.value, of(failed))
	return w
}

// stored is a value as it is read back. JSON does not say whether a number is a double.
func (e *encoder) stored(d *dynamic) *dynamic {
	read := *d
	read.parts, read.amount, read.contains, read.optional = nil, nil, nil, false
	if isNumber := e.isNumber(d); isNumber != no {
		asWhole := e.declare(boolSort)
		read.real, read.whole = e.asReal(d), d.whole
		if d.is[doubleKind] != no {
			read.whole = e.ite(intSort, d.is[intKind], d.whole, e.apply(intSort, "to_int", d.real))
			e.assert(e.implies(e.and(asWhole, d.is[doubleKind]), e.test("is_int", d.real)))
		}
		read.is[intKind], read.is[doubleKind] = e.and(isNumber, asWhole), e.and(isNumber, not(asWhole))
		e.wantExact(e.same(asWhole, d.is[intKind]))
	}
	within := func(part *dynamic) *dynamic {
		return e.either(part.is[absent], of(absent), e.stored(e.asJSON(part)))
	}
	read.item = memoized(func(i int) *dynamic { return e.stored(e.asJSON(d.item(i))) })
	read.field = memoized(func(key string) *dynamic { return within(d.field(key)) })
	return &read
}

// entry returns what the write leaves under a key, and when it touches that key.
func (w write) entry(e *encoder, ws *workspace.Workspace, key string) (value *dynamic, touches string) {
	if w.memory.Key == nil && slices.Contains(ws.KeyedFacts, w.memory.Fact) { // It replaces the whole map.
		return e.cases(giving(w.value.is[failed], of(failed)), branch{w.value.is[mapKind], func() *dynamic {
			entry := w.value.field(key)
			return e.either(entry.is[null], of(absent), entry)
		}}, giving(yes, of(absent))), w.when
	}
	return w.value, e.and(w.when, e.same(w.key, key))
}

// storedBySomeCall returns an entry of a fact as any call of any tool may have left it. The term stored says that
// some call did, and otherwise the entry is absent. It calls each for every candidate call, with the term that says
// that this call stored the entry.
func (p *prover) storedBySomeCall(e *encoder, name, key string, anyState func() *state, each func(made string, one *call)) (value *dynamic, stored string) {
	value, stored = of(absent), no
	for _, m := range p.moves(p.ws.Names()) {
		for _, memory := range changing(m.tool, name) {
			made := e.declare(boolSort)
			one := e.newCall(p.ws, m, e.anyCaller(), anyState(), made)
			entry, touches := one.afterwards(anyState(), one.anyResult(no)).writeOf(memory).entry(e, p.ws, key)
			e.assert(e.implies(made, touches))
			each(made, one)
			value, stored = e.either(made, entry, value), e.or(stored, made)
		}
	}
	return value, stored
}

// changing returns a tool's entries of `remember` for a fact.
func changing(tool *workspace.Tool, fact string) []*contract.Memory {
	return slices.DeleteFunc(slices.Clone(tool.Remember), func(m *contract.Memory) bool { return m.Fact != fact })
}
