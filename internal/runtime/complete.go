package runtime

import (
	"cmp"
	"context"
	"fmt"
	"strings"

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
		f.options.Logger.Warn("result withheld", "trace_id", f.call.TraceID, "tool", f.tool().ID(), "code", inspection.Code, "cause", cmp.Or(inspection.Cause, "it is too large, or not valid JSON"))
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
	f.whole = inspection.Masked
	f.answer.Result, notice = filter.Truncate(inspection.Masked)
	if content != nil {
		shown, contentNotice := filter.Truncate(content)
		f.answer.Content, notice = partsIn(shown), cmp.Or(notice, contentNotice)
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
