package runtime

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/maypok86/otter/v2"
)

// cachedReply is a read tool's recent reply, kept in this process. It passes the output stage like any other.
type cachedReply struct {
	reply Reply
	until time.Time
	ttl   time.Duration
}

func newReplyCache() *otter.Cache[string, cachedReply] {
	const bytes, overhead = 32 << 20, 256
	return otter.Must(&otter.Options[string, cachedReply]{
		MaximumWeight: bytes,
		Weigher: func(_ string, cached cachedReply) uint32 {
			return uint32(overhead + len(cached.reply.Result) + len(cached.reply.Content))
		},
		ExpiryCalculator: otter.ExpiryWritingFunc(func(entry otter.Entry[string, cachedReply]) time.Duration { return entry.Value.ttl }),
	})
}

func cacheKey(r *run) string {
	caller := r.call.Caller
	// A result that a caller reported must not be served as the upstream's own.
	parts := []string{strconv.FormatBool(r.twoStep), r.ws.Digest(), caller.Agent, r.tool().ID(), r.fingerprint()}
	return caller.Key("cache", append(parts, slices.Sorted(slices.Values(caller.Roles))...)...)
}

func lookInCache(_ context.Context, r *run) next {
	if r.tool().Cache > 0 && !r.options.Unguarded {
		if cached, ok := r.replies().GetIfPresent(cacheKey(r)); ok && r.decision.Now.Before(cached.until) {
			r.cached = &cached.reply
		}
	}
	return proceed
}

func putInCache(r *run, reply Reply) {
	if ttl := r.tool().Cache; ttl > 0 && !r.options.Unguarded && r.cached == nil {
		reply = Reply{Result: slices.Clone(reply.Result), Content: slices.Clone(reply.Content)}
		r.replies().Set(cacheKey(r), cachedReply{reply: reply, until: r.now().Add(ttl), ttl: ttl})
	}
}
