// Package parallel spreads independent pieces of work over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls work(0) to work(n-1) in parallel, and returns when all the calls have ended.
func Each(n int, work func(i int)) { run(n, n-1, work) }

// EachSmall is Each for work so short that a few pieces are quicker done in place
// than by waking another thread.
func EachSmall(n int, work func(i int)) {
	const perHelper = 32
	run(n, n/perHelper, work)
}

// Map returns each item's result, in the items' order.
func Map[In, Out any](items []In, each func(In) Out) []Out {
	results := make([]Out, len(items))
	Each(len(items), func(i int) { results[i] = each(items[i]) })
	return results
}

func run(n, mostHelpers int, work func(i int)) {
	var next atomic.Int64
	drain := func() {
		for i := next.Add(1); i <= int64(n); i = next.Add(1) {
			work(int(i - 1))
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, mostHelpers) {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}
