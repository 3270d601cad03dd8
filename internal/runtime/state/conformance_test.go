package state

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/state/valkeytest"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// kinds open two handles on one store, as two gateways would have.
var kinds = []struct {
	name string
	open func(testing.TB) (a, b runtime.Store)
}{
	{"memory", func(testing.TB) (a, b runtime.Store) {
		store := NewMemory(time.Now)
		return store, store
	}},
	{"file", func(tb testing.TB) (a, b runtime.Store) { return openTwice(tb, settings.State{}) }},
	{"valkey", func(tb testing.TB) (a, b runtime.Store) {
		return openTwice(tb, valkeytest.Start(tb, valkeytest.Options{Args: unsynced}).Settings())
	}},
	{"valkey with TLS and a password", func(tb testing.TB) (a, b runtime.Store) {
		return openTwice(tb, valkeytest.Start(tb, valkeytest.Options{TLS: true, Password: "p@ss/w#rd", Args: unsynced}).Settings())
	}},
}

var unsynced = []string{"--appendonly", "no"}

func openTwice(tb testing.TB, settings settings.State) (a, b runtime.Store) {
	dir := tb.TempDir()
	return open(tb, settings, dir), open(tb, settings, dir)
}

func open(tb testing.TB, settings settings.State, dir string) Store {
	tb.Helper()
	store, err := Open(settings, dir)
	must(tb, err)
	tb.Cleanup(func() { _ = store.Close() })
	return store
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func writes(puts ...runtime.Put) runtime.Change { return runtime.Change{Writes: puts} }

func load(tb testing.TB, store runtime.Store, key string) runtime.Entry {
	tb.Helper()
	entries, err := store.Load(tb.Context(), []string{key})
	must(tb, err)
	return entries[0]
}

func same(a, b []runtime.Entry) bool {
	return slices.EqualFunc(a, b, func(a, b runtime.Entry) bool {
		return a.Key == b.Key && a.Version == b.Version && bytes.Equal(a.Value, b.Value) && (a.Value == nil) == (b.Value == nil)
	})
}

func TestEveryStoreBehavesAlike(t *testing.T) {
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			a, b := kind.open(t)
			t.Run("as a map with compare-and-swap", func(t *testing.T) { followsTheModel(t, a, b) })
			t.Run("entries expire", func(t *testing.T) { entriesExpire(t, a, b) })
			t.Run("buckets", func(t *testing.T) { bucketsTakeAllOrNothing(t, a, b) })
			t.Run("parallel callers", func(t *testing.T) { parallelCallersLoseNothing(t, a, b) })
		})
	}
}

