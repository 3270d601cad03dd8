package prove

import (
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// state is what earlier calls have left for a call to read. A key is a term, and is
// noKey for a fact or a total that has none.
type state struct {
	fact           func(name, key string) *dynamic
	called, labels func() *set
	// sum is a total before the call, in the units of its Cedar type.
	sum func(total *contract.Total, key string) string
}

const noKey = `""`

// anyState is a state of which nothing is known, with what a question has read of it.
type anyState struct {
	state
	facts               map[string]*dynamic // each is a map, under noKey if the fact has no keys
	sums                []totalSum
	calledSet, labelSet *set // nil unless they were read
}

type totalSum struct {
	total     *contract.Total
	key, term string
}

func (e *encoder) anyState(ws *workspace.Workspace) *anyState {
	s := &anyState{facts: map[string]*dynamic{}}
	s.called = sync.OnceValue(func() *set {
		s.calledSet = e.freeSet(stringType, nil).set
		e.wantExact(e.every(s.calledSet, e.texts(ws.Names()).has))
		return s.calledSet
	})
	s.labels = sync.OnceValue(func() *set {
		s.labelSet = e.freeSet(stringType, nil).set
		e.wantExact(e.every(s.labelSet, e.texts(jsonvalue.Keys(ws.Labels)).has))
		return s.labelSet
	})
	s.fact = func(name, key string) *dynamic {
		if s.facts[name] == nil {
			s.facts[name] = of(mapKind)
			s.facts[name].parts = &freeParts{}
			e.giveParts(s.facts[name], fromTool, yes, nil)
		}
		entry := s.facts[name].field(key)
		e.assert(not(entry.is[null])) // To store null is to forget.
		return entry
	}
	s.sum = func(total *contract.Total, key string) string {
		term := e.declare(intSort)
		e.assert(e.compare(">=", term, "0"))
		e.prefer(e.same(term, "0"))
		s.sums = append(s.sums, totalSum{total, key, term})
		return term
	}
	return s
}

// facts is CEL's variable of that name.
func (e *encoder) facts(ws *workspace.Workspace, s *state) *dynamic {
	anyMap := func(field func(key string) *dynamic) *dynamic {
		d := of(mapKind)
		d.field, d.size = memoized(field), sync.OnceValue(func() string {
			e.noteFree("the size of a fact")
			return e.declare(intSort)
		})
		return d
	}
	return anyMap(func(key string) *dynamic {
		if !isLiteral(key) {
			e.noteFree("a fact whose name is computed")
			return e.anyValue(fromExpression, nil, yes, false)
		}
		name := e.unquote(key)
		if slices.Contains(ws.KeyedFacts, name) {
			return anyMap(func(key string) *dynamic { return s.fact(name, key) })
		}
		return s.fact(name, noKey)
	})
}

func cedarKind(total *contract.Total) policy.Kind { return derivedKinds[total.Type] }
