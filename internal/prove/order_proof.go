package prove

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

// marker is something in a session that may show that the first call has succeeded. It is either a tool in
// `called`, or a fact whose key names the subject of the call.
type marker struct{ fact, tool string }

// orderProof proves an order by induction. It assumes that every marker which a check reads can be trusted. If
// some call could leave a marker without the first call having succeeded, it drops that marker and starts again.
//
// Once a first call has succeeded that stays true. So it does not matter which calls come
// between the moment when a call is decided and the moment when it stores its facts.
type orderProof struct {
	*orderClaim
	*prover
	// traced also takes each fact to be what some entry of `remember` could have stored,
	// which shows more where a check reads a fact's value.
	traced  bool
	dropped map[marker]error // with the reason
	trusted []marker
}

func (o *orderProof) run(ctx context.Context) error {
	o.trusted = nil
	for _, m := range o.moves(o.then) {
		q := o.newQuestion()
		one := q.newCall(o.ws, m, q.anyCaller(), q.state(o.traced), yes)
		runs := one.decide().runs
		subject, ok := o.subject(one)
		if err := o.ruleOut(ctx, q.encoder, "nothing that it checks shows that the first call has succeeded", runs, not(q.and(ok, q.done(subject)))); err != nil {
			return m.wrap(o.withCause(err))
		}
	}
	for i := 0; i < len(o.trusted); i++ { // Checking one may add others.
		if err := o.check(ctx, o.trusted[i]); isGap(err) {
			o.dropped[o.trusted[i]] = err
			return o.run(ctx)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// withCause adds to a gap the reason why the first dropped marker could not be trusted.
func (o *orderProof) withCause(err error) error {
	for _, name := range o.ws.Facts {
		if cause := o.dropped[marker{fact: name}]; cause != nil && isGap(err) {
			return fmt.Errorf("%w (%s)", err, cause.Error())
		}
	}
	return err
}

// check makes sure that no call leaves the marker unless the first call has succeeded.
func (o *orderProof) check(ctx context.Context, s marker) error {
	for _, m := range o.moves(o.ws.Names()) {
		stores := func(memory *contract.Memory) bool { return memory.Fact == s.fact && memory.Value != nil }
		if m.tool.Name != s.tool && !slices.ContainsFunc(m.tool.Remember, stores) {
			continue
		}
		q := o.newQuestion()
		one := q.newCall(o.ws, m, q.anyCaller(), q.state(o.traced), yes)
		subject, ok := o.subject(one)
		passed, how := yes, "a repeat of its request id in another session"
		// The model chooses an idempotent tool's request id, and a repeat is not checked again.
		if !m.tool.Idempotent {
			passed, how = one.decide().runs, "it"
			if slices.Contains(o.then, m.tool.Name) {
				passed = q.and(passed, ok, q.done(subject))
			}
		}
		justified := func(key string) string {
			return q.or(q.done(key), q.and(truth(slices.Contains(o.first, m.tool.Name)), ok, q.same(subject, key)))
		}
		wrong := []string{q.and(truth(s.tool != ""), not(justified(noKey)))}
		later := one.afterwards(q.state(false), one.anyResult(no))
		for _, memory := range m.tool.Remember {
			if stores(memory) {
				key := q.declare(stringSort)
				value, touches := later.writeOf(memory).entry(q.encoder, o.ws, key)
				wrong = append(wrong, q.and(touches, q.isPresent(value), not(justified(o.subjectOf(key)))))
			}
		}
		if err := o.ruleOut(ctx, q.encoder, how+" can store the fact "+s.fact+" without that", passed, q.or(wrong...)); err != nil {
			return m.wrap(err)
		}
	}
	return nil
}

// subjectOf is the subject that a fact's key speaks for.
func (o *orderProof) subjectOf(key string) string {
	if o.same == nil {
		return noKey
	}
	return key
}

// orderQuestion is one question of an orderProof.
type orderQuestion struct {
	*encoder
	proof     *orderProof
	succeeded string // the solver's function that says whether a first call about a subject has succeeded
}

func (o *orderProof) newQuestion() *orderQuestion {
	e := newEncoder(o.named)
	e.rough = o.traced
	return &orderQuestion{e, o, e.declare(boolSort, stringSort)}
}

func (q *orderQuestion) done(subject string) string { return q.test(q.succeeded, subject) }

func (q *orderQuestion) trust(s marker, there, subject string) {
	if o := q.proof; o.dropped[s] == nil {
		if q.assert(q.implies(there, q.done(subject))); !slices.Contains(o.trusted, s) {
			o.trusted = append(o.trusted, s)
		}
	}
}

// state is any state in which the markers can be trusted.
func (q *orderQuestion) state(traced bool) *state {
	o, free := q.proof, q.anyState(q.proof.ws)
	s := free.state
	entry := memoized(func(at [2]string) *dynamic {
		name, key := at[0], at[1]
		value := free.fact(name, key)
		if traced {
			value = q.traced(name, key)
		}
		if o.same == nil || slices.Contains(o.ws.KeyedFacts, name) {
			q.trust(marker{fact: name}, q.isPresent(value), o.subjectOf(key))
		}
		return value
	})
	s.fact = func(name, key string) *dynamic { return entry([2]string{name, key}) }
	s.called = sync.OnceValue(func() *set {
		called := *free.called()
		called.has = func(v *value) string {
			has := free.called().has(v)
			if o.same == nil && isLiteral(v.term) {
				q.trust(marker{tool: q.unquote(v.term)}, has, noKey)
			}
			return has
		}
		return &called
	})
	return &s
}

// traced returns an entry of a fact as some call stored it. If that was a first call, it also
// asserts that the call succeeded.
func (q *orderQuestion) traced(name, key string) *dynamic {
	o := q.proof
	value, _ := o.storedBySomeCall(q.encoder, name, key, func() *state { return q.state(false) }, func(made string, one *call) {
		if slices.Contains(o.first, one.tool.Name) {
			subject, ok := o.subject(one)
			q.assert(q.implies(q.and(made, ok), q.done(subject)))
		}
	})
	return value
}