func followsTheModel(t *testing.T, a, b runtime.Store) {
	testenv.Seed(t, 20)
	run := 0
	rapid.Check(t, func(rt *rapid.T) {
		run++
		keys := []string{"a", "A", "a\x00b", "a\x00c", "键 *\n", "\xff"}
		indexes := []string{"", "x", "x y\n"}
		model, indexOf := map[string]runtime.Entry{}, map[string]string{}
		for i := range keys {
			keys[i] = fmt.Sprint(run, ":", keys[i])
			if indexOf[keys[i]] = indexes[i%3]; i%3 > 0 {
				indexOf[keys[i]] += strconv.Itoa(run)
			}
			model[keys[i]] = runtime.Entry{Key: keys[i]}
		}
		slices.Sort(keys)
		either := rapid.SampledFrom([]runtime.Store{a, b})
		rt.Repeat(map[string]func(*rapid.T){
			"commit": func(rt *rapid.T) {
				var change runtime.Change
				var want error
				for _, key := range rapid.SliceOfDistinct(rapid.SampledFrom(keys), rapid.ID).Draw(rt, "keys") {
					put := runtime.Put{Key: key, Expect: model[key].Version, Version: 1<<53 - 1 - rand.Int64N(1<<40)}
					if put.Value = rapid.SampledFrom([][]byte{nil, {}, []byte("1 x\n\x00\xff"), []byte("{}")}).Draw(rt, "value"); put.Value != nil {
						put.Index, put.TTL = indexOf[key], rapid.SampledFrom([]time.Duration{0, time.Hour}).Draw(rt, "ttl")
					}
					if rapid.IntRange(0, 9).Draw(rt, "stale") == 5 {
						put.Expect, want = put.Expect^1, runtime.ErrConflict
					}
					change.Writes = append(change.Writes, put)
				}
				if err := either.Draw(rt, "store").Commit(t.Context(), change); !errors.Is(err, want) {
					rt.Fatalf("got %v, want %v", err, want)
				}
				for _, put := range change.Writes {
					if want == nil && put.Value == nil {
						model[put.Key] = runtime.Entry{Key: put.Key}
					} else if want == nil {
						model[put.Key] = runtime.Entry{Key: put.Key, Version: put.Version, Value: put.Value}
					}
				}
			},
			"load": func(rt *rapid.T) {
				asked := rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(rt, "keys")
				var want []runtime.Entry
				for _, key := range asked {
					want = append(want, model[key])
				}
				if got, err := either.Draw(rt, "store").Load(t.Context(), asked); err != nil || !same(got, want) {
					rt.Fatalf("got %v, %v; want %v", got, err, want)
				}
			},
			"list": func(rt *rapid.T) {
				index := indexOf[rapid.SampledFrom(keys).Draw(rt, "key")]
				var want []runtime.Entry
				for _, key := range keys {
					if index != "" && indexOf[key] == index && model[key].Version != 0 {
						want = append(want, model[key])
					}
				}
				if got, err := either.Draw(rt, "store").List(t.Context(), index); err != nil || !same(got, want) {
					rt.Fatalf("got %v, %v; want %v", got, err, want)
				}
			},
		})
	})
}

func entriesExpire(t *testing.T, a, b runtime.Store) {
	must(t, a.Commit(t.Context(), writes(
		runtime.Put{Key: "brief", Version: 1, Value: []byte("x"), TTL: 30 * time.Millisecond, Index: "queue"},
		runtime.Put{Key: "instant", Version: 1, Value: []byte("x"), TTL: time.Nanosecond, Index: "queue"},
		runtime.Put{Key: "lasting", Version: 2, Value: []byte("y"), TTL: time.Hour, Index: "queue"})))
	load(t, b, "brief")
	time.Sleep(40 * time.Millisecond)
	if got := load(t, b, "brief"); got.Version != 0 || got.Value != nil {
		t.Errorf("an expired entry is loaded: %v", got)
	}
	if got, err := b.List(t.Context(), "queue"); err != nil || len(got) != 1 || got[0].Key != "lasting" {
		t.Errorf("listed %v, %v", got, err)
	}
	if err := b.Commit(t.Context(), writes(runtime.Put{Key: "brief", Expect: 1, Version: 3, Value: []byte("z")})); !errors.Is(err, runtime.ErrConflict) {
		t.Errorf("a write over an expired version gave %v", err)
	}
	must(t, b.Commit(t.Context(), writes(runtime.Put{Key: "brief", Version: 3, Value: []byte("z")})))
}

