package runtime

import (
	"context"
	"errors"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
)

// reserve commits the call's totals, budget, approval, request id and rate-limit tokens atomically.
func reserve(ctx context.Context, r *run) next {
	d, state, s := r.decision, r.state, r.session
	ttl, held := r.ws.Settings.State.SessionTTL, heldUntil(d)
	changed := session.Apply(s, d, session.Started, nil)
	r.running.CallID, r.running.Until = r.answer.CallID, d.Now.Add(d.Tool.MaxTimeout+commitTimeout+time.Second).UnixMilli()
	r.awaited = !r.options.Unguarded && !r.observing && s.Begin(r.running)
	outdateCache(r)
	if changed = changed || r.awaited; changed {
		s.Held = max(s.Held, held)
		state.putSession(s)
	}
	if countsTrace(r.ws.Budget(r.call.Caller.Agent)) {
		usage := traceUsage(r, d.Now)
		usage.Start(d.Now)
		usage.Calls, usage.Held = usage.Calls+1, max(usage.Held, held)
		state.put(usageKey(r.call.Caller, r.call.TraceID), session.Marshal(usage), r.lifetime(ttl, usage.Held))
	}
	if r.approval != nil {
		state.put(approvalKey(r), nil, 0)
		r.putHistory(state, *r.approval, RunStarted)
	}
	if d.RequestID != "" {
		running := request{Fingerprint: r.fingerprint(), CallID: r.answer.CallID, RunsUntil: d.Now.Add(d.Tool.MaxTimeout)}
		state.put(requestKey(d), session.Marshal(running), r.lifetime(ttl, held))
	}

	// The commit ignores cancellation, so that a caller who hangs up cannot leave it unclear whether the change was made.
	state.change.Durable = !r.reads() && !r.detached // Detached calls are flushed later, once, together with their tickets.
	r.unflushed = !r.reads() && r.detached && len(state.change.Writes) > 0
	err := state.commit(context.WithoutCancel(ctx))
	if limited, ok := errors.AsType[*Limited](err); ok {
		return waitForToken(ctx, r, limited)
	}
	if err != nil {
		return r.storeFailed(err)
	}
	if changed {
		r.record.Seq, r.record.SessionEpoch = s.Counter, s.Epoch
	}
	if r.approval != nil {
		r.answer.ApprovalID, r.record.ApprovedBy = r.approval.ID, r.approval.SettledBy
	}
	return proceed
}

// heldUntil returns the time, in Unix milliseconds, before which the entries that the call reserves must not expire.
// It is stored in each entry, so that another call's write does not shorten it. It is 0 if session_ttl is long enough.
func heldUntil(d *decide.Decision) int64 {
	needed := d.Tool.MaxTimeout + 3*commitTimeout // The extra time is for storing the breaker and the outcome.
	if needed <= d.Workspace.Settings.State.SessionTTL {
		return 0
	}
	return d.Now.Add(needed).UnixMilli()
}
