package runtime

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// afterTool runs the stages after the tool: output and remember.
func afterTool(ctx context.Context, r *run, reply Reply, failure *ToolError) {
	r.leaveSlot()
	updateBreaker(ctx, r, healthOf(ctx, failure))
	if failure != nil {
		inspection := InspectFailure(r.decision, failure)
		r.answered = failure.Reach != Lost
		keepError(r, failure)
		noteLabels(r, failure.Meta, inspection)
		commitOutcome(ctx, r, answerFailure(r, inspection), &inspection)
		return
	}
	r.record.Stage, r.record.ExecutionStatus, r.answered = string(decide.StageOutput), trace.Success, true
	inspection := Inspection{Code: decide.OK} // A test may give no result.
	if reply.Result != nil {
		inspection = Inspect(r.decision, reply, nil)
	}
	noteLabels(r, reply.Meta, inspection)
	switch recordResult(r, inspection, r.recordsResults()); {
	case inspection.Failure != nil:
		commitOutcome(ctx, r, answerFailure(r, inspection), &inspection)
	case inspection.Code != decide.OK:
		r.options.Logger.Warn("result withheld", "trace_id", r.call.TraceID, "tool", r.tool().ID(), "code", inspection.Code, "cause", cmp.Or(inspection.Cause, "it is too large, or not valid JSON"))
		r.answer.Code, r.answer.Message, r.answer.Suggestion, r.answer.Err = inspection.Code, inspection.Message, r.tool().Fallback, inspection.Err
		if r.answer.ResultRule, r.answer.cause = inspection.Rule, inspection.Cause; inspection.Code == decide.ToolFailed {
			r.answer.ErrorType = UnknownError
		}
		commitOutcome(ctx, r, trace.MayHaveActed, nil)
	default:
		answerResult(r, inspection)
		r.answer.Meta = screen(r.decision, reply.Meta, inspection.View.Secrets)
		putInCache(r, reply)
		commitOutcome(ctx, r, trace.Succeeded, &inspection)
	}
}

// answerResult truncates a result and puts it in the answer.
func answerResult(r *run, inspection Inspection) {
	if r.answer.Code = decide.OK; inspection.Real == nil {
		return
	}
	view := modelView(r.decision, inspection.Real, inspection.View)
	shown, notice := view.Document, ""
	if !r.detached {
		shown, notice = view.Truncate()
	}
	r.answer.masks = view.Passages(shown)
	r.answer.Result, r.answer.Content, r.answer.Truncated = shown.JSON, shown.Parts, notice != ""
	r.answer.notify(NoticeInjection, inspection.Message)
	r.answer.notify(NoticeMasked, maskNotice(r.answer.masks))
	r.answer.notify(NoticeBudget, decide.BudgetWarning(r.decision))
	r.answer.notify(NoticeTruncated, notice)
}

// answerFailure fills in the answer for a tool that failed, and returns how the call ended.
func answerFailure(r *run, inspection Inspection) trace.Ending {
	tool, a, failure := r.tool(), &r.answer, inspection.Failure
	a.Code, a.Message, a.Suggestion, a.masks = inspection.Code, inspection.Message, tool.Fallback, inspection.masks
	a.ErrorType, a.RetryAfter = cmp.Or(failure.Type, UnknownError), failure.RetryAfter
	r.record.ExecutionStatus = trace.Failure
	if failure.Reach >= Refused {
		if a.Retryable = failure.Transient; failure.Reach == NotReached && !failure.unsendable() || a.ErrorType == ServiceDown {
			a.Code = decide.Unavailable
		}
		return failure.ending()
	}
	if failure.Reach == Errored {
		return trace.MayHaveActed
	}
	a.ErrorType, a.Retryable = ServiceDown, r.reads() && (failure.Transient || failure == errTimedOut)
	if failure.Reach == Lost && !r.reads() {
		r.record.ExecutionStatus = trace.Unknown
	}
	if failure == errTimedOut {
		fix := "Check whether the call took effect before you send it again"
		if r.reads() {
			fix = "Try again later, or ask for less"
		}
		r.stop(decide.Timeout, fmt.Sprintf("%s: %s did not answer within %s.", fix, tool.Name, tool.Timeout))
		if r.record.ExecutionStatus = trace.Timeout; r.twoStep {
			r.record.ExecutionStatus = trace.Unknown
		}
	}
	return trace.MayHaveActed
}