func bucketsTakeAllOrNothing(t *testing.T, store, other runtime.Store) {
	roomy := runtime.Bucket{Key: "roomy", Rate: 0.001, Burst: 2}
	slow, slower := runtime.Bucket{Key: "slow", Rate: 0.01, Burst: 1}, runtime.Bucket{Key: "slower", Rate: 0.001, Burst: 0.002}
	take := func(put []runtime.Put, buckets ...runtime.Bucket) error {
		store, other = other, store // Each gateway sees what the other took.
		return store.Commit(t.Context(), runtime.Change{Writes: put, Buckets: buckets})
	}
	must(t, take(nil, roomy, slow, slower))

	guarded := []runtime.Put{{Key: "guarded", Version: 1, Value: []byte("x")}}
	limited, ok := errors.AsType[*runtime.Limited](take(guarded, roomy, slower, slow))
	if !ok || limited.Key != "slower" || limited.RetryAfter < 900*time.Second || limited.RetryAfter > 1000*time.Second {
		t.Fatalf("got %+v, want the slower bucket in about 1000s", limited)
	}
	if load(t, store, "guarded").Version != 0 {
		t.Error("a limited change was written")
	}
	stale := []runtime.Put{{Key: "guarded", Expect: 9, Version: 1, Value: []byte("x")}}
	for _, bucket := range []runtime.Bucket{roomy, slow} {
		if err := take(stale, bucket); !errors.Is(err, runtime.ErrConflict) {
			t.Errorf("got %v, want a conflict", err)
		}
	}
	must(t, take(guarded, roomy)) // Neither refusal spent its second token.
	if err := take(nil, roomy); !errors.As(err, &limited) {
		t.Errorf("a third token of two gave %v", err)
	}

	quick := runtime.Bucket{Key: "quick", Rate: 50, Burst: 1}
	for range 1000 {
		if errors.As(take(nil, quick), &limited) {
			time.Sleep(limited.RetryAfter)
			must(t, take(nil, quick))
			return
		}
	}
	t.Error("a bucket of one token never ran out")
}

// increment adds one to two counters at once, and fails if it ever sees them differ.
func increment(tb testing.TB, store runtime.Store, limit int) (int, error) {
	for {
		entries, err := store.Load(tb.Context(), []string{"left", "right"})
		if err != nil {
			return 0, err
		}
		if !bytes.Equal(entries[0].Value, entries[1].Value) {
			return 0, fmt.Errorf("a load saw half a commit: %s and %s", entries[0].Value, entries[1].Value)
		}
		count, _ := strconv.Atoi(string(entries[0].Value))
		if count >= limit {
			return 0, nil
		}
		var change runtime.Change
		for _, entry := range entries {
			change.Writes = append(change.Writes, runtime.Put{Key: entry.Key, Expect: entry.Version, Version: 1 + rand.Int64N(1<<52), Value: []byte(strconv.Itoa(count + 1))})
		}
		if err := store.Commit(tb.Context(), change); !errors.Is(err, runtime.ErrConflict) {
			return count + 1, err
		}
	}
}

func parallelCallersLoseNothing(t *testing.T, a, b runtime.Store) {
	const limit = 100
	var admitted atomic.Int64
	var callers sync.WaitGroup
	for i := range 8 {
		own, other := []runtime.Store{a, b}[i%2], []runtime.Store{b, a}[i%2]
		callers.Go(func() {
			for {
				count, err := increment(t, own, limit)
				if err != nil {
					t.Error(err)
				}
				if count == 0 || err != nil {
					return
				}
				admitted.Add(1)
				entries, err := other.Load(t.Context(), []string{"left"})
				if err != nil {
					t.Error(err)
				} else if seen, _ := strconv.Atoi(string(entries[0].Value)); seen < count {
					t.Errorf("the other handle loaded %d after %d was committed", seen, count)
				}
			}
		})
	}
	callers.Wait()
	if admitted.Load() != limit {
		t.Errorf("%d callers passed a cap of %d", admitted.Load(), limit)
	}
}

func TestMemoryDropsWhatHasExpired(t *testing.T) {
	now := time.Unix(0, 0)
	store := NewMemory(func() time.Time { return now })
	for i := range 10_000 {
		key := strconv.Itoa(i)
		must(t, store.Commit(t.Context(), runtime.Change{
			Writes:  []runtime.Put{{Key: key, Version: 1, Value: []byte("x"), TTL: 10 * time.Second}},
			Buckets: []runtime.Bucket{{Key: key, Rate: 1, Burst: 5}},
		}))
		now = now.Add(time.Second)
	}
	if entries, buckets := len(store.entries.items), len(store.buckets.items); entries > 100 || buckets > 100 {
		t.Errorf("%d entries and %d buckets are held, of 9 and 0 that are live", entries, buckets)
	}
}
