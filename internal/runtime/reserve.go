package runtime

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// next says what follows one attempt to reserve a call.
type next struct {
	run   bool         // the call is reserved
	again bool         // the state moved: decide again
	wait  func() error // do this, and then decide again; it sets the answer if it fails
}

var stripeSeed = maphash.MakeSeed()

// turn is a lock that calls take after a conflict, so that those in one process
// queue rather than collide. It is never held while waiting or across a tool call.
func (e *Engine) turn(name string) *sync.Mutex {
	return &e.contended[maphash.String(stripeSeed, name)%uint64(len(e.contended))]
}

// reserveInTurn decides the call until what the decision rests on is reserved.
func (f *flight) reserveInTurn(ctx context.Context) bool {
	const patience = 10 * time.Second
	giveUp := f.deadline.Add(patience)
	for conflicts := 0; ; {
		var step next
		if conflicts == 0 {
			step = f.tryReserve(ctx)
		} else {
			turn := f.turn(f.tool().Name)
			turn.Lock()
			step = f.tryReserve(ctx)
			turn.Unlock()
		}
		switch {
		case step.wait != nil:
			if step.wait() != nil {
				return false
			}
		case !step.again:
			return step.run
		default:
			conflicts++
			if giveWay(ctx, conflicts) != nil || time.Now().After(giveUp) {
				f.unavailable("the state", ErrConflict)
				return false
			}
		}
	}
}

func (f *flight) tryReserve(ctx context.Context) next {
	f.decision, f.cached, f.probe, f.approval = f.admitted, nil, false, nil
	if err := f.state.load(ctx); err != nil {
		return f.storeFailed(err)
	}
	if step, repeated := f.repeat(ctx); repeated {
		return step
	}
	session := f.state.session(f.sessionKey())
	decision := *f.admitted
	f.decision = &decision
	decision.conclude(f.now(), stored{flight: f, Session: session})
	f.record.Seq, f.record.SessionEpoch = session.Counter+1, session.Epoch
	switch {
	case f.state.stale:
		return next{again: true}
	case f.state.err != nil:
		f.decision = f.admitted
		return f.storeFailed(f.state.err)
	case decision.Denied():
		f.deny()
		return next{}
	case f.ws.Shadowed(decision.Tool.Name):
		f.shadow()
		return next{}
	}
	if decision.Effect == policy.Confirm {
		if step, waits := f.confirm(ctx); waits {
			return step
		}
	}
	if f.cached = f.fromCache(); f.cached == nil && !f.options.Unguarded {
		if step, stopped := f.passGuards(ctx); stopped {
			return step
		}
	}
	return f.reserve(ctx, session)
}

func (f *flight) storeFailed(err error) next {
	if errors.Is(err, ErrConflict) {
		return next{again: true}
	}
	f.unavailable("the state", err)
	return next{}
}

// reserve takes the totals, budget, approval, request id and tokens in one step.
func (f *flight) reserve(ctx context.Context, session *Session) next {
	d, state := f.decision, f.state
	ttl, held := f.ws.Settings.State.SessionTTL, f.hold()
	changed := session.Reserve(d)
	if changed {
		session.Held = max(session.Held, held)
		f.putSession(session)
	}
	for _, a := range d.Addends {
		if !a.inSession() && !a.Amount.IsZero() {
			f.putLedger(a, f.ledger(a).Add(d.Now, a.Total.Window, a.Amount))
		}
	}
	if countsTrace(d.Budget()) {
		usage := f.usage(d.Now)
		usage.Start(d.Now)
		usage.Calls++
		usage.Held = max(usage.Held, held)
		state.put(f.call.Caller.usageKey(f.call.TraceID), encode(usage), f.heldLifetime(ttl, usage.Held))
	}
	if f.approval != nil {
		state.put(f.approvalKey(), nil, 0)
	}
	if d.RequestID != "" {
		state.put(f.requestKey(), encode(request{Fingerprint: d.Fingerprint(), CallID: f.answer.CallID, RunsUntil: d.Now.Add(d.Tool.Timeout)}), f.heldLifetime(ttl, held))
	}

	// A caller that hangs up must not leave it in doubt whether the change was made.
	err := state.commit(context.WithoutCancel(ctx))
	if limited, ok := errors.AsType[*Limited](err); ok {
		return f.limited(ctx, limited)
	}
	if err != nil {
		return f.storeFailed(err)
	}
	if f.session, f.reserved = session, changed; changed {
		f.record.Seq, f.record.SessionEpoch = session.Counter, session.Epoch
	}
	if f.approval != nil {
		f.answer.ApprovalID, f.record.ApprovedBy = f.approval.ID, f.approval.SettledBy
	}
	return next{run: true}
}

// shadow records what a mock would answer, and runs nothing.
func (f *flight) shadow() {
	d := f.decision
	if mock := d.Mock(); mock != nil && mock.Result != nil {
		f.record.Result = d.Inspect(mock.Result, false).Masked
	}
	f.stop(Shadowed, fmt.Sprintf("Tell the user that this was not done: %s is on trial, and its calls are only recorded. Trying again will not help.", d.Tool.Name))
}

// bucket is a token bucket, with how long a call may wait for it.
type bucket struct {
	key   string
	limit contract.RateLimit
}

func (f *flight) buckets() [3]bucket {
	tool, limits := f.tool(), f.ws.Settings.Limits
	buckets := [3]bucket{{"bucket:tool:" + tool.Name, tool.RateLimit}, {"bucket:global", limits.Global}}
	if tool.RateLimitKey != "" {
		buckets[0].key = "bucket:shared:" + tool.RateLimitKey
	}
	if limits.User.Rate > 0 {
		buckets[2] = bucket{f.call.Caller.key("bucket:user"), limits.User}
	}
	return buckets
}

func (f *flight) limited(ctx context.Context, limited *Limited) next {
	refuse := func() {
		f.stopForNow(RateLimited, fmt.Sprintf("Wait %s and try again: there have been too many calls.", roughly(limited.RetryAfter)), limited.RetryAfter)
	}
	waited := f.tool().Timeout - time.Until(f.deadline)
	for _, bucket := range f.buckets() {
		if bucket.key == limited.Key && waited+limited.RetryAfter <= min(bucket.limit.Wait, f.tool().Timeout) {
			return next{wait: func() error {
				f.leaveSlot()
				err := sleep(ctx, limited.RetryAfter)
				if err != nil {
					refuse()
				}
				return err
			}}
		}
	}
	refuse()
	return next{}
}

// roughly rounds a wait up to whole seconds.
func roughly(wait time.Duration) time.Duration {
	return max(wait+time.Second-1, time.Second).Truncate(time.Second)
}
