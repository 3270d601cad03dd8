package runtime

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// cachedReply is a recent reply of a read-only tool, kept in this process. It goes through the output stage like any other reply.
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
			return uint32(overhead + len(cached.reply.Result) + len(cached.reply.Content) + len(cached.reply.Meta))
		},
		ExpiryCalculator: otter.ExpiryWritingFunc(func(entry otter.Entry[string, cachedReply]) time.Duration { return entry.Value.ttl }),
	})
}

func cacheKey(r *run) string {
	caller := r.call.Caller
	// A result that a caller reported must not be served as the upstream's own.
	parts := []string{strconv.FormatBool(r.twoStep), r.ws.Digest(), caller.Agent, r.tool().ID(), r.fingerprint()}
	if cachesFacts(r) {
		parts = append(parts, fmt.Sprint(r.state.entry(lastWriteKey(caller)).Version))
	}
	return caller.Key("cache", append(parts, slices.Sorted(slices.Values(caller.Roles))...)...)
}

func lookInCache(_ context.Context, r *run) next {
	if r.tool().Cache > 0 && !r.options.Unguarded && !r.observing {
		r.cacheKey = cacheKey(r)
		if cached, ok := r.replies().GetIfPresent(r.cacheKey); ok && r.decision.Now.Before(cached.until) {
			r.cached = &cached.reply
		}
	}
	return proceed
}

func putInCache(r *run, reply Reply) {
	if ttl := r.tool().Cache; r.cacheKey != "" && r.cached == nil {
		reply = Reply{Result: slices.Clone(reply.Result), Content: slices.Clone(reply.Content), Meta: slices.Clone(reply.Meta)}
		r.replies().Set(r.cacheKey, cachedReply{reply: reply, until: r.now().Add(ttl), ttl: ttl})
	}
}

// Serving a cached reply stores its facts again, so the reply must be invalidated by any call that may have changed those facts.
// Each such call rewrites one key for its tenant, and that key's version is part of every cache key.

func lastWriteKey(caller decide.Caller) string {
	return decide.Caller{Tenant: caller.Tenant}.Key("last_write")
}

func cachesFacts(r *run) bool {
	return r.tool().Cache > 0 && len(r.tool().Remember) > 0 && !r.options.Unguarded
}

func outdatesCache(r *run) bool {
	ofAnother := func(m *contract.Memory) bool {
		return slices.ContainsFunc(r.ws.CachedFacts[m.Fact], func(tool string) bool { return tool != r.tool().Name })
	}
	return len(r.ws.CachedFacts) > 0 && !r.options.Unguarded && r.cached == nil && (!r.reads() || slices.ContainsFunc(r.tool().Remember, ofAnother))
}

func outdateCache(r *run) {
	if outdatesCache(r) {
		r.state.put(lastWriteKey(r.call.Caller), []byte("true"), 0)
	}
}
