package prove

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

// onlyOnce reports whether a session can have just one of the calls, and that one within the limit.
//
// A write that succeeds is in `called` from then on, and has stored its facts. While it runs, any call that reads
// those has to wait. If it may have acted, they are unknown, and such a call is refused. So it is enough to show
// that none of the calls can run in a state where one of them has succeeded.
func (b *bounder) onlyOnce(calls []counted) bool {
	tooMuch := func(one counted) string { return one.test(">", one.amount, one.toReal(integer(b.claim.limit()))) }
	reads := func(one counted) bool { return one.tool.Permission == contract.Read }
	if b.claim.per != contract.PerSession || slices.ContainsFunc(calls, reads) || b.anyCan(calls, tooMuch) {
		return false
	}
	for _, first := range calls {
		for _, second := range calls {
			e := newEncoder(b.named)
			free := e.anyState(b.ws)
			after := free.state
			entry := memoized(func(at [2]string) *dynamic {
				name, key := at[0], at[1]
				always := func(m *contract.Memory) bool { return m.When == nil && m.Key == nil }
				if !slices.ContainsFunc(changing(first.tool, name), always) {
					return free.fact(name, key)
				}
				// Any tool may have changed it since.
				value, stored := b.storedBySomeCall(e, name, key, func() *state { return &e.anyState(b.ws).state }, func(string, *call) {})
				e.assert(stored)
				return value
			})
			after.fact = func(name, key string) *dynamic { return entry([2]string{name, key}) }
			if b.can(e, e.newCall(b.ws, second.move, e.anyCaller(), &after, yes).decide().runs, after.called().has(text(e.quote(first.tool.Name)))) {
				return false
			}
		}
	}
	return true
}
