package runtime

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// commitTimeout is how long a call keeps trying to store its outcome.
const commitTimeout = 10 * time.Second

// sessionChange is the change that one commit attempt makes to the session. It is zero if there is none.
type sessionChange struct {
	session.Stamp
	facts []session.Change
}

// commitOutcome stores the call's effects on the state before the caller gets its answer.
// The tool's work cannot be undone, so this retries through a short outage of the store.
func commitOutcome(ctx context.Context, r *run, ending trace.Ending, result *Inspection) {
	if r.record.Ending = ending; ending == trace.Succeeded && leavesNothing(r) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	var last sessionChange
	var unanswered []sessionChange // commits that returned an error but may have been applied
	attempt := func() (err error) {
		s := r.state.session(r.ws, r.call.Caller)
		if last, err = findCommitted(unanswered, s.Session); err == nil && last.Counter == 0 {
			last = buildOutcome(r, s, ending, result)
		}
		return err
	}
	pauses := backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 250 * time.Millisecond}
	for giveUp := r.now().Add(commitTimeout); ; {
		err := r.state.update(ctx, attempt)
		if err == nil {
			recordChange(r, last)
			return
		}
		if errors.Is(err, errDamaged) || errors.Is(err, session.ErrStampsGone) || !r.now().Before(giveUp) || sleep(ctx, pauses.NextBackOff()) != nil {
			outcomeLost(r, err)
			return
		}
		if r.state.unanswered && last.Counter != 0 {
			unanswered = append(unanswered, last)
		}
		r.state.forget()
	}
}

// findCommitted returns the change among sent that the session shows to have been applied, if any.
// A commit that is still in flight cannot be applied as well as a later one, because both expect the same version of the session.
func findCommitted(sent []sessionChange, s *session.Session) (made sessionChange, err error) {
	for _, change := range sent {
		committed, unknown := s.WasCommitted(change.Stamp)
		if committed {
			return change, nil
		}
		err = cmp.Or(err, unknown)
	}
	return made, err
}

// buildOutcome adds the call's outcome to the snapshot's pending change.
// Any write that must not be applied twice is committed together with a stamped change to the session, which findCommitted can detect.
func buildOutcome(r *run, s session.State, ending trace.Ending, result *Inspection) (change sessionChange) {
	d := r.decision
	if ending == trace.Succeeded && len(d.Tool.Remember) > 0 {
		unmasked, masked := result.values()
		change.facts = session.Remember(s, d, unmasked)
		session.Mask(s, d, change.facts, masked, result.hidesAny())
	}
	changes := slices.Clip(change.facts)
	for _, label := range r.record.ResultLabels {
		changes = append(changes, session.Change{Label: label})
	}
	changed := session.Apply(s, d, ending, changes)
	changed = s.End(r.answer.CallID) || changed
	changed = s.NoteMasks(r.answer.masks) || changed
	outdateCache(r)
	endApproval(r, ending)
	if changed || len(r.state.change.Writes) > 0 || ending == trace.Succeeded && dueForTouch(r, s) {
		change.Stamp = r.state.putSession(s)
	}
	storeOutcome(r, ending, change.facts)
	return change
}

// leavesNothing reports whether the call's success would change nothing that is stored, as with most reads.
func leavesNothing(r *run) bool {
	return len(r.tool().Remember)+len(r.record.ResultLabels) == 0 && r.decision.RequestID == "" && r.approval == nil && !r.awaited &&
		!r.session.ChangesCalled(r.decision) && !outdatesCache(r) && !dueForTouch(r, r.session) && r.session.Masks.Includes(r.answer.masks)
}

func dueForTouch(r *run, s session.State) bool {
	return r.now().Sub(time.UnixMilli(s.Touched)) > r.ws.Settings.State.SessionTTL/touchEvery
}

// outcomeLost handles an outcome that could not be stored.
// The result is withheld, because later calls would otherwise be decided as if the model had never seen it.
func outcomeLost(r *run, err error) {
	succeeded := r.record.Ending == trace.Succeeded
	if r.record.Ending = trace.MayHaveActed; !succeeded { // The call's reservation is not released.
		r.options.Logger.Error("the outcome of a call could not be stored", "trace_id", r.call.TraceID, "error", err)
		return
	}
	r.record.Stage, r.answer.Result, r.answer.Content, r.answer.Truncated = string(decide.StageRemember), nil, nil, false
	if r.unavailable("the state", err); !r.reads() {
		r.answer.Retryable, r.answer.RetryAfter = false, 0
		r.stop(decide.Unavailable, "Do not send this call again: it ran, but its result could not be kept, and is not shown.")
	}
}
