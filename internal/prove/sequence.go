package prove

import (
	"slices"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// sequence is a series of calls from empty state. Each call runs, and ends before the next begins. It is used only
// to search for counterexamples, so it need not cover everything that can happen.
type sequence struct {
	*encoder
	ws    *workspace.Workspace
	turns []*turn
}

// turn is one position in a sequence.
type turn struct {
	*caller
	session string // a number, which goes up where a new session begins
	options []*option
}

// option is a call that a turn may be.
type option struct {
	*call
	verdict
	chosen string
	// The tool answers a result, or fails. Either may say that it did not act.
	result                              *dynamic
	fails, refuses, declined, succeeded string
	writes                              []write
}

// newSequence makes a turn for each list of moves, in which the solver chooses one of them. The calls may differ in
// session, user and tenant, as long as the scope per still groups them together.
func (p *prover) newSequence(per string, moves [][]move, rough bool) *sequence {
	s := &sequence{encoder: newEncoder(p.named), ws: p.ws}
	s.rough = rough
	for _, choices := range moves {
		t := s.nextTurn(per)
		left := yes
		for i, m := range choices {
			chosen := yes
			if i < len(choices)-1 {
				chosen = s.declare(boolSort)
			}
			t.options, left = append(t.options, s.newOption(t, m, s.and(left, chosen))), s.and(left, not(chosen))
		}
		s.turns = append(s.turns, t)
	}
	return s
}

func (s *sequence) nextTurn(per string) *turn {
	if len(s.turns) == 0 {
		t := &turn{caller: s.anyCaller(), session: "0"}
		s.prefer(s.same(t.now.get().term, integer(plainTime.UnixMilli())))
		return t
	}
	last := s.turns[len(s.turns)-1]
	t := &turn{caller: new(*last.caller), session: last.session}
	t.now, t.user = s.anyTime(), &value{fields: map[string]*field{"roles": last.user.fields["roles"]}}
	for name, widest := range map[string]string{"id": contract.PerUser, "tenant": contract.PerTenant} {
		if t.user.fields[name] = last.user.fields[name]; slices.Index(scopes, per) > slices.Index(scopes, widest) {
			t.user.fields[name] = s.anyText(map[string]string{"id": plainUser, "tenant": plainTenant}[name])
		}
	}
	if per != contract.PerSession {
		begins := s.declare(boolSort)
		t.session = s.add(last.session, s.ite(intSort, begins, "1", "0"))
		s.assert(s.or(begins, s.sameGroup(contract.PerUser, last.caller, t.caller)))
		s.preferFirst(not(begins))
	}
	pause := s.apply(intSort, "-", t.now.get().term, last.now.get().term)
	s.assert(s.compare(">=", pause, "0"))
	s.preferFirst(s.same(pause, "0"))
	s.prefer(s.multipleOf(pause, time.Hour.Milliseconds()))
	for _, most := range []time.Duration{24 * time.Hour, 12 * time.Hour, time.Hour} {
		s.prefer(s.compare("<=", pause, integer(most.Milliseconds())))
	}
	return t
}

// newOption follows session.Apply.
func (s *sequence) newOption(t *turn, m move, chosen string) *option {
	before := s.stateAt(t, chosen)
	o := &option{call: s.newCall(s.ws, m, t.caller, before, chosen), chosen: chosen, fails: s.declare(boolSort), refuses: s.declare(boolSort)}
	freeBefore := len(s.free)
	if o.verdict = o.decide(); len(s.free) > freeBefore {
		s.wantExact(not(chosen)) // The engine is less likely to confirm such a call.
	}
	s.assert(s.implies(chosen, o.runs))
	s.preferFirst(not(o.refuses))
	s.preferFirst(not(o.fails))

	o.result = o.anyResult(chosen)
	later := o.afterwards(before, o.result)
	isError, isAnswer := no, yes
	if m.tool.ErrorWhen != nil {
		isError, isAnswer = later.condition(m.tool.ErrorWhen)
	}
	s.assert(s.implies(chosen, s.or(isError, isAnswer)))
	s.preferFirst(isAnswer)
	o.declined, o.succeeded = s.ite(boolSort, o.fails, o.refuses, isError), s.and(chosen, not(o.fails), isAnswer)
	for _, memory := range m.tool.Remember {
		w := later.writeOf(memory)
		s.assert(s.implies(s.and(o.succeeded, w.when), not(w.value.is[failed])))
		o.writes = append(o.writes, w)
	}
	return o
}

// lost says that the call may have acted and did not succeed, so that what it would store is unknown.
func (o *option) lost() string {
	return o.and(o.chosen, o.fails, not(o.refuses), truth(o.tool.Permission != contract.Read))
}

func (s *sequence) inWindow(earlier, later *turn, window time.Duration) string {
	if window == 0 || earlier == later {
		return yes
	}
	return s.compare("<", s.apply(intSort, "-", later.now.get().term, earlier.now.get().term), integer(window.Milliseconds()))
}

// shares says that what an earlier turn stored, with this scope and window, is visible to a later turn.
func (s *sequence) shares(earlier, later *turn, scope string, window time.Duration) string {
	if scope == contract.PerSession {
		return s.and(s.same(earlier.session, later.session), s.inWindow(earlier, later, window))
	}
	return s.and(s.sameGroup(scope, earlier.caller, later.caller), s.inWindow(earlier, later, window))
}

// stateAt is what the turns so far have left for a call of the next.
func (s *sequence) stateAt(t *turn, chosen string) *state {
	turns := slices.Clone(s.turns)
	eachEarlier := func(visit func(earlier *turn, o *option, sameSession string)) {
		for _, earlier := range turns {
			for _, o := range earlier.options {
				visit(earlier, o, s.same(earlier.session, t.session))
			}
		}
	}
	return &state{
		fact: func(name, key string) *dynamic {
			found := of(absent)
			eachEarlier(func(_ *turn, o *option, sameSession string) {
				for _, w := range o.writes {
					if w.memory.Fact == name {
						value, touches := w.entry(s.encoder, s.ws, key)
						found = s.either(s.and(sameSession, o.succeeded, touches), value, found)
						s.assert(not(s.and(chosen, sameSession, o.lost())))
					}
				}
			})
			return found
		},
		called: sync.OnceValue(func() *set {
			when := map[string][]string{}
			eachEarlier(func(_ *turn, o *option, sameSession string) {
				when[o.tool.Name] = append(when[o.tool.Name], s.and(sameSession, o.succeeded))
				s.assert(not(s.and(chosen, sameSession, o.lost())))
			})
			return s.setWhen(when)
		}),
		labels: sync.OnceValue(func() *set {
			when := map[string][]string{}
			eachEarlier(func(earlier *turn, o *option, _ string) {
				for _, label := range o.tool.Labels {
					_, spared := o.scope.condition(label.When)
					when[label.Name] = append(when[label.Name], s.and(o.chosen, not(spared), s.shares(earlier, t, label.Scope, label.Window)))
				}
			})
			return s.setWhen(when)
		}),
		sum: func(total *contract.Total, key string) string {
			sum := "0"
			eachEarlier(func(earlier *turn, o *option, _ string) {
				if added, adds := o.addends[total.Name]; adds {
					counts := s.and(o.chosen, not(o.declined), s.same(added.key, key), s.shares(earlier, t, total.Scope, total.Window))
					sum = s.add(sum, s.ite(intSort, counts, added.amount, "0"))
				}
			})
			return sum
		},
	}
}
