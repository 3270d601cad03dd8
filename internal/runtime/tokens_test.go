package runtime_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
)

// onTheClock is a harness whose time passes, for use in a synctest bubble.
func onTheClock(t *testing.T, archive string) *harness {
	h := newHarness(t, archive)
	h.store = state.NewMemory(time.Now)
	h.Engine = runtime.New(h.Workspace(), runtime.Options{Store: h, Backend: h, Audit: h})
	return h
}

func ownSession(i int) *decide.Call { return call("t", "", inSession(fmt.Sprint(i))) }

func TestABurstWaitsOnlyUnderTheDefaultLimit(t *testing.T) {
	const write, counted = "confirm: false\n", "totals: {calls: {add: '1', scope: user}}\n"
	for _, c := range []struct {
		name, permission, more string
		sent, ran              int
		took                   time.Duration
	}{
		{"writes", "write", write, 50, 50, 3 * time.Second},
		{"reads", "read", "", 600, 600, time.Second},
		{"as many as fit in the time-out", "write", write + "timeout: 1050ms", 50, 30, time.Second},
		{"a long time-out", "write", write + "timeout: 1h", 200, 120, 10 * time.Second},
		{"a cap holds", "write", write + counted + when("context.totals.calls > 25"), 50, 25, 500 * time.Millisecond},
		{"the contract's own limit", "write", write + "rate_limit: 10", 50, 20, 0},
		{"its own wait", "write", write + "rate_limit: {wait: 550ms}", 50, 25, 500 * time.Millisecond},
		{"a user's limit", "write", write + "-- dogwood.yaml --\nlimits: {user: 2}", 50, 4, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h, start := onTheClock(t, oneTool(c.permission, "{}", c.more)), time.Now()
				codes := h.together(c.sent, ownSession)
				// The last token can fall on either side of the bound on waiting.
				if ran := h.reached(); ran != codes[decide.OK] || ran > c.ran || ran < c.ran-c.ran/100 || time.Since(start).Round(time.Millisecond) != c.took {
					t.Errorf("%d ran in %s: %v", ran, time.Since(start), codes)
				}
			})
		})
	}
}

func TestQueuedCallsRunInOrderWithAllTheirTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := onTheClock(t, oneTool("write", amounts, "confirm: false\ntimeout: 2s\nmax_concurrency: 99"))
		h.tool = func(ctx context.Context, _ *runtime.Invocation) (runtime.Reply, error) {
			time.Sleep(1900 * time.Millisecond)
			return runtime.Reply{}, ctx.Err()
		}
		var commits atomic.Int64
		h.commit = func(change runtime.Change) error {
			commits.Add(int64(len(change.Buckets)))
			return h.store.Commit(t.Context(), change)
		}
		var sent []string
		var group sync.WaitGroup
		for n := range 35 {
			arguments := fmt.Sprintf(`{"n":%d}`, n)
			sent = append(sent, arguments)
			group.Go(func() { h.expect(decide.OK, arguments, inSession(arguments)) })
			synctest.Wait()
		}
		group.Wait()
		if !slices.Equal(h.received, sent) || commits.Load() > 2*35 {
			t.Errorf("asked for %d tokens, and ran %v", commits.Load(), h.received)
		}
	})
}

func TestACallerThatHangsUpLeavesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, start := onTheClock(t, oneTool("write", "{}", "confirm: false")), time.Now()
		h.together(20, ownSession)
		ctx, hangUp := context.WithCancel(t.Context())
		var group sync.WaitGroup
		for i := range 50 {
			group.Go(func() {
				if answer := h.Run(ctx, ownSession(i)); answer.Code != decide.RateLimited {
					t.Errorf("got %s", answer.Code)
				}
			})
		}
		synctest.Wait()
		hangUp()
		group.Wait()
		h.expect(decide.OK, "")
		if took := time.Since(start).Round(time.Millisecond); h.reached() != 21 || took != 100*time.Millisecond {
			t.Errorf("%d ran in %s", h.reached(), took)
		}
	})
}

// Each call meets a conflict, and then stays in its second commit until another call is in one too.
func TestConflictsInOneSessionDoNotHoldUpAnother(t *testing.T) {
	const sessions = 8 // Two of them may share a lock by chance, but hardly all.
	h := newHarness(t, oneTool("write", "{}", "confirm: false\ntotals: {calls: {add: '1'}}"))
	var conflicted sync.Map
	var retrying atomic.Int64
	met := make(chan struct{})
	h.commit = func(change runtime.Change) error {
		if _, again := conflicted.LoadOrStore(change.Writes[0].Key, true); !again {
			return runtime.ErrConflict
		}
		if retrying.Add(1) == 2 {
			close(met)
		}
		select {
		case <-met:
		case <-time.After(time.Minute):
			t.Error("the other sessions wait for this one")
		}
		return h.store.Commit(t.Context(), change)
	}
	if codes := h.together(sessions, ownSession); codes[decide.OK] != sessions {
		t.Error(codes)
	}
}
