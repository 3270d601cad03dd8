package gateway

import (
	"context"
	"sync/atomic"
	"time"
)

// tracker counts work in progress, for shutdown to wait on. Unlike a
// sync.WaitGroup, it lets work begin during the wait, and the wait has a deadline.
type tracker struct{ running atomic.Int64 }

func (t *tracker) enter() { t.running.Add(1) }
func (t *tracker) leave() { t.running.Add(-1) }

// wait reports whether the work ended before ctx did.
func (t *tracker) wait(ctx context.Context) bool {
	return await(ctx, func() bool { return t.running.Load() == 0 })
}

// await reports whether done held before ctx ended.
func await(ctx context.Context, done func() bool) bool {
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}
