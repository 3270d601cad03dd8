package runtime

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
)

// settlePatience is how long a call waits for the store to take its outcome.
const settlePatience = 10 * time.Second

// settlement is one attempt's change to the session; zero if it makes none.
type settlement struct {
	stamp
	changes []expr.FactChange
}

// settle stores what the call leaves behind, before the caller has its answer.
// The tool cannot be undone, so this outwaits a short outage of the store.
func (f *flight) settle(ctx context.Context, how ending, result any) {
	if how == succeeded && f.leavesNothing() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settlePatience)
	defer cancel()
	var last settlement
	var unanswered []settlement // these commits failed in a way that may have made them
	attempt := func() (err error) {
		session := f.state.session(f.sessionKey())
		if last, err = madeAmong(unanswered, session); err == nil && last.counter == 0 {
			last = f.buildSettlement(how, result, session)
		}
		return err
	}
	pauses := backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 250 * time.Millisecond}
	for giveUp := f.now().Add(settlePatience); ; {
		err := f.state.update(ctx, attempt)
		if err == nil {
			f.noteSettled(last)
			return
		}
		if errors.Is(err, errDamaged) || errors.Is(err, errStampsGone) || !f.now().Before(giveUp) || sleep(ctx, pauses.NextBackOff()) != nil {
			f.unsettled(how, err)
			return
		}
		if f.state.unanswered && last.counter != 0 {
			unanswered = append(unanswered, last)
		}
		f.state.forget()
	}
}

// madeAmong returns the settlement that the session shows to have been made, if any.
// One that is still on its way cannot be made beside a later one: both expect a
// version of the session.
func madeAmong(sent []settlement, session *Session) (made settlement, err error) {
	for _, s := range sent {
		switch bears, unknown := session.bears(s.stamp); {
		case bears:
			return s, nil
		case unknown != nil:
			err = unknown
		}
	}
	return settlement{}, err
}

// buildSettlement adds the call's outcome to the snapshot's change. Whatever must
// not happen twice comes with a change to the session, which is stamped.
func (f *flight) buildSettlement(how ending, result any, session *Session) (s settlement) {
	changed := false
	switch how {
	case succeeded:
		s.changes = f.decision.Remember(result, session)
		changed = session.Succeed(f.tool().Name, s.changes) || f.dueForTouch(session)
	case giveBack:
		changed = f.release(session)
	}
	if changed {
		s.stamp = f.putSession(session)
	}
	if how == inDoubt && f.tool().Permission == contract.Read {
		how = giveBack // A read can safely run again.
	}
	f.settleRequest(how)
	return s
}

// noteSettled puts a settlement that was stored in the record.
func (f *flight) noteSettled(s settlement) {
	if s.counter != 0 {
		f.record.SeqDone, f.record.SessionEpoch = s.counter, s.epoch
	}
	for _, change := range s.changes {
		if errors.Is(change.Broken, expr.ErrFactsFull) || errors.Is(change.Broken, errResultNotKept) ||
			errors.Is(change.Broken, contract.ErrMaskedKey) || errors.Is(change.Broken, expr.ErrReadsMask) {
			f.options.Logger.Warn("a fact could not be stored", "trace_id", f.call.TraceID, "tool", f.tool().ID(), "fact", change.Fact, "error", change.Broken)
		} else if change.Broken != nil {
			f.options.Logger.Warn("a fact could not be computed", "trace_id", f.call.TraceID, "tool", f.tool().ID(), "fact", change.Fact)
		}
	}
	if f.options.Audit != nil {
		f.record.Remembered = EncodeRemembered(s.changes)
	}
}

// leavesNothing reports whether the call's success would change nothing that is stored, as with most reads.
func (f *flight) leavesNothing() bool {
	return len(f.tool().Remember) == 0 && f.decision.RequestID == "" &&
		slices.Contains(f.session.Called(), f.tool().Name) && !f.dueForTouch(f.session)
}

func (f *flight) dueForTouch(session *Session) bool {
	return f.now().Sub(time.UnixMilli(session.Touched)) > f.ws.Settings.State.SessionTTL/touchEvery
}

// release gives back the totals and the approval. It reports whether the call had taken anything.
func (f *flight) release(session *Session) bool {
	d := f.decision
	for _, a := range d.Addends {
		if !a.inSession() && !a.Amount.IsZero() {
			f.putLedger(a, f.ledger(a).Remove(d.Now, a.Total.Window, a.Amount))
		}
	}
	if f.approval != nil && f.storedApproval(f.now()) == nil {
		f.putApproval(f.state, f.approvalKey(), f.approval)
	}
	if f.reserved {
		session.Release(d)
	}
	return f.reserved || len(f.state.change.Writes) > 0
}

// unsettled withholds a result whose facts could not be stored: a later call
// must not be decided as if this one had never happened.
func (f *flight) unsettled(how ending, err error) {
	if how != succeeded {
		f.options.Logger.Error("the outcome of a call could not be stored", "trace_id", f.call.TraceID, "error", err)
		return
	}
	f.answer.Result, f.answer.Content, f.answer.Truncated = nil, nil, false
	f.unavailable("the state", err)
	if f.tool().Permission != contract.Read {
		f.answer.Retryable, f.answer.RetryAfter = false, 0
		f.stop(Unavailable, "Do not send this call again: it ran, but its result could not be kept, and is not shown.")
	}
}
