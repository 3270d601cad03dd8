package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

const amounts = "{properties: {n: {type: integer, default: 0}}}"

func capped(scope string) string {
	return "totals: {sum: {add: args.n, " + scope + "}}\n" + when("context.totals.sum > 500")
}

func TestWindowsSlideAndScopesAreKeptApart(t *testing.T) {
	h := newHarness(t, oneTool("read", amounts, capped("scope: user, window: 1h")))
	h.expect(decide.OK, `{"n":300}`)
	h.advance(40 * time.Minute)
	h.expect(decide.OK, `{"n":200}`, inSession("other"))
	h.expect(decide.PolicyDenied, `{"n":1}`)
	h.expect(decide.OK, `{"n":500}`, asUser("u2"))
	h.advance(20 * time.Minute)
	h.expect(decide.PolicyDenied, `{"n":301}`)
	h.expect(decide.OK, `{"n":300}`)
}

func TestOnlyACallThatCertainlyDidNotActIsGivenBack(t *testing.T) {
	for _, scope := range []string{"scope: session", "scope: global, window: 1h"} {
		for reach, after := range map[runtime.Reach]decide.Code{
			runtime.NotReached: decide.OK, runtime.Refused: decide.OK, runtime.Failed: decide.ToolFailed, runtime.Lost: decide.OutcomeUnknown,
		} {
			h := newHarness(t, oneTool("write", amounts, "confirm: false\n"+capped(scope)))
			h.tool = failing(runtime.ToolError{Reach: reach, Transient: true})
			h.Run(context.Background(), call("t", `{"n":500}`, withRequest("r")))
			if h.tool = nil; h.reached() != 1 || h.records[0].Ending.GivesBack() != (after == decide.OK) {
				t.Errorf("reach %d: %d attempts, and the record is %+v", reach, h.reached(), h.records[0])
			}
			h.expect(after, `{"n":500}`, withRequest("r"))
			h.expect(decide.PolicyDenied, `{"n":1}`)
		}
	}
}

func TestARequestIDRunsOnce(t *testing.T) {
	h := newHarness(t, oneTool("write", "{properties: {n: {}, request_id: {}}}", "confirm: false\nidempotent: true\nmocks: [{result: 7}]"))
	h.expect(decide.InvalidArguments, `{"n":1}`)
	h.expect(decide.OK, `{"n":1,"request_id":"r"}`, withRequest("first"))
	if again := h.expect(decide.OK, `{"request_id":"r","n":1.0}`, withRequest("second"), inSession("other")); string(again.Result) != "7" || h.reached() != 1 {
		t.Errorf("the repeat got %s, after %d runs", again.Result, h.reached())
	}
	h.expect(decide.IdempotencyConflict, `{"n":2,"request_id":"r"}`)
	if h.expect(decide.OK, `{"n":2,"request_id":"r"}`, asUser("u2")); h.reached() != 2 || h.intents != 2 {
		t.Error("another user's request id was shared, or a write had no intent")
	}
}

func TestRetries(t *testing.T) {
	for _, c := range []struct {
		permission, more string
		failure          runtime.ToolError
		attempts         int
	}{
		{"read", "retries: 1", runtime.ToolError{Reach: runtime.Lost, Transient: true}, 2},
		{"read", "", runtime.ToolError{Reach: runtime.Refused, Type: runtime.ParamInvalid}, 1},
		{"read", "", runtime.ToolError{Reach: runtime.Refused, Transient: true, RetryAfter: time.Hour}, 1},
		{"write", "", runtime.ToolError{Reach: runtime.NotReached, Transient: true}, 1},
		{"write", "deduplicates: true\nretries: 1", runtime.ToolError{Reach: runtime.Failed, Transient: true}, 2},
		{"write", "idempotent: true", runtime.ToolError{Reach: runtime.Lost, Transient: true}, 1},
	} {
		h := newHarness(t, oneTool(c.permission, "{}", "confirm: false\n"+c.more))
		h.tool = failing(c.failure)
		if answer := h.Run(context.Background(), call("t", "", withRequest("r"))); h.reached() != c.attempts || answer.RetryAfter != c.failure.RetryAfter {
			t.Errorf("%+v: %d attempts, %+v", c, h.reached(), answer)
		}
	}
}

