package runtime

import "time"

// hold is a time, in milliseconds, before which an entry must not expire, since a
// running call has reserved something in it. It is stored with the entry, so that
// another call's write does not cut it short. It is 0 where session_ttl is enough.
type hold int64

// holdMargin covers what a call does after its time-out: the breaker, and settling.
const holdMargin = 3 * settlePatience

// hold returns how long the call's reservation must last.
func (f *flight) hold() hold {
	needed := f.tool().Timeout + holdMargin
	if needed <= f.ws.Settings.State.SessionTTL {
		return 0
	}
	return hold(f.decision.Now.Add(needed).UnixMilli())
}

// heldLifetime is lifetime for an entry that may be held.
func (e *Engine) heldLifetime(ttl time.Duration, until hold) time.Duration {
	if until != 0 {
		ttl = max(ttl, time.UnixMilli(int64(until)).Sub(e.now()))
	}
	return e.lifetime(ttl)
}
