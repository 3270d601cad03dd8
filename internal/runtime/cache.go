package runtime

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
)

const cacheBytes = 32 << 20

// resultCache holds read tools' recent replies, in this process. A reply from
// it passes the output stage like any other.
type resultCache struct {
	once    sync.Once
	replies *otter.Cache[string, cachedReply]
}

type cachedReply struct {
	reply Reply
	until time.Time
	ttl   time.Duration
}

func (c *resultCache) get() *otter.Cache[string, cachedReply] {
	c.once.Do(func() {
		c.replies = otter.Must(&otter.Options[string, cachedReply]{
			MaximumWeight: cacheBytes,
			Weigher: func(_ string, cached cachedReply) uint32 {
				const overhead = 256
				return uint32(overhead + len(cached.reply.Result) + len(cached.reply.Content))
			},
			ExpiryCalculator: otter.ExpiryWritingFunc(func(entry otter.Entry[string, cachedReply]) time.Duration { return entry.Value.ttl }),
		})
	})
	return c.replies
}

func (f *flight) caches() bool { return f.tool().Cache > 0 && !f.options.Unguarded }

func (f *flight) cacheKey() string {
	caller := f.call.Caller
	// A result that a caller reported must not be served as the upstream's own.
	parts := []string{strconv.FormatBool(f.twoStep), f.ws.Digest(), caller.Agent, f.tool().ID(), f.decision.Fingerprint()}
	return caller.key("cache", append(parts, slices.Sorted(slices.Values(caller.Roles))...)...)
}

func (f *flight) fromCache() *Reply {
	if !f.caches() {
		return nil
	}
	cached, ok := f.cache.get().GetIfPresent(f.cacheKey())
	if !ok || !f.decision.Now.Before(cached.until) {
		return nil
	}
	return &cached.reply
}

func (f *flight) toCache(reply Reply) {
	if ttl := f.tool().Cache; f.caches() && f.cached == nil {
		reply = Reply{Result: slices.Clone(reply.Result), Content: slices.Clone(reply.Content)}
		f.cache.get().Set(f.cacheKey(), cachedReply{reply: reply, until: f.now().Add(ttl), ttl: ttl})
	}
}