func TestAnApprovalCoversOneExactCallOnce(t *testing.T) {
	h := newHarness(t, oneTool("write", amounts, capped("scope: user")))
	small, large := h.expect(decide.ConfirmationRequired, `{"n":10}`), h.expect(decide.ConfirmationRequired, `{"n":495}`)
	if again := h.expect(decide.ConfirmationRequired, `{"n":10}`); again.ApprovalID != small.ApprovalID || small.ApprovalID == large.ApprovalID {
		t.Error("an approval's id is not tied to its call")
	}
	h.approve(small.ApprovalID)
	h.expect(decide.ConfirmationRequired, `{"n":495}`)
	h.expect(decide.ConfirmationRequired, `{"n":10}`, inSession("other"))
	h.expect(decide.ConfirmationRequired, `{"n":10}`, asUser("u2"))
	h.expect(decide.OK, `{"n":10}`)
	expiring := h.expect(decide.ConfirmationRequired, `{"n":10}`)
	h.approve(large.ApprovalID)
	h.expect(decide.PolicyDenied, `{"n":495}`) // Decide runs again first.
	h.approve(expiring.ApprovalID)
	h.advance(15 * time.Minute)
	rejected := h.expect(decide.ConfirmationRequired, `{"n":10}`)
	if _, err := h.AnswerApproval(context.Background(), runtime.Approver{Local: true}, rejected.ApprovalID, false, "Too soon"); err != nil {
		t.Fatal(err)
	}
	if told := h.expect(decide.ConfirmationRejected, `{"n":10}`).Message; !strings.Contains(told, "Too soon") || h.reached() != 1 {
		t.Errorf("told %q, after %d runs", told, h.reached())
	}
	if _, err := h.AnswerApproval(context.Background(), runtime.Approver{Local: true}, rejected.ApprovalID, true, ""); !errors.Is(err, runtime.ErrAnswered) {
		t.Errorf("approving a rejected call gave %v", err)
	}
}

func TestWhoMayApprove(t *testing.T) {
	for _, c := range []struct {
		by       string
		approver runtime.Approver
		want     error
	}{
		{"user", runtime.Approver{User: "u1", Tenant: "acme", Own: true}, nil},
		{"user", runtime.Approver{User: "u2", Tenant: "acme", Any: true}, nil},
		{"user", runtime.Approver{User: "u1", Tenant: "acme"}, runtime.ErrNoApproval},
		{"user", runtime.Approver{User: "u2", Tenant: "acme", Own: true}, runtime.ErrNoApproval},
		{"user", runtime.Approver{User: "u1", Tenant: "globex", Own: true, Any: true}, runtime.ErrNoApproval},
		{"approver", runtime.Approver{User: "u1", Tenant: "acme", Own: true, Any: true}, runtime.ErrNotApprover},
		{"approver", runtime.Approver{User: "u2", Tenant: "acme", Any: true}, nil},
	} {
		h := newHarness(t, oneTool("write", "{}", "approvals: {by: "+c.by+"}"))
		id := h.expect(decide.ConfirmationRequired, "").ApprovalID
		queue, _ := h.Approvals(context.Background(), c.approver)
		if _, err := h.AnswerApproval(context.Background(), c.approver, id, true, ""); !errors.Is(err, c.want) || (len(queue) == 1) != (c.want == nil) {
			t.Errorf("%+v: got %v, and a queue of %d", c, err, len(queue))
		}
	}
}

func budget(limits string) string {
	return "-- dogwood.yaml --\nagents: [{id: a, budget: {" + limits + "}}]\n"
}

func TestBudgets(t *testing.T) {
	h := newHarness(t, oneTool("read", amounts, budget("max_calls: 5, max_repeats: 2")))
	h.expect(decide.OK, `{"n":1}`)
	h.expect(decide.OK, `{"n":1}`)
	h.expect(decide.LoopDetected, `{"n":1}`)
	if third, fourth := h.expect(decide.OK, `{"n":2}`), h.expect(decide.OK, `{"n":1}`); third.Message != "" || !strings.Contains(fourth.Message, "4 of 5 calls") {
		t.Errorf("warnings: %q, %q", third.Message, fourth.Message)
	}
	h.expect(decide.OK, `{"n":3}`)
	h.expect(decide.BudgetExceeded, `{"n":4}`, inSession("other"))
	h.expect(decide.OK, `{"n":4}`, func(c *decide.Call) { c.TraceID = "next" })

	h = newHarness(t, oneTool("read", "{}", budget("max_tokens: 100, monthly_tokens: 150")))
	spend := func(traceID string, tokens int64) error {
		return h.Step(context.Background(), user, trace.Record{TraceID: traceID, InputTokens: tokens})
	}
	if spend("trace", 100) != nil || !errors.Is(spend("trace", -100), runtime.ErrBadStep) {
		t.Fatal("a step was misjudged")
	}
	h.expect(decide.BudgetExceeded, "")
	next := func(c *decide.Call) { c.TraceID = "next" }
	if h.expect(decide.OK, "", next); spend("another", 50) != nil {
		t.Fatal("a step was refused")
	}
	h.expect(decide.BudgetExceeded, "", next)
	h.advance(24 * time.Hour) // into February
	h.expect(decide.OK, "", next)
}

