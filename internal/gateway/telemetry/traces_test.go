package telemetry

import (
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// observed returns how many traces a histogram holds, and their sum.
func observed(t *testing.T, registry *prometheus.Registry, name string) [2]float64 {
	families, err := registry.Gather()
	for _, family := range families {
		if family.GetName() == name {
			histogram := family.Metric[0].Histogram
			return [2]float64{float64(histogram.GetSampleCount()), histogram.GetSampleSum()}
		}
	}
	t.Fatalf("no %s: %v", name, err)
	return [2]float64{}
}

func TestATraceIsObservedOnceItIsIdle(t *testing.T) {
	registry, start := prometheus.NewRegistry(), time.Now()
	tally := newTraceTally(registry, time.Minute)
	one, another := decide.Caller{User: "u1"}, decide.Caller{User: "u2"}
	tally.add(one, "t", usage{calls: 1}, start)
	tally.add(another, "t", usage{calls: 1}, start)
	tally.add(one, "t", usage{steps: 1, tokens: 700}, start.Add(50*time.Second))
	tally.expire(start.Add(70 * time.Second))
	if got := observed(t, registry, "dogwood_trace_calls"); got != [2]float64{1, 1} {
		t.Errorf("want only the other user's trace, got %v", got)
	}
	tally.add(one, "t", usage{calls: 1}, start.Add(100*time.Second))
	tally.expire(start.Add(time.Hour))
	for name, want := range map[string][2]float64{"dogwood_trace_calls": {2, 3}, "dogwood_trace_model_steps": {1, 1}, "dogwood_trace_tokens": {1, 700}} {
		if got := observed(t, registry, name); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestTracesPastTheLimitAreObservedEarlyAndNotKept(t *testing.T) {
	registry := prometheus.NewRegistry()
	tally := newTraceTally(registry, time.Hour)
	for i := range maxTraces + 10 {
		tally.add(decide.Caller{}, strconv.Itoa(i), usage{calls: 1}, time.Now())
	}
	if got := observed(t, registry, "dogwood_trace_calls"); got != [2]float64{10, 10} || tally.byAge.Len() != maxTraces || len(tally.byKey) != maxTraces {
		t.Errorf("%v observed, %d kept", got, tally.byAge.Len())
	}
}
