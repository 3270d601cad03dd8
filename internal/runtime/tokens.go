package runtime

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// bucket is a token bucket, with how long a call may wait for it.
type bucket struct {
	key   string
	limit contract.RateLimit
}

// buckets returns the tool's bucket, the global one and the user's.
func buckets(r *run) [3]bucket {
	tool, limits := r.tool(), r.ws.Settings.Limits
	all := [3]bucket{{"bucket:tool:" + tool.Name, tool.RateLimit}, {"bucket:global", limits.Global}}
	if r.detached && tool.HasDefaultLimit() {
		all[0].limit = contract.RateLimit{} // The default limit is there to protect an upstream. Here it would only delay a patch of many files.
	}
	if tool.RateLimitKey != "" {
		all[0].key = "bucket:shared:" + tool.RateLimitKey
	}
	if limits.User.Rate > 0 {
		all[2] = bucket{r.call.Caller.Key("bucket:user"), limits.User}
	}
	return all
}

// waitForToken decides whether to wait or to refuse, after a reservation found a bucket empty.
func waitForToken(ctx context.Context, r *run, limited *Limited) next {
	all := buckets(r)
	if r.tool().HasDefaultLimit() && limited.Key == all[0].key {
		if r.queue == nil {
			return joinQueue(ctx, r, limited.RetryAfter)
		}
		return waitInQueue(ctx, r, limited.RetryAfter, func(ctx context.Context) error { return sleep(ctx, limited.RetryAfter) })
	}
	refuse := func() next { return tooManyCalls(r, limited.RetryAfter) }
	waited := r.tool().Timeout - time.Until(r.deadline)
	for _, bucket := range all {
		if bucket.key == limited.Key && waited+limited.RetryAfter <= min(bucket.limit.Wait, r.tool().Timeout) {
			return waitFor(ctx, r, limited.RetryAfter, refuse)
		}
	}
	return refuse()
}

func tooManyCalls(r *run, retryAfter time.Duration) next {
	return r.stopForNow(decide.RateLimited, fmt.Sprintf("Wait %s and try again: there have been too many calls.", roughly(retryAfter)), retryAfter)
}

// maxQueued limits the wait in the queue, so that a tool with a long time-out does not build up minutes of backlog.
const maxQueued = 10 * time.Second

// tokenQueue holds the calls that wait under a tool's default rate limit, in the order
// of their arrival. Only the first one asks the store, so a long queue adds no load.
// The store still hands out every token, so the limit holds across gateways.
type tokenQueue struct {
	length atomic.Int64
	front  chan struct{} // holds a value while some call is first in the queue
}

// joinQueue waits until the call is first. The bucket's next token is due after refill.
func joinQueue(ctx context.Context, r *run, refill time.Duration) next {
	queue := &toolGuard(r).queue
	ahead := queue.length.Add(1) - 1
	r.queue = queue
	expected := refill + time.Duration(float64(ahead)/r.tool().RateLimit.Rate*float64(time.Second))
	return waitInQueue(ctx, r, expected, func(ctx context.Context) error {
		select {
		case queue.front <- struct{}{}:
			r.firstInQueue = true
			return ctx.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// waitInQueue waits for a token, or refuses the call at once if its token is not expected within its time-out.
// The wait does not count against the tool's own time.
// Otherwise, under lasting overload, every call would start with no time left, and would time out after it may have acted.
func waitInQueue(ctx context.Context, r *run, expected time.Duration, wait func(context.Context) error) next {
	r.leaveSlot()
	left := min(r.tool().Timeout, maxQueued) - r.queued
	if expected > left {
		return tooManyCalls(r, expected)
	}
	return next{wait: func() error {
		ctx, cancel := context.WithTimeout(ctx, left)
		defer cancel()
		start := time.Now()
		err := wait(ctx)
		waited := time.Since(start)
		r.queued, r.deadline = r.queued+waited, r.deadline.Add(waited)
		if err != nil {
			tooManyCalls(r, time.Second)
		}
		return err
	}}
}

func (r *run) leaveQueue() {
	if r.queue == nil {
		return
	}
	r.queue.length.Add(-1)
	if r.firstInQueue {
		<-r.queue.front
	}
	r.queue, r.firstInQueue = nil, false
}