func TestWaitingForAPersonUsesNoBudget(t *testing.T) {
	h := newHarness(t, oneTool("write", amounts, "confirm: args.n > 0\n"+budget("max_calls: 4, max_duration: 30s")))
	h.expect(decide.OK, "")
	h.advance(20 * time.Second)
	id := h.expect(decide.ConfirmationRequired, `{"n":1}`).ApprovalID
	for range 5 {
		h.advance(time.Minute)
		h.expect(decide.ConfirmationRequired, `{"n":1}`)
	}
	h.approve(id)
	h.expect(decide.OK, `{"n":1}`)
	h.advance(10 * time.Second)
	h.expect(decide.OK, "")
	h.advance(time.Second)
	h.expect(decide.BudgetExceeded, "")
}

func TestARefusedCallSpendsNoToken(t *testing.T) {
	h := newHarness(t, oneTool("read", amounts, "rate_limit: {rate: 1, burst: 2}\n"+when("context.n > 0")+"-- dogwood.yaml --\nlimits: {user: {rate: 1, burst: 1}}"))
	h.expect(decide.PolicyDenied, `{"n":1}`)
	h.expect(decide.OK, "")
	if limited := h.expect(decide.RateLimited, ""); !limited.Retryable || limited.RetryAfter != time.Second {
		t.Errorf("%+v", limited)
	}
	h.expect(decide.OK, "", asUser("u2"))
	h.expect(decide.RateLimited, "", asUser("u3"))
	h.advance(time.Second)
	h.expect(decide.OK, "", asUser("u3"))
}

func TestTheBreakerLetsOneProbeThrough(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", "retries: 0\nfallback: Ask a person.\nbreaker: {min_requests: 4, open_for: 30s}"))
	h.tool = failing(runtime.ToolError{Reach: runtime.Refused, Type: runtime.ParamInvalid})
	for range 4 {
		h.expect(decide.ToolFailed, "") // The caller's errors do not count against it.
	}
	h.tool = failing(runtime.ToolError{Reach: runtime.Failed})
	for range 4 {
		h.expect(decide.ToolFailed, "")
	}
	if open := h.expect(decide.Unavailable, ""); open.Suggestion != "Ask a person." || open.RetryAfter != 30*time.Second {
		t.Errorf("%+v", open)
	}
	h.advance(30 * time.Second)
	h.expect(decide.ToolFailed, "")
	h.expect(decide.Unavailable, "")
	h.advance(30 * time.Second)
	h.tool = func(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
		h.expect(decide.Unavailable, "") // while the probe is out
		return answering("1")(ctx, call)
	}
	h.expect(decide.OK, "")
	h.tool = nil
	h.expect(decide.OK, "")
}

func TestTimeOutsAndConcurrency(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", "timeout: 50ms\nmax_concurrency: 2"))
	h.tool = func(ctx context.Context, _ *runtime.Invocation) (runtime.Reply, error) {
		<-ctx.Done()
		return runtime.Reply{}, ctx.Err()
	}
	if h.expect(decide.Timeout, ""); h.records[0].ExecutionStatus != trace.Timeout {
		t.Errorf("%+v", h.records[0])
	}
	// A tool that ignores its time-out holds both slots until the others have given up.
	release := make(chan struct{})
	h.tool = func(context.Context, *runtime.Invocation) (runtime.Reply, error) {
		<-release
		return runtime.Reply{Result: jsonvalue.Raw("1")}, nil
	}
	go func() {
		for locked(h, func() int { return len(h.records) }) < 5 {
			time.Sleep(time.Millisecond)
		}
		close(release)
	}()
	if codes := h.together(6, func(int) *decide.Call { return call("t", "") }); codes[decide.OK] != 2 || codes[decide.RateLimited] != 4 {
		t.Error(codes)
	}
}

