package runtime

import (
	"context"
	"fmt"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// newSnapshot lists what the call will read, so that one load fetches it all.
func newSnapshot(r *run) *snapshot {
	d, caller, budget := r.admitted, r.call.Caller, r.ws.Budget(r.call.Caller.Agent)
	s := r.snapshotOf(sessionKey(caller, r.call.SessionID))
	if countsTrace(budget) {
		s.want(usageKey(caller, r.call.TraceID))
	}
	if budget.MonthlyTokens > 0 {
		s.want(monthKey(caller, d.Now))
	}
	if d.Problems != nil {
		return s
	}
	if !r.options.Unguarded {
		s.want(breakerKey(d.Tool))
	}
	if d.RequestID != "" {
		s.want(requestKey(d))
	}
	if mayConfirm(d) {
		s.want(approvalKey(r))
	}
	if cachesFacts(r) || outdatesCache(r) {
		s.want(lastWriteKey(caller))
	}
	for _, key := range session.LabelKeys(d) {
		s.want(key)
	}
	var guess *expr.Scope
	for _, total := range d.Tool.Totals {
		if total.Scope == contract.PerSession {
			continue
		}
		if guess == nil { // A key that depends on facts cannot be predicted here, so it costs a second load.
			guess = &expr.Scope{Variables: decide.Informed(d, d.Now, session.State{Session: &session.Session{}, Workspace: r.ws}).Variables}
		}
		if addend, err := decide.AddendOf(total, guess); err == nil {
			s.want(session.WideKey(caller, addend))
		}
	}
	return s
}

func loadState(ctx context.Context, r *run) next {
	if err := r.state.load(ctx); err != nil {
		return r.storeFailed(err)
	}
	r.session = r.state.session(r.ws, r.call.Caller)
	return proceed
}

func judge(ctx context.Context, r *run) next {
	d := decide.Conclude(r.admitted, r.now(), knowledge{r.session, r})
	r.record.Seq, r.record.SessionEpoch = r.session.Counter+1, r.session.Epoch
	if err := r.state.readError(); err != nil {
		return r.storeFailed(err)
	}
	if !r.options.Unguarded && !r.observing {
		if r.running = session.RunningOf(r.session, d); r.session.MustWait(r.running, r.together...) {
			return waitForOthers(ctx, r)
		}
	}
	if r.decision = d; d.Effect == policy.Deny {
		return r.deny()
	}
	observeChecks(r)
	return proceed
}

// waitForOthers waits for the session's running calls whose outcomes the decision depends on, for at most the tool's time-out.
// The wait does not count against the time that the tool gets.
func waitForOthers(ctx context.Context, r *run) next {
	refuse := func() next {
		return r.stopForNow(decide.Unavailable, "Wait for your earlier calls to end, and send this one again: it rests on one of them, and has not run.", time.Second)
	}
	pause := min(max(r.waited/4, 2*time.Millisecond), 100*time.Millisecond)
	if r.waited > r.tool().Timeout {
		return refuse()
	}
	r.waited, r.deadline = r.waited+pause, r.deadline.Add(pause)
	return waitFor(ctx, r, pause, refuse)
}

// knowledge gives package decide a session's state together with the stored budgets.
type knowledge struct {
	session.State
	run *run
}

func (k knowledge) Spent(d *decide.Decision) trace.BudgetUsed {
	spent, budget := k.State.Spent(d), d.Workspace.Budget(k.Caller.Agent)
	if countsTrace(budget) {
		usage := traceUsage(k.run, d.Now)
		spent.Calls, spent.Tokens, spent.DurationMS = usage.Calls, usage.Tokens, usage.Elapsed(d.Now)
	}
	if budget.MonthlyTokens > 0 {
		var month Usage
		k.run.state.read(monthKey(k.Caller, d.Now), &month)
		spent.MonthlyTokens = month.Tokens
	}
	return spent
}

// stopIfShadowed records what a mock would answer, and runs nothing.
func stopIfShadowed(_ context.Context, r *run) next {
	d := r.decision
	if !r.ws.Shadowed(d.Tool.Name) {
		return proceed
	}
	if mock := decide.Mock(d); mock != nil && mock.Result != nil {
		recordResult(r, Inspect(d, Reply{Result: mock.Result}, nil), true)
	}
	return r.stop(decide.Shadowed, fmt.Sprintf("Tell the user that this was not done: %s is on trial, and its calls are only recorded. Trying again will not help.", d.Tool.Name))
}

// Give stores a test's given state for the caller and session of a call.
func (e *Engine) Give(ctx context.Context, call *decide.Call, given session.Given) error {
	if given.Empty() {
		return nil
	}
	state := e.snapshotOf(sessionKey(call.Caller, call.SessionID))
	return state.update(ctx, func() error {
		s := state.session(e.Workspace(), call.Caller)
		err := s.Give(given, e.now())
		state.putSession(s)
		return err
	})
}

// Decide returns the verdict that a call would get now. It does not run the call, change any state or write a record.
func (e *Engine) Decide(ctx context.Context, call *decide.Call) (*decide.Decision, error) {
	r := e.newRun(call, decide.Options{})
	if r.admitted.Code != "" {
		return r.admitted, nil
	}
	r.state = newSnapshot(r)
	err := r.state.update(ctx, func() error {
		r.decision = decide.Conclude(r.admitted, e.now(), knowledge{r.state.session(r.ws, call.Caller), r})
		return nil
	})
	return r.decision, err
}
