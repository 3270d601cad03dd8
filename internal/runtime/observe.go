package runtime

import (
	"context"
	"errors"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// In observe mode a call goes through the usual stages, so that the state changes as it would under enforcement. If a stage would
// have stopped the call, the tool is run anyway, without changing the state. The record says what enforcement would have done.

// Observing reports whether observe mode is on, in which calls and results pass through unchanged.
func (e *Engine) Observing() bool { return e.Workspace().Settings.Observe && !e.options.Unguarded }

// wouldEnd records what enforcement would have answered.
func (r *run) wouldEnd(code decide.Code, policies []string) {
	r.record.ObservedBy, r.record.ObservedCode, r.record.ObservedPolicies = trace.ByMode, string(code), policies
}

// observeChecks decides the call again with the observe-only checks included, and records the result if it is stricter.
func observeChecks(r *run) {
	d := r.decision
	if d.Tool.Observed == nil || d.Effect == policy.Deny {
		return
	}
	admitted := *r.admitted
	admitted.Tool = d.Tool.Observed
	watched := decide.Conclude(&admitted, d.Now, knowledge{r.session, r})
	if watched.Effect == policy.Confirm {
		watched.Code = decide.ConfirmationRequired
	}
	if r.record.ObservedBy, r.record.ObservedCode, r.record.ObservedPolicies = "", "", nil; watched.Effect < d.Effect {
		r.record.ObservedBy, r.record.ObservedCode, r.record.ObservedPolicies = trace.ByCheck, string(watched.Code), watched.Policies
	}
}

// passAnyway reports whether observe mode runs a call that a stage has stopped.
// It does, unless the call cannot be sent, because no upstream has its tool or its arguments are not an object.
func passAnyway(ctx context.Context, r *run) bool {
	if !r.observing {
		return false
	}
	r.leaveSlot()
	tool := r.tool()
	if tool == nil {
		tool = workspace.Highest(r.ws.Versions(r.call.Tool), contract.Pin{})
	}
	if _, err := decide.ParseArguments(r.call.Arguments); err != nil || ctx.Err() != nil {
		return false
	} else if tool != nil {
		r.unchecked = tool.Contract
	} else if r.call.Upstream.Name != "" || r.detached {
		r.unchecked = uncontracted(r)
	} else {
		return false
	}
	if code := r.answer.Code; code.FromDecide() {
		r.wouldEnd(code, r.decision.Policies)
	} else if code != decide.OK { // OK here means a repeated request id, which would have got its stored answer.
		r.wouldEnd(code, nil)
	}
	r.answer, r.record.ServedFrom = Answer{TraceID: r.answer.TraceID, CallID: r.answer.CallID}, ""
	return true
}

// uncontracted returns a placeholder contract for a call that runs without one.
func uncontracted(r *run) *contract.Contract {
	return &contract.Contract{Name: r.call.Tool, Permission: contract.Write, Upstream: r.call.Upstream, Timeout: time.Hour}
}

// sentArguments returns the arguments as they were sent, without defaults or cleaned paths.
func sentArguments(r *run) jsonvalue.Object {
	arguments, _ := decide.ParseArguments(r.call.Arguments) // A call that does not parse is never run.
	return arguments
}

// executeAsSent runs an observed call once, without the engine's time-out or retries.
func executeAsSent(ctx context.Context, r *run) (Reply, *ToolError) {
	defer r.timeSince(time.Now())
	tool := r.unchecked
	if tool == nil {
		tool = r.tool().Contract
	}
	reply, err := r.options.Backend.Call(ctx, newInvocation(r, tool, sentArguments(r)))
	if failure, ok := errors.AsType[*ToolError](err); ok {
		return reply, failure
	} else if err != nil {
		return reply, &ToolError{Reach: Lost, Type: ServiceDown, Message: "no usable answer"}
	}
	return reply, nil
}

// afterObserved updates the state and the record as enforcement would, and then answers with the tool's unchanged reply.
func afterObserved(ctx context.Context, r *run, reply Reply, failure *ToolError) {
	if r.unchecked == nil {
		if afterTool(ctx, r, reply, Classify(r.decision, failure)); failure == nil && r.answer.Code != decide.OK {
			if r.wouldEnd(r.answer.Code, nil); r.answer.ResultRule != nil {
				r.record.ObservedPolicies = []string{r.answer.ResultRule.ID}
			}
		}
	} else {
		recordUnchecked(r, reply, failure)
	}
	a := Answer{Code: decide.OK, Result: reply.Result, Content: reply.Content, Meta: reply.Meta, TraceID: r.answer.TraceID, CallID: r.answer.CallID}
	if failure != nil {
		a.Code, a.Message, a.ErrorType, a.RetryAfter = decide.ToolFailed, failure.Message, failure.Type, failure.RetryAfter
		r.record.Message = decide.Clip(decide.Scrub(r.decision, failure.Message), decide.MaxMessage)
	}
	r.answer = a
}

func recordUnchecked(r *run, reply Reply, failure *ToolError) {
	r.record.ExecutionStatus, r.record.Ending = trace.Success, trace.Succeeded
	if failure != nil {
		r.record.ExecutionStatus, r.record.Ending = trace.Failure, failure.ending()
	} else if r.tool() != nil && r.decision.Facts != nil {
		recordResult(r, Inspect(r.decision, reply, nil), r.recordsResults())
	}
}
