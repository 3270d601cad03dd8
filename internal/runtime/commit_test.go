package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

var errDown = errors.New("down")

// upsetSettling makes the commit after the next call's tool fail, made or not,
// and runs meanwhile before that call hears of it.
func (h *harness) upsetSettling(made bool, failure *runtime.ToolError, meanwhile func()) {
	h.tool = func(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
		h.tool = nil
		h.commit = func(change runtime.Change) error {
			if h.commit = nil; made {
				if err := h.store.Commit(ctx, change); err != nil {
					h.t.Fatal(err)
				}
			}
			meanwhile()
			return errDown
		}
		if failure != nil {
			return runtime.Reply{}, failure
		}
		return answering("{}")(ctx, call)
	}
}

const counting = unlimited + "confirm: false\nremember: [{fact: runs, value: 'facts.?runs.orValue(0) + 1'}]\n"

func (h *harness) lastRecord() *trace.Record { return &h.records[len(h.records)-1] }

func TestAnOutcomeIsStoredOnceThoughItsCommitFails(t *testing.T) {
	for _, made := range []bool{false, true} {
		for _, others := range []int{0, 1, 63} {
			h := newHarness(t, oneTool("write", "{}", counting))
			h.expect(decide.OK, "")
			h.upsetSettling(made, nil, func() {
				for range others {
					h.expect(decide.OK, "")
				}
			})
			h.expect(decide.OK, "", withRequest("r"))
			h.expect(decide.OK, "", withRequest("r"))
			h.expect(decide.OK, "")
			remembered := map[int64]string{}
			for _, r := range h.records {
				remembered[r.SeqDone] = string(r.Remembered)
			}
			for run := 1; run <= h.reached(); run++ {
				if got := remembered[int64(2*run)]; got != fmt.Sprintf(`{"runs":%d}`, run) {
					t.Fatalf("made %v, with %d others: change %d remembered %s", made, others, run, got)
				}
			}
		}
	}
}

func TestACommitThatCannotBeTracedIsNotSentAgain(t *testing.T) {
	h := newHarness(t, oneTool("write", "{}", counting))
	h.upsetSettling(true, nil, func() {
		for range 64 {
			h.expect(decide.OK, "")
		}
	})
	h.expect(decide.Unavailable, "")
	if h.expect(decide.OK, ""); string(h.lastRecord().Remembered) != `{"runs":66}` {
		t.Errorf("remembered %s", h.lastRecord().Remembered)
	}
}

func TestATotalIsGivenBackOnceThoughItsCommitFails(t *testing.T) {
	for _, scope := range []string{"scope: session", "scope: user"} {
		for _, made := range []bool{false, true} {
			h := newHarness(t, oneTool("write", amounts, unlimited+"confirm: false\n"+capped(scope)))
			h.upsetSettling(made, &runtime.ToolError{Reach: runtime.Refused}, func() { h.expect(decide.OK, `{"n":200}`) })
			h.expect(decide.ToolFailed, `{"n":100}`)
			h.expect(decide.PolicyDenied, `{"n":301}`)
			h.expect(decide.OK, `{"n":300}`)
		}
	}
}

func TestAReservationOutlivesAShortSessionTTL(t *testing.T) {
	const quick = "---\n{name: quick, version: 1, description: d, permission: read, input_schema: {}, timeout: 1s, remember: [{fact: f, value: '1'}]}\n"
	h := newHarness(t, oneTool("write", amounts, "confirm: false\ntimeout: 10m\ntotals: {sum: {add: args.n}}\n"+quick+
		`-- policies/p.cedar --
@id("p") forbid (principal, action, resource == Tool::"t") when { context.totals.sum > 500 };
`+budget("max_calls: 2")+"state: {session_ttl: 1s}"))
	running := h.Authorize(t.Context(), call("t", `{"n":500}`, withRequest("r")))
	// Neither of these writes may shorten what the first call holds.
	if a := h.Run(t.Context(), call("quick", "")); a.Code != decide.OK || h.Step(t.Context(), user, trace.Record{TraceID: "trace"}) != nil {
		t.Fatal(a.Message)
	}
	h.advance(9 * time.Minute)
	inNewTrace := func(c *decide.Call) { c.TraceID = "next" }
	h.expect(decide.PolicyDenied, `{"n":1}`, inNewTrace)
	h.expect(decide.BudgetExceeded, "")
	h.Complete(t.Context(), user, running.CallID, runtime.Reply{}, &runtime.ToolError{Reach: runtime.Lost})
	h.advance(time.Minute)
	h.expect(decide.OutcomeUnknown, `{"n":500}`, withRequest("r"))
	h.advance(time.Minute)
	h.expect(decide.OK, `{"n":500}`, withRequest("r"))
}

func TestARunningRequestIDOutlivesAShortSessionTTL(t *testing.T) {
	h := newHarness(t, oneTool("write", "{}", "confirm: false\n-- dogwood.yaml --\nstate: {session_ttl: 1s}"))
	h.Authorize(t.Context(), call("t", "", withRequest("r")))
	defer h.Close(t.Context())
	h.advance(10 * time.Second)
	h.expect(decide.OutcomeUnknown, "", withRequest("r"))
}

func TestARepeatGivesAnotherSessionItsFactsOnce(t *testing.T) {
	h := newHarness(t, oneTool("write", amounts, counting+"rules: [{check: \"args.n != 1 || !('t' in called)\"}]\n"+
		capped("scope: user")+budget("max_calls: 2")))
	h.expect(decide.OK, `{"n":400}`, withRequest("r"))
	for _, c := range []struct{ session, remembered string }{{"", ""}, {"other", `{"runs":1}`}, {"other", ""}} {
		h.expect(decide.OK, `{"n":400}`, withRequest("r"), inSession(c.session))
		if r := h.lastRecord(); string(r.Remembered) != c.remembered || (r.Ending == trace.Succeeded) != (c.remembered != "") || h.reached() != 1 {
			t.Errorf("%+v: %+v", c, r)
		}
	}
	h.expect(decide.RuleViolation, `{"n":1}`, inSession("other"))
	h.expect(decide.OK, `{"n":100}`, inSession("other"))
}

func TestARepeatsFactsComeOfTheWholeResult(t *testing.T) {
	const want = `{"rows":3,"seen":true}`
	for _, padding := range []int{1, 300 << 10} {
		h := newHarness(t, oneTool("write", "{}", "confirm: false\n"+"output: {max_rows: 1}\nremember: [{fact: rows, value: size(result)}, {fact: seen, value: 'true'}]"))
		h.tool = answering(`[1,2,"` + strings.Repeat(" ", padding) + `"]`)
		h.expect(decide.OK, "", withRequest("r"))
		if a := h.expect(decide.OK, "", withRequest("r"), inSession("other")); string(a.Result) != "[1]" || string(h.lastRecord().Remembered) != want {
			t.Errorf("got %s, and remembered %s", a.Result, h.lastRecord().Remembered)
		}
	}
}

func TestARepeatIsNotShownWithoutItsFacts(t *testing.T) {
	h := newHarness(t, oneTool("write", "{}", counting))
	h.expect(decide.OK, "", withRequest("r"))
	h.commit = func(runtime.Change) error { return errDown }
	if a := h.expect(decide.Unavailable, "", withRequest("r"), inSession("other")); a.Result != nil || !a.Retryable {
		t.Errorf("%+v", a)
	}
}
