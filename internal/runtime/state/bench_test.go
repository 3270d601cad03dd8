package state

import (
	"strconv"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// BenchmarkLoad is the read that every call makes: a session that has not changed,
// and two keys that are absent, one of them never asked for before.
func BenchmarkLoad(b *testing.B) {
	run := func(b *testing.B, store runtime.Store) {
		must(b, store.Commit(b.Context(), writes(runtime.Put{Key: "session", Version: 1, Value: make([]byte, 300), TTL: time.Hour})))
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			if _, err := store.Load(b.Context(), []string{"session", "breaker", "trace:" + strconv.Itoa(i)}); err != nil {
				b.Fatal(err)
			}
		}
	}
	for _, kind := range kinds[:3] {
		b.Run(kind.name, func(b *testing.B) {
			store, _ := kind.open(b)
			run(b, store)
		})
	}
	b.Run("file without marks", func(b *testing.B) {
		store := open(b, settings.State{}, b.TempDir()).(*file)
		store.marks.disable()
		run(b, store)
	})
}

// BenchmarkLoadAndCommit is one compare-and-swap over two keys.
func BenchmarkLoadAndCommit(b *testing.B) {
	for _, kind := range kinds[:3] {
		b.Run(kind.name, func(b *testing.B) {
			store, _ := kind.open(b)
			for b.Loop() {
				if _, err := increment(b, store, 1<<30); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
