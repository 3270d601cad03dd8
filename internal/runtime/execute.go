package runtime

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// errTimedOut is the failure of a call that got no answer in time.
var errTimedOut = &ToolError{Reach: Lost, Type: ServiceDown, Message: "no answer in time"}

// execute runs the tool, with its time-out and retries.
func execute(ctx context.Context, r *run) (Reply, *ToolError) {
	if r.cached != nil {
		r.record.ServedFrom = trace.FromCache
		return *r.cached, nil
	}
	d := r.decision
	invocation := newInvocation(r, d.Tool.Contract, d.Arguments)
	if d.RequestID != "" || d.Tool.Deduplicates {
		invocation.IdempotencyKey = decide.Digest(r.call.Caller.Tenant, r.call.Caller.User, d.Tool.Name, cmp.Or(d.RequestID, r.answer.CallID))
	}
	if !r.options.Unguarded {
		var cancel context.CancelFunc
		ctx, invocation.Extend, cancel = withTimeout(ctx, r)
		defer cancel()
	}
	defer r.timeSince(time.Now())

	pauses := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 5 * time.Second}
	furthest := NotReached
	for attempt := 0; ; attempt++ {
		reply, err := r.options.Backend.Call(ctx, invocation)
		if err == nil {
			return reply, nil
		}
		failure := ToolError{Reach: Lost, Type: ServiceDown, Message: "no usable answer"}
		if typed, ok := errors.AsType[*ToolError](err); ok {
			failure = *Classify(d, typed)
		}
		// An earlier attempt may have acted, even if this one was refused.
		furthest = min(furthest, failure.Reach)
		if failure.Reach == Lost && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			return Reply{}, errTimedOut
		}
		pause := max(pauses.NextBackOff(), failure.RetryAfter)
		if !mayRetry(r, &failure, attempt) || pause >= time.Until(r.deadline) || sleep(ctx, pause) != nil {
			failure.Reach = furthest
			return Reply{}, &failure
		}
	}
}

func newInvocation(r *run, tool *contract.Contract, arguments jsonvalue.Object) *Invocation {
	if tool.Name != r.call.Tool { // The default contract judged the call, and the backend must run the tool that was called.
		called := *tool
		called.Name, called.Upstream, tool = r.call.Tool, r.call.Upstream, &called
	}
	return &Invocation{
		Tool: tool, Arguments: arguments, Sent: r.call.Arguments, Caller: r.call.Caller,
		TraceID: r.call.TraceID, CallID: r.answer.CallID, Traceparent: r.call.Traceparent, decision: r.decision,
	}
}

func (r *run) timeSince(start time.Time) {
	r.record.ExecutionDurationMS = float64(time.Since(start).Microseconds()) / 1000
}

// mayRetry reports whether to try again.
// A write is sent again only if the first attempt certainly did not act, or if the upstream deduplicates.
func mayRetry(r *run, failure *ToolError, attempt int) bool {
	tool := r.tool()
	safe := r.reads() || tool.Deduplicates || tool.Idempotent && failure.Reach >= Refused
	return safe && failure.Transient && attempt < tool.Retries && !r.probe && !r.options.Unguarded
}

// Classify marks a failure as Refused if the contract's refused_when holds for it.
// If that expression errors, the failure stays as it is, so the tool may have acted.
func Classify(d *decide.Decision, failure *ToolError) *ToolError {
	if failure == nil || d.Tool.RefusedWhen == nil || failure.Reach != Failed && failure.Reach != Errored {
		return failure
	}
	scope := &expr.Scope{Variables: d.Variables}
	scope.Error = cmp.Or(failure.Unshown, failure.Message)
	if refused, _ := d.Tool.RefusedWhen.Holds(scope); refused {
		failure = new(*failure)
		failure.Reach, failure.byContract = Refused, true
	}
	return failure
}
