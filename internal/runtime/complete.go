package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// ending says what becomes of a call's reservation.
type ending int

const (
	succeeded ending = iota
	withheld         // the tool acted, and the model does not get its result
	inDoubt          // the tool may have acted
	giveBack         // the tool certainly did not act
)

// GivenBack reports whether the record of a reserved call says that its tool
// certainly did not act. The engine records failures so that this can be told.
func GivenBack(r *trace.Record) bool {
	return r.Status() == trace.Skipped || (r.Status() == trace.Failure && (r.ErrorType != ServiceDown || r.Code == string(Unavailable)))
}

// complete runs the stages after the tool: output and remember.
func (f *flight) complete(ctx context.Context, reply Reply, failure *ToolError) {
	f.leaveSlot()
	f.tellBreaker(ctx, healthOf(ctx, failure))
	if failure != nil {
		f.settle(ctx, f.fail(failure, f.decision.InspectFailure(failure)), nil)
		return
	}
	f.record.ExecutionStatus = trace.Success
	if reply.Result == nil { // A test that gives no result.
		f.answer.Code = OK
		f.settle(ctx, succeeded, nil)
		return
	}
	inspection, content := f.decision.inspectReply(reply)
	f.recordResult(inspection.Masked)
	switch {
	case inspection.Failure != nil:
		f.settle(ctx, f.fail(inspection.Failure, inspection), nil)
	case inspection.Code != OK:
		f.options.Logger.Warn("result withheld", "trace_id", f.call.TraceID, "tool", f.tool().ID(), "code", inspection.Code, "cause", inspection.Err)
		f.answer.Code, f.answer.Message, f.answer.Suggestion = inspection.Code, inspection.Message, f.tool().Fallback
		f.answer.Err = inspection.Err
		if inspection.Code == ToolFailed {
			f.answer.ErrorType = UnknownError
		}
		f.settle(ctx, withheld, nil)
	default:
		f.show(inspection, content)
		f.toCache(reply)
		f.settle(ctx, succeeded, inspection.Value)
	}
}

// show cuts a result down to size, and answers with it.
func (f *flight) show(inspection Inspection, content jsonvalue.Raw) {
	filter := f.tool().Filter
	var notice string
	f.answer.Result, notice = filter.Truncate(inspection.Masked)
	if content != nil {
		shown, contentNotice := filter.Truncate(content)
		var envelope struct {
			Content jsonvalue.Raw `json:"content"`
		}
		_ = json.Unmarshal(shown, &envelope) // If the parts are lost, the result stands in for them.
		f.answer.Content, notice = envelope.Content, cmp.Or(notice, contentNotice)
	}
	f.answer.Code, f.answer.Truncated = OK, notice != ""
	f.answer.Message = strings.Join(strings.Fields(inspection.Message+" "+f.decision.budgetWarning()+" "+notice), " ")
}

func (f *flight) recordResult(masked jsonvalue.Raw) {
	if f.options.Audit == nil || masked == nil {
		return
	}
	f.record.ResultSummary = output.Summary(masked)
	record := f.ws.Settings.Audit.RecordResults
	if own := f.tool().RecordResults; own != nil {
		record = *own
	}
	if record {
		f.record.Result = masked
	}
}

// fail answers for a tool that failed.
func (f *flight) fail(failure *ToolError, inspection Inspection) ending {
	tool, a := f.tool(), &f.answer
	reads := tool.Permission == contract.Read
	a.Code, a.Message, a.Suggestion = inspection.Code, inspection.Message, tool.Fallback
	a.ErrorType, a.RetryAfter = cmp.Or(failure.Type, UnknownError), failure.RetryAfter
	f.record.ExecutionStatus = trace.Failure
	if failure.Reach >= Refused {
		if a.Retryable = failure.Transient; failure.Reach == NotReached && !failure.unsendable() || a.ErrorType == ServiceDown {
			a.Code = Unavailable
		}
		return giveBack
	}
	a.ErrorType, a.Retryable = ServiceDown, reads && (failure.Transient || failure == errTimedOut)
	if failure.Reach == Lost && !reads {
		f.record.ExecutionStatus = trace.Unknown
	}
	if failure == errTimedOut {
		fix := "Check whether the call took effect before you send it again"
		if reads {
			fix = "Try again later, or ask for less"
		}
		f.stop(Timeout, fmt.Sprintf("%s: %s did not answer within %s.", fix, tool.Name, tool.Timeout))
		if !f.twoStep {
			f.record.ExecutionStatus = trace.Timeout
		} else {
			f.record.ExecutionStatus = trace.Unknown
		}
	}
	return inDoubt
}

// settle stores what the call leaves behind, before the caller has its answer.
func (f *flight) settle(ctx context.Context, how ending, result any) {
	if how == succeeded && f.leavesNothing() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	var done, epoch int64
	var changes []contract.FactChange
	err := f.state.update(ctx, func() error {
		session := f.state.session(f.sessionKey())
		changed := false
		switch how {
		case succeeded:
			changes = f.decision.Remember(result, session)
			changed = session.Succeed(f.tool().Name, changes) || f.dueForTouch(session)
		case giveBack:
			changed = f.release(session)
		}
		if done = 0; changed {
			done, epoch = f.putSession(session), session.Epoch
		}
		if how == inDoubt && f.tool().Permission == contract.Read {
			f.settleRequest(giveBack) // A read can safely run again.
		} else {
			f.settleRequest(how)
		}
		return nil
	})
	if err != nil {
		f.unsettled(how, err)
		return
	}
	if f.record.SeqDone = done; done != 0 {
		f.record.SessionEpoch = epoch
	}
	for _, change := range changes {
		if errors.Is(change.Broken, contract.ErrFactsFull) || errors.Is(change.Broken, contract.ErrMaskedKey) {
			f.options.Logger.Warn("a fact could not be stored", "trace_id", f.call.TraceID, "tool", f.tool().ID(), "fact", change.Fact, "error", change.Broken)
		} else if change.Broken != nil {
			f.options.Logger.Warn("a fact could not be computed", "trace_id", f.call.TraceID, "tool", f.tool().ID(), "fact", change.Fact)
		}
	}
	if f.options.Audit != nil {
		f.record.Remembered = EncodeRemembered(changes)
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

// release gives back the totals and the approval. It reports whether the session changed.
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
	return f.reserved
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
