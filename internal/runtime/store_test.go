package runtime_test

import (
	"context"
	"fmt"
	goruntime "runtime"
	"sync/atomic"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/runtime/state/valkeytest"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// everyKindOfState is a write that uses facts, both kinds of total, a budget, a
// request id and three buckets.
var everyKindOfState = oneTool("write", "{properties: {id: {type: string}}, required: [id]}", `
confirm: "false"
idempotent: true
rate_limit: 1e9
mocks: [{result: {status: paid}}]
rules: [{check: "!(args.id in facts.order)"}]
remember: [{fact: order, key: args.id, value: result.status}]
totals: {calls: {add: "1"}, each: {add: "1", scope: tenant, key: args.id, window: 1h}}
-- dogwood.yaml --
agents: [{id: a, budget: {max_calls: 9, max_repeats: 2}}]
limits: {user: 1e9, global: 1e9}`)

type countingStore struct {
	runtime.Store
	trips atomic.Int64
}

func (s *countingStore) Load(ctx context.Context, keys []string) ([]runtime.Entry, error) {
	s.trips.Add(1)
	return s.Store.Load(ctx, keys)
}

func (s *countingStore) Commit(ctx context.Context, change runtime.Change) error {
	s.trips.Add(1)
	return s.Store.Commit(ctx, change)
}

func write(tb testing.TB, engine *runtime.Engine, id string) {
	c := call("t", `{"id":"`+id+`"}`, withRequest(id), inSession(id), func(c *decide.Call) { c.TraceID = id })
	if answer := engine.Run(context.Background(), c); answer.Code != decide.OK {
		tb.Error(answer.Code, answer.Message)
	}
}

func TestAWriteTakesThreeRoundTrips(t *testing.T) {
	h := newHarness(t, everyKindOfState)
	store := &countingStore{Store: h.store}
	if write(t, runtime.New(h.Workspace(), runtime.Options{Store: store, Backend: h}), "a"); store.trips.Load() != 3 {
		t.Errorf("%d round trips", store.trips.Load())
	}
}

// BenchmarkWrite runs that write from 16 goroutines, on each store that outlives a crash.
func BenchmarkWrite(b *testing.B) {
	for _, c := range []struct {
		name     string
		settings func(*testing.B) settings.State
	}{
		{"file", func(*testing.B) settings.State { return settings.State{File: "state.db"} }},
		{"valkey", func(b *testing.B) settings.State { return valkeytest.Start(b, valkeytest.Options{}).Settings() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			opened, err := state.Open(c.settings(b), b.TempDir())
			if err != nil {
				b.Fatal(err)
			}
			defer opened.Close()
			store := &countingStore{Store: opened}
			engine := runtime.New(workspacetest.Load(b, everyKindOfState), runtime.Options{Store: store, Backend: upstream.Mocks{}})
			var calls atomic.Int64
			b.SetParallelism(max(1, 16/goruntime.GOMAXPROCS(0)))
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					write(b, engine, fmt.Sprint(calls.Add(1)))
				}
			})
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
			b.ReportMetric(float64(store.trips.Load())/float64(b.N), "trips/call")
		})
	}
}

// BenchmarkOneSession runs a whole session on the state file. Each call reads one keyed fact and stores it.
func BenchmarkOneSession(b *testing.B) {
	ws := workspacetest.Load(b, oneTool("read", "{properties: {id: {type: string}}}", unlimited+onceByFact+"\nmocks: [{result: {}}]"))
	for _, calls := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(calls), func(b *testing.B) {
			for b.Loop() {
				store, err := state.Open(settings.State{File: "state.db"}, b.TempDir())
				if err != nil {
					b.Fatal(err)
				}
				engine := runtime.New(ws, runtime.Options{Store: store, Backend: upstream.Mocks{}})
				for i := range calls {
					if answer := engine.Run(b.Context(), call("t", fmt.Sprintf(`{"id":"%d"}`, i), inSession("s"))); answer.Code != decide.OK {
						b.Fatal(answer.Code, answer.Message)
					}
				}
				if err := store.Close(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
