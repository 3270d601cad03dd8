package runtime

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// flight is one call on its way through Run.
type flight struct {
	*Engine
	ws       *workspace.Workspace
	call     Call
	twoStep  bool      // the caller runs the tool
	admitted *Decision // as Admit left it, to decide from again
	decision *Decision
	state    *snapshot
	session  *Session // as the call's reservation left it
	answer   Answer
	record   trace.Record // the fields that only the stages know; see finalRecord

	deadline time.Time // by the real clock
	guard    *guard    // whose slot the call holds
	probe    bool      // the call tests a half-open breaker
	troubled bool      // the breaker is closed, and has counted failures
	cached   *Reply
	whole    jsonvalue.Raw // the masked result, before truncation
	approval *Approval     // the one that the call uses up
	reserved bool          // the session changed when the call was reserved
	unlogged bool          // the call was refused because the audit log is down
}

func newID() string { return uuid.Must(uuid.NewV7()).String() }

func (e *Engine) newFlight(call *Call, twoStep bool) *flight {
	f := &flight{Engine: e, ws: e.Workspace(), call: *call, twoStep: twoStep}
	f.call.SessionID = sessionOf(call.Caller, call.SessionID)
	if f.call.TraceID == "" {
		f.call.TraceID = newID()
	}
	f.answer = Answer{TraceID: f.call.TraceID, CallID: newID()}
	f.record.ExecutionStatus = trace.Skipped
	f.admitted = Admit(f.ws, &f.call)
	f.admitted.Now = e.now()
	f.decision = f.admitted
	return f
}

func (f *flight) tool() *workspace.Tool { return f.admitted.Tool }

// stop ends the call with a refusal that is not Decide's.
func (f *flight) stop(code Code, message string) {
	f.answer.Code, f.answer.Message = code, message
	if tool := f.tool(); tool != nil && code != ConfirmationRequired {
		f.answer.Suggestion, f.answer.Message = tool.Fallback, sentences(message, tool.Fallback)
	}
}

// stopForNow ends the call with a refusal that time may lift.
func (f *flight) stopForNow(code Code, message string, after time.Duration) {
	f.stop(code, message)
	f.answer.Retryable, f.answer.RetryAfter = true, after
}

func (f *flight) unavailable(what string, err error) {
	f.options.Logger.Error("call refused: "+what+" is unavailable", "trace_id", f.call.TraceID, "error", err)
	f.stopForNow(Unavailable, "Try again later: no call can be made just now.", time.Second)
}

// deny ends the call with Decide's refusal.
func (f *flight) deny() {
	d := f.decision
	f.answer.Code, f.answer.Message, f.answer.Suggestion = d.Code, d.Message, d.Suggestion
	if d.Err != nil {
		f.options.Logger.Warn("call refused by an evaluation error", "trace_id", f.call.TraceID, "tool", d.Tool.ID(), "policies", d.Policies)
	}
}

// admit takes a call up to the point where its tool runs. If it returns false,
// the answer is complete.
func (f *flight) admit(ctx context.Context) bool {
	if audit := f.options.Audit; audit != nil {
		if err := audit.Ready(); err != nil {
			f.unlogged = true
			f.unavailable("the audit log", err)
			return false
		}
	}
	if f.admitted.Code != "" {
		f.deny()
		return false
	}
	f.deadline = time.Now().Add(f.tool().Timeout)
	f.state = f.newSnapshot()
	if !f.reserveInTurn(ctx) {
		return false
	}
	if f.options.Audit == nil || f.cached != nil || (f.tool().Permission == contract.Read && !f.twoStep) {
		return true
	}
	intent := *f.finalRecord()
	intent.Code, intent.ExecutionStatus = string(OutcomeUnknown), trace.Unknown
	if err := f.options.Audit.Intent(ctx, &intent); err != nil {
		f.unavailable("the audit log", err)
		f.settle(ctx, giveBack, nil)
		return false
	}
	return true
}

// mayConfirm reports whether the call could come to need an approval.
func (f *flight) mayConfirm() bool {
	tool := f.tool()
	return tool.Confirm.Always || tool.Confirm.When != nil ||
		slices.ContainsFunc(tool.Policy.Policies(f.call.Caller.Agent), func(p *policy.Policy) bool { return p.Confirm })
}

// land records the call and returns its answer.
func (f *flight) land(ctx context.Context) *Answer {
	f.leaveSlot()
	f.answer.Decision = f.decision
	if f.options.Audit == nil {
		return &f.answer
	}
	if f.unlogged {
		f.options.Audit.Hold(f.finalRecord())
		return &f.answer
	}
	err := f.options.Audit.Record(context.WithoutCancel(ctx), f.finalRecord())
	switch {
	case err == nil:
	case f.record.ExecutionStatus != trace.Skipped && f.tool().Permission != contract.Read:
		// Its intent is on disk, and a refusal now would invite the model to act twice.
		f.options.Logger.Error("the outcome of a call is not yet in the audit log", "trace_id", f.call.TraceID, "error", err)
	default:
		f.answer = Answer{TraceID: f.answer.TraceID, CallID: f.answer.CallID, Decision: f.decision}
		f.unavailable("the audit log", err)
	}
	return &f.answer
}
