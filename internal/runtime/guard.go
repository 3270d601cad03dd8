package runtime

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

// guard protects one version of a tool in this process: it caps the calls in
// flight, and counts them for the breaker.
type guard struct {
	slots chan struct{}
	tally tally
}

type guardKey struct {
	name    string
	version contract.Version
	slots   int
}

func (f *flight) toolGuard() *guard {
	tool := f.tool()
	key := guardKey{tool.Name, tool.Version, tool.MaxConcurrency}
	known, ok := f.guards.Load(key)
	if !ok {
		known, _ = f.guards.LoadOrStore(key, &guard{slots: make(chan struct{}, tool.MaxConcurrency)})
	}
	return known.(*guard)
}

// passGuards checks the breaker and the tool's health, takes a slot, and adds the
// token buckets to the reservation: so a call that is refused spends no token.
func (f *flight) passGuards(ctx context.Context) (step next, stopped bool) {
	if !f.passBreaker() {
		return next{}, true
	}
	if !f.twoStep {
		if err := f.options.Backend.Available(f.tool().Contract); err != nil {
			f.stopAsDown(err)
			return next{}, true
		}
	}
	if guard := f.toolGuard(); f.guard == nil {
		select {
		case guard.slots <- struct{}{}:
			f.guard = guard
		default:
			return next{wait: func() error { return f.waitForSlot(ctx, guard) }}, true
		}
	}
	for _, bucket := range f.buckets() {
		if bucket.limit.Rate > 0 {
			f.state.change.Buckets = append(f.state.change.Buckets, Bucket{Key: bucket.key, Rate: bucket.limit.Rate, Burst: bucket.limit.Burst})
		}
	}
	return next{}, false
}

func (f *flight) stopAsDown(cause error) {
	name, why := f.tool().Name, fullStop(cause.Error())
	if failure, ok := errors.AsType[*ToolError](cause); ok && !failure.Transient {
		f.stop(Unavailable, sentences(fmt.Sprintf("Tell the user that %s is not available. Trying again will not help.", name), why))
		return
	}
	f.stopForNow(Unavailable, sentences(fmt.Sprintf("Try again later: %s is not available.", name), why), time.Second)
}

func (f *flight) waitForSlot(ctx context.Context, guard *guard) error {
	ctx, cancel := context.WithDeadline(ctx, f.deadline)
	defer cancel()
	select {
	case guard.slots <- struct{}{}:
		if f.guard = guard; ctx.Err() == nil {
			return nil
		}
	case <-ctx.Done():
	}
	f.stopForNow(RateLimited, fmt.Sprintf("Try again later: %s is busy with other calls, and this one did not run.", f.tool().Name), time.Second)
	return ctx.Err()
}

func (f *flight) leaveSlot() {
	if f.guard != nil {
		<-f.guard.slots
		f.guard = nil
	}
}
