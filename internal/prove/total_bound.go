package prove

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

// bounder works out what upper bound a workspace's totals put on a claim's sum. After an error it takes everything
// to be possible, so that no bound rests on a missing answer.
type bounder struct {
	*prover
	ctx   context.Context
	claim *totalClaim
	err   error
}

const unbounded = math.MaxInt64 / 2

func (b *bounder) can(e *encoder, terms ...string) bool {
	possible := true
	if b.err == nil {
		possible, b.err = b.possible(b.ctx, e, terms...)
	}
	return possible || b.err != nil
}

func (b *bounder) anyCan(calls []counted, term func(counted) string) bool {
	return slices.ContainsFunc(calls, func(one counted) bool { return b.can(one.encoder, one.counts, term(one)) })
}

// best returns a total that all the calls add to, with its bound. With least, it is the one
// with the least bound; otherwise any within the claim's limit will do.
func (b *bounder) best(calls []counted, least bool) (name string, bound int64) {
	bound = unbounded
	for _, total := range calls[0].tool.Totals {
		if found := b.bound(total, calls, least); found < bound {
			name, bound = total.Name, found
		}
		if !least && bound <= b.claim.limit() {
			break
		}
	}
	return name, bound
}

// bound returns a limit on the claim's sum over some calls, in ten-thousandths, by induction.
//
// Suppose that a call runs only if the total, with that call in it, is at most some cap, and that
// it counts for at most r times what it adds. The total takes an amount in the step that lets
// a call run, and gives it back only if the call did not act. So whatever calls overlap or
// fail, the claim's sum over one of the total's windows stays within r times the cap.
func (b *bounder) bound(total *contract.Total, calls []counted, least bool) int64 {
	c, windows := b.claim, int64(1)
	if total.Window > 0 {
		windows = int64((c.window + total.Window - 1) / total.Window)
	}
	lacks := func(one counted) bool { return one.addends[total.Name] == addend{} }
	if windows == 0 || slices.Index(scopes, total.Scope) < slices.Index(scopes, c.per) || slices.ContainsFunc(calls, lacks) || b.keysDiffer(total, calls) {
		return unbounded
	}
	share := c.limit() / windows
	over := func(limit int64) func(counted) string {
		return func(one counted) string { return one.compare(">", one.addends[total.Name].sum, integer(limit)) }
	}
	// outweighs says that a call counts for more than reach/most times what it adds.
	outweighs := func(reach, most int64) func(counted) string {
		return func(one counted) string {
			added := one.addends[total.Name].amount
			return one.or(one.compare("<=", added, "0"),
				one.test(">", one.apply(realSort, "*", one.toReal(integer(most)), one.amount), one.toReal(one.apply(intSort, "*", integer(reach), added))))
		}
	}
	// Most often the total adds just what the claim does, which takes two questions to show.
	units := decimalScale / unitsOf(cedarKind(total))
	if !least && !b.anyCan(calls, over(share/units)) && !b.anyCan(calls, outweighs(units, 1)) {
		return c.limit()
	}
	most := leastSuch(1<<53, func(limit int64) bool { return !b.anyCan(calls, over(limit)) })
	if most == unbounded || b.anyCan(calls, outweighs(share, most)) {
		return unbounded
	} else if !least {
		return c.limit()
	}
	return windows * leastSuch(share, func(reach int64) bool { return !b.anyCan(calls, outweighs(reach, most)) })
}

// leastSuch returns the least number up to most for which a test holds, or unbounded. The test must be monotonic:
// once it holds, it holds for every larger number.
func leastSuch(most int64, holds func(int64) bool) int64 {
	if !holds(most) {
		return unbounded
	}
	enough := int64(1)
	for enough < most && !holds(enough) {
		enough *= 16
	}
	return int64(sort.Search(int(min(enough, most)), func(n int) bool { return holds(int64(n)) }))
}

// keysDiffer reports whether two calls that the claim adds together can go under different keys of a total.
func (b *bounder) keysDiffer(total *contract.Total, calls []counted) bool {
	for i := 0; total.Key != nil && i < len(calls); i++ {
		for _, other := range calls[i:] {
			e := newEncoder(b.named)
			x, _ := e.anyCall(b.ws, calls[i].move)
			y, _ := e.anyCall(b.ws, other.move)
			if b.can(e, x.decide().runs, y.decide().runs, e.sameGroup(b.claim.per, x.caller, y.caller), not(e.same(x.addends[total.Name].key, y.addends[total.Name].key))) {
				return true
			}
		}
	}
	return false
}

// sameGroup says that two callers share the totals of a scope; for a session, that they can.
func (e *encoder) sameGroup(scope string, a, b *caller) string {
	switch scope {
	case contract.Global:
		return yes
	case contract.PerTenant:
		return e.same(a.tenant(), b.tenant())
	}
	return e.and(e.same(a.tenant(), b.tenant()), e.same(a.userID(), b.userID()))
}
