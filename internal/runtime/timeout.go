package runtime

import (
	"context"
	"time"
)

// withTimeout returns the context in which a tool runs, and a function that restarts its time-out.
// When the time is up, the context's cause is context.DeadlineExceeded.
func withTimeout(ctx context.Context, r *run) (_ context.Context, extend func(), cancel context.CancelFunc) {
	tool := r.tool()
	ctx, stop := context.WithDeadline(ctx, r.deadline.Add(tool.MaxTimeout-tool.Timeout))
	if tool.MaxTimeout == tool.Timeout {
		return ctx, func() {}, stop
	}
	ctx, end := context.WithCancelCause(ctx)
	silence := time.AfterFunc(time.Until(r.deadline), func() { end(context.DeadlineExceeded) })
	return ctx, func() { silence.Reset(tool.Timeout) }, func() {
		silence.Stop()
		stop()
	}
}
