package runtime_test

import (
	"context"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// writeCounter counts the writes to breakers.
type writeCounter struct {
	runtime.Store
	writes int
}

func (w *writeCounter) Commit(ctx context.Context, change runtime.Change) error {
	for _, put := range change.Writes {
		if put.Index == "breakers" {
			w.writes++
		}
	}
	return w.Store.Commit(ctx, change)
}

func TestGatewaysCountCallsForABreakerTogether(t *testing.T) {
	// A step is a call that fails (x) or works (o) on the gateway that a digit last
	// named; a second passes at a dot, and the window at a slash.
	for _, c := range []struct {
		name, steps string
		open        bool
		writes      int
	}{
		{"failures on three gateways add up", "0x1x2x0x", true, 4},
		{"one too few", "0x1x2x", false, 3},
		{"old failures leave the window", "0x1x2x/0x", false, 4},
		{"a healthy tool writes nothing", "0oo.1oo.0oo", false, 0},
		{"another gateway's successes count", "1oooo0x1o0xxx", false, 5},
		{"but not for ever", "1oooo0x1o0xxxx", true, 6},
		{"successes are stored once a second", "0x1oooo.oooo", false, 3},
	} {
		h := newHarness(t, oneTool("read", "{}", "retries: 0\nbreaker: {min_requests: 4}"))
		store := &writeCounter{Store: h.store}
		gateways := map[rune]*runtime.Engine{}
		for _, name := range "012" {
			gateways[name] = runtime.New(h.Workspace(), runtime.Options{Store: store, Backend: h, Now: h.clock})
		}
		for _, step := range c.steps {
			switch step {
			case 'x':
				h.tool = failing(runtime.ToolError{Reach: runtime.Failed})
				h.expect(decide.ToolFailed, "")
			case 'o':
				h.tool = nil
				h.expect(decide.OK, "")
			case '.':
				h.advance(time.Second)
			case '/':
				h.advance(time.Minute)
			default:
				h.Engine = gateways[step]
			}
		}
		open, err := h.Breakers(t.Context())
		if err != nil || (len(open) == 1) != c.open || store.writes != c.writes {
			t.Errorf("%s: got %v, %v after %d writes", c.name, open, err, store.writes)
		}
		h.tool = nil
		if code := gateways['2'].Run(t.Context(), call("t", "")).Code; (code == decide.Unavailable) != c.open {
			t.Errorf("%s: the next call got %s", c.name, code)
		}
	}
}