func TestTheCacheIsPerCallerAndStillRemembers(t *testing.T) {
	h := newHarness(t, oneTool("read", amounts, "cache: 1m\nremember: [{fact: seen, value: 'true'}]\nrules: [{check: args.n == 0 || has(facts.seen)}]"))
	h.expect(decide.OK, "")
	h.expect(decide.OK, `{"n":0}`, inSession("other"))
	if h.reached() != 1 || h.records[1].ServedFrom != trace.FromCache {
		t.Fatal("the cache was not used")
	}
	h.expect(decide.OK, `{"n":1}`, inSession("other"))
	h.expect(decide.OK, "", asUser("u2"))
	h.expect(decide.OK, "", func(c *decide.Call) { c.Caller.Roles = nil })
	h.advance(time.Minute)
	if h.expect(decide.OK, ""); h.reached() != 5 {
		t.Errorf("the tool ran %d times", h.reached())
	}
}

func TestShadowRunsAndRemembersNothing(t *testing.T) {
	h := newHarness(t, oneTool("write", amounts, "mocks: [{result: sent}]\n"+capped("")+"-- dogwood.yaml --\nrollouts: [{tool: t, shadow: true}]"))
	h.expect(decide.Shadowed, `{"n":500}`)
	if h.expect(decide.Shadowed, `{"n":500}`); h.reached() != 0 || string(h.records[0].Result) != `"sent"` {
		t.Errorf("%+v", h.records[0])
	}
}

func TestNothingRunsOrShowsWithoutStateAndAudit(t *testing.T) {
	down := errors.New("down")
	h := newHarness(t, oneTool("write", amounts, "confirm: false\n"+capped("")))
	h.auditErr = down
	h.expect(decide.Unavailable, `{"n":500}`)
	h.auditErr, h.storeErr = nil, down
	if h.expect(decide.Unavailable, `{"n":500}`); h.reached() != 0 {
		t.Fatal("the tool was reached")
	}
	h.storeErr = nil
	h.tool = func(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
		h.storeErr = down
		return answering("1")(ctx, call)
	}
	if answer := h.expect(decide.Unavailable, `{"n":500}`); answer.Result != nil || answer.Retryable {
		t.Errorf("a write whose facts were lost answered %+v", answer)
	}
}

func TestTwoStepCalls(t *testing.T) {
	ctx := context.Background()
	h := newHarness(t, oneTool("write", amounts, "confirm: false\nsensitive_fields: [pin]"))
	first, second := h.Authorize(ctx, call("t", "")), h.Authorize(ctx, call("t", "", withRequest("r")))
	reply := runtime.Reply{Result: jsonvalue.Raw(`{"pin":1}`)}
	if _, found := h.Complete(ctx, decide.Caller{Agent: "a", User: "u2", Tenant: "acme"}, first.CallID, reply, nil); found {
		t.Error("another user completed the call")
	}
	answer, _ := h.Complete(ctx, user, first.CallID, reply, nil)
	_, twice := h.Complete(ctx, user, first.CallID, reply, nil)
	if got := fmt.Sprint(first.Run, string(first.Parameters), string(answer.Result), twice); got != `true{"n":0}{"pin":"***"}false` {
		t.Error(got)
	}
	h.Close(ctx)
	if last := h.records[1]; last.CallID != second.CallID || last.ExecutionStatus != trace.Unknown || h.reached() != 0 {
		t.Errorf("%+v", last)
	}
	h.expect(decide.OutcomeUnknown, "", withRequest("r"))
}

func TestASessionInUseDoesNotExpire(t *testing.T) {
	h := newHarness(t, oneTool("read", amounts, capped("")+"-- dogwood.yaml --\nstate: {session_ttl: 1h}"))
	h.expect(decide.OK, `{"n":500}`)
	for range 10 {
		h.advance(59 * time.Minute)
		h.expect(decide.OK, `{"n":0}`)
	}
	h.expect(decide.PolicyDenied, `{"n":1}`)
	h.advance(2 * time.Hour)
	h.expect(decide.OK, `{"n":500}`)
}
