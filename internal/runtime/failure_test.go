package runtime_test

import (
	"context"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestArgumentsThatCannotBeSentAreNotAnOutage(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", "breaker: {min_requests: 2}"))
	h.tool = failing(runtime.ToolError{Reach: runtime.NotReached, Type: runtime.ParamInvalid, Message: "Set id to a text."})
	for range 4 {
		if a := h.expect(decide.ToolFailed, `{}`); a.Retryable || a.Message != "Correct the arguments and try again. Set id to a text." {
			t.Fatalf("retryable %v: %s", a.Retryable, a.Message)
		}
	}
	h.tool = nil
	h.expect(decide.OK, `{}`, asUser("another"))
}

func TestAToolWithNoUpstreamIsNotWorthRetrying(t *testing.T) {
	pool := upstream.New(nil, upstream.Options{})
	defer pool.Close()
	archive := oneTool("read", "{}", "")
	engine := runtime.New(workspacetest.Load(t, archive), runtime.Options{Store: newHarness(t, archive), Backend: pool})
	if a := engine.Run(t.Context(), call("t", `{}`)); a.Code != decide.Unavailable || a.Retryable || !strings.Contains(a.Message, "no upstream") {
		t.Errorf("%s, retryable %v: %s", a.Code, a.Retryable, a.Message)
	}
}

func TestAnAgentThatIsNotListedIsToldSo(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", "-- dogwood.yaml --\nagents: [{id: a}]"))
	for agent, want := range map[string]string{"": "names no agent", "b": `no agent "b"`} {
		if a := h.expect(decide.UnknownTool, `{}`, func(c *decide.Call) { c.Caller.Agent = agent }); !strings.Contains(a.Message, want) {
			t.Errorf("agent %q: %s", agent, a.Message)
		}
	}
}

func TestAReportedResultIsNotCachedForTheUpstream(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", "cache: 1m"))
	id := h.Authorize(t.Context(), call("t", `{}`)).CallID
	if a, _ := h.Complete(context.Background(), user, id, runtime.Reply{Result: jsonvalue.Raw(`"reported"`)}, nil); a.Code != decide.OK {
		t.Fatal(a.Message)
	}
	if a := h.expect(decide.OK, `{}`); string(a.Result) != `{}` {
		t.Errorf("got %s", a.Result)
	}
}

func TestACallRefusedForTheAuditLogLeavesItsRecord(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", ""))
	h.unready = errDown
	a := h.expect(decide.Unavailable, "")
	if len(h.held) != 1 || h.held[0].CallID != a.CallID || !h.held[0].Denied() || len(h.records)+h.reached() > 0 {
		t.Errorf("held %+v, recorded %+v", h.held, h.records)
	}
}
