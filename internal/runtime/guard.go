package runtime

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// guard protects one version of a tool in this process: it caps the calls in
// flight, queues those that wait for a token, and counts calls for the breaker.
type guard struct {
	slots chan struct{}
	queue tokenQueue
	tally tally
}

type guardKey struct {
	name    string
	version contract.Version
	slots   int
}

func toolGuard(r *run) *guard {
	tool := r.tool()
	key := guardKey{tool.Name, tool.Version, tool.MaxConcurrency}
	known, ok := r.guards.Load(key)
	if !ok {
		known, _ = r.guards.LoadOrStore(key, &guard{slots: make(chan struct{}, tool.MaxConcurrency), queue: tokenQueue{front: make(chan struct{}, 1)}})
	}
	return known.(*guard)
}

// passGuards checks the breaker and the tool's health, and takes a concurrency slot.
// It only adds the rate limits' buckets to the reservation, so a call that is refused spends no token.
func passGuards(ctx context.Context, r *run) next {
	if r.cached != nil || r.options.Unguarded || r.observing {
		return proceed
	}
	if r.detached {
		wantTokens(r)
		return proceed
	}
	if !passBreaker(r) {
		return done
	}
	if !r.twoStep {
		if err := r.options.Backend.Available(r.tool().Contract); err != nil {
			stopAsDown(r, err)
			return done
		}
	}
	guard := toolGuard(r)
	if r.queue == nil && guard.queue.length.Load() > 0 && r.tool().HasDefaultLimit() {
		return joinQueue(ctx, r, 0) // The next token belongs to a call that came earlier.
	}
	if r.guard == nil {
		select {
		case guard.slots <- struct{}{}:
			r.guard = guard
		default:
			return next{wait: func() error { return waitForSlot(ctx, r, guard) }}
		}
	}
	wantTokens(r)
	return proceed
}

func wantTokens(r *run) {
	for _, bucket := range buckets(r) {
		if bucket.limit.Rate > 0 {
			r.state.change.Buckets = append(r.state.change.Buckets, Bucket{Key: bucket.key, Rate: bucket.limit.Rate, Burst: bucket.limit.Burst})
		}
	}
}

func stopAsDown(r *run, cause error) {
	name, why := r.tool().Name, decide.FullStop(cause.Error())
	if failure, ok := errors.AsType[*ToolError](cause); ok && !failure.Transient {
		r.stop(decide.Unavailable, decide.Sentences(fmt.Sprintf("Tell the user that %s is not available. Trying again will not help.", name), why))
		return
	}
	r.stopForNow(decide.Unavailable, decide.Sentences(fmt.Sprintf("Try again later: %s is not available.", name), why), time.Second)
}

func waitForSlot(ctx context.Context, r *run, guard *guard) error {
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()
	select {
	case guard.slots <- struct{}{}:
		if r.guard = guard; ctx.Err() == nil {
			return nil
		}
	case <-ctx.Done():
	}
	r.stopForNow(decide.RateLimited, fmt.Sprintf("Try again later: %s is busy with other calls, and this one did not run.", r.tool().Name), time.Second)
	return ctx.Err()
}

func (r *run) leaveSlot() {
	if r.guard != nil {
		<-r.guard.slots
		r.guard = nil
	}
}
