package runtime

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// errTimedOut is the failure of a call that got no answer in time.
var errTimedOut = &ToolError{Reach: Lost, Type: ServiceDown, Message: "no answer in time"}

// execute runs the tool, with its time-out and retries.
func (f *flight) execute(ctx context.Context) (Reply, *ToolError) {
	if f.cached != nil {
		f.record.ServedFrom = trace.FromCache
		return *f.cached, nil
	}
	d := f.decision
	invocation := &Invocation{
		Tool: d.Tool.Contract, Arguments: d.Arguments, Caller: f.call.Caller,
		TraceID: f.call.TraceID, CallID: f.answer.CallID, Traceparent: f.call.Traceparent, Progress: f.call.Progress, scope: d.scope,
	}
	if d.RequestID != "" {
		invocation.IdempotencyKey = digest(f.call.Caller.Tenant, f.call.Caller.User, d.Tool.Name, d.RequestID)
	}
	if !f.options.Unguarded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, f.deadline)
		defer cancel()
	}
	defer f.timeSince(time.Now())

	pauses := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 5 * time.Second}
	furthest := NotReached
	for attempt := 0; ; attempt++ {
		reply, err := f.options.Backend.Call(ctx, invocation)
		if err == nil {
			return reply, nil
		}
		failure := ToolError{Reach: Lost, Type: ServiceDown, Message: "no usable answer"}
		if typed, ok := errors.AsType[*ToolError](err); ok {
			failure = *typed
		}
		// An attempt that was turned away does not undo an earlier one that may have acted.
		furthest = min(furthest, failure.Reach)
		if failure.Reach == Lost && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return Reply{}, errTimedOut
		}
		pause := max(pauses.NextBackOff(), failure.RetryAfter)
		if !f.mayRetry(&failure, attempt) || pause >= time.Until(f.deadline) || sleep(ctx, pause) != nil {
			failure.Reach = furthest
			return Reply{}, &failure
		}
	}
}

func (f *flight) timeSince(start time.Time) {
	f.record.ExecutionDurationMS = float64(time.Since(start).Microseconds()) / 1000
}

// mayRetry never sends a write again while the first may still be under way.
func (f *flight) mayRetry(failure *ToolError, attempt int) bool {
	tool := f.tool()
	safe := tool.Permission == contract.Read || (tool.Idempotent && failure.Reach != Lost)
	return safe && failure.Transient && attempt < tool.Retries && !f.probe && !f.options.Unguarded
}
