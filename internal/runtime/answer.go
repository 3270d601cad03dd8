package runtime

import (
	"context"
	"errors"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Answer tells the caller how a call ended.
type Answer struct {
	Code decide.Code
	// Message is for the model: a refusal, or with OK any notices about the result.
	Message    string
	Notices    []Notice // with OK, the kinds of notice that Message holds
	Suggestion string   // another way to reach the goal; Message includes it if there is room
	Retryable  bool     // the same call may work later
	RetryAfter time.Duration
	ErrorType  string

	Result    jsonvalue.Raw
	Content   jsonvalue.Raw // an MCP tool's parts, as in Reply
	Meta      jsonvalue.Raw // its _meta, masked
	Truncated bool
	masks     output.Passages // the masks that are shown in Result, Content or Message
	cause     string          // why the result was withheld, for the record

	TraceID    string
	CallID     string
	ApprovalID string
	Approval   *Approval // the approval that the call waits for
	// ApprovalIsNew is true if this attempt created the approval, so nobody can have been asked about it yet.
	ApprovalIsNew bool

	// Run tells the caller of Authorize to run the tool with Parameters.
	Run        bool
	Parameters jsonvalue.Raw
	Question   string // if set, the caller of AuthorizeDetached must first ask its user, with this reason

	ResultRule *contract.Rule   // the result rule that withheld the result
	Decision   *decide.Decision // never nil
	Err        error            // why the output stage withheld the result; for developers, not for the model
	Ending     trace.Ending
}

// stop ends the call with a refusal from one of the engine's own stages, as opposed to one from package decide.
func (r *run) stop(code decide.Code, message string) next {
	r.answer.Code, r.answer.Message, r.answer.Notices = code, message, nil
	if tool := r.tool(); tool != nil && code != decide.ConfirmationRequired {
		r.answer.Suggestion, r.answer.Message = tool.Fallback, decide.Sentences(message, tool.Fallback)
	}
	return done
}

// stopForNow ends the call with a refusal that the caller may retry later.
func (r *run) stopForNow(code decide.Code, message string, after time.Duration) next {
	r.answer.Retryable, r.answer.RetryAfter = true, after
	return r.stop(code, message)
}

func (r *run) unavailable(what string, err error) next {
	r.options.Logger.Error("call refused: "+what+" is unavailable", "trace_id", r.call.TraceID, "error", err)
	return r.stopForNow(decide.Unavailable, "Try again later: no call can be made just now.", time.Second)
}

func (r *run) storeFailed(err error) next {
	if errors.Is(err, ErrConflict) {
		return again
	}
	return r.unavailable("the state", err)
}

// deny ends the call with the refusal in its Decision.
func (r *run) deny() next {
	d := r.decision
	r.record.Stage, r.answer.Code, r.answer.Message, r.answer.Suggestion = string(d.Stage), d.Code, d.Message, d.Suggestion
	if unknown, ok := errors.AsType[jsonvalue.Unknown](d.Err); ok {
		r.options.Logger.Warn("call refused: "+unknown.Error(), "trace_id", r.call.TraceID, "tool", d.Tool.ID(), "policies", d.Policies)
	} else if d.Err != nil {
		r.options.Logger.Warn("call refused by an evaluation error", "trace_id", r.call.TraceID, "tool", d.Tool.ID(), "policies", d.Policies)
	}
	return done
}

// waitFor restarts the stages after a pause. If the call is cancelled during the pause, it ends with refuse.
func waitFor(ctx context.Context, r *run, pause time.Duration, refuse func() next) next {
	r.leaveSlot()
	r.leaveQueue()
	return next{wait: func() error {
		err := sleep(ctx, pause)
		if err != nil {
			refuse()
		}
		return err
	}}
}

// roughly rounds a wait up to whole seconds.
func roughly(wait time.Duration) time.Duration {
	return max(wait+time.Second-1, time.Second).Truncate(time.Second)
}
