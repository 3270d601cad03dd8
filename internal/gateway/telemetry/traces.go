package telemetry

import (
	"container/list"
	"hash/maphash"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// maxTraces bounds the traces that are tallied at once.
const maxTraces = 50_000

type usage struct{ calls, steps, tokens int64 }

type openTrace struct {
	usage
	key  uint64
	last time.Time
}

// traceTally adds up the usage of each trace.
// Nothing marks the end of a trace, so a trace is added to the histograms once it has been idle, or when it is evicted to make room.
type traceTally struct {
	calls, steps, tokens prometheus.Histogram
	idle                 time.Duration
	seed                 maphash.Seed

	mu    sync.Mutex
	byKey map[uint64]*list.Element
	byAge list.List // of *openTrace, the longest idle first
}

func newTraceTally(registry prometheus.Registerer, idle time.Duration) *traceTally {
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return promauto.With(registry).NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	counts := []float64{1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100}
	return &traceTally{
		calls:  histogram("dogwood_trace_calls", "Tool calls in a trace that had any.", counts),
		steps:  histogram("dogwood_trace_model_steps", "Model steps in a trace that had any.", counts),
		tokens: histogram("dogwood_trace_tokens", "Tokens of a trace that had model steps.", prometheus.ExponentialBuckets(500, 2, 13)),
		idle:   idle, seed: maphash.MakeSeed(), byKey: map[uint64]*list.Element{},
	}
}

func (t *traceTally) add(caller decide.Caller, traceID string, more usage, now time.Time) {
	if traceID == "" { // The call is a trace of its own.
		t.observe(more)
		return
	}
	// A hash takes the same room however long the ids are.
	key := maphash.Comparable(t.seed, [3]string{caller.Tenant, caller.User, traceID})
	t.mu.Lock()
	defer t.mu.Unlock()
	place := t.byKey[key]
	if place == nil {
		if len(t.byKey) == maxTraces {
			t.finish(t.byAge.Front())
		}
		place = t.byAge.PushBack(&openTrace{key: key})
		t.byKey[key] = place
	}
	t.byAge.MoveToBack(place)
	open := place.Value.(*openTrace)
	open.usage, open.last = usage{open.calls + more.calls, open.steps + more.steps, open.tokens + more.tokens}, now
}

// expire takes the lock for one trace at a time, so that a scrape holds up no call.
func (t *traceTally) expire(now time.Time) {
	for t.expireOldest(now) {
	}
}

func (t *traceTally) expireOldest(now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	oldest := t.byAge.Front()
	if oldest == nil || now.Sub(oldest.Value.(*openTrace).last) < t.idle {
		return false
	}
	t.finish(oldest)
	return true
}

func (t *traceTally) finish(place *list.Element) {
	open := t.byAge.Remove(place).(*openTrace)
	delete(t.byKey, open.key)
	t.observe(open.usage)
}

func (t *traceTally) observe(used usage) {
	if used.calls > 0 {
		t.calls.Observe(float64(used.calls))
	}
	if used.steps > 0 {
		t.steps.Observe(float64(used.steps))
		t.tokens.Observe(float64(used.tokens))
	}
}
