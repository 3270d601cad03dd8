package dogwood_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dogwood-cli/dogwood"
)

func load(t *testing.T) *dogwood.Workspace {
	ws, err := dogwood.Load(rules)
	if err != nil {
		t.Fatal(err)
	}
	return ws
}

func refund(amount int) dogwood.Call {
	return dogwood.Call{Caller: dogwood.Caller{Agent: "a", User: "u"}, Tool: "refund", Arguments: fmt.Appendf(nil, `{"amount":%d,"card":"very-private"}`, amount)}
}

func TestLoadRefusesBrokenAndEmptyWorkspaces(t *testing.T) {
	for want, files := range map[string]fstest.MapFS{"a.cedar:1": {"policies/a.cedar": {Data: []byte("permit")}}, "no contracts": {}} {
		if _, err := dogwood.Load(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyADeclinedCallGivesItsTotalBack(t *testing.T) {
	for failure, want := range map[error]dogwood.Effect{fmt.Errorf("no such order: %w", dogwood.ErrDeclined): dogwood.Allow, errors.New("it broke"): dogwood.Deny} {
		engine := dogwood.New(load(t), dogwood.Options{Backend: func(context.Context, dogwood.Invocation) (dogwood.JSON, error) { return nil, failure }})
		answer := engine.Run(t.Context(), refund(300))
		for range 2 { // Decide takes nothing.
			if d, err := engine.Decide(t.Context(), refund(300)); err != nil || d.Effect != want || answer.Code != "TOOL_ERROR" {
				t.Errorf("after %v and %s: got %+v, %v", failure, answer.Code, d, err)
			}
		}
	}
}

func TestAnApprovedCallRunsInTwoStepsAndOutlivesItsEngine(t *testing.T) {
	ws, ctx, call := load(t), t.Context(), refund(450)
	store, err := dogwood.OpenStore(ws, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	var recorded []string
	engine := dogwood.New(ws, dogwood.Options{Store: store, Audit: func(_ context.Context, r *dogwood.Record) error {
		recorded = append(recorded, r.Code+string(r.Parameters))
		return nil
	}})
	if tools := engine.Tools(call.Caller, ""); len(tools) != 1 || !strings.Contains(string(tools[0].InputSchema), "amount") {
		t.Errorf("got the tools %v", tools)
	}
	if answer := engine.Run(ctx, refund(1)); answer.Code != "UNAVAILABLE" {
		t.Errorf("with no backend: %s", answer.Code)
	}
	if err := engine.AnswerApproval(ctx, engine.Authorize(ctx, call).ApprovalID, "u", true, ""); err != nil {
		t.Fatal(err)
	}
	allowed := engine.Authorize(ctx, call)
	answer, err := engine.Complete(ctx, call.Caller, allowed.CallID, dogwood.JSON(`"sent to very-private"`), nil)
	if !allowed.Run || err != nil || string(answer.Result) != `"sent to ***"` {
		t.Errorf("got %+v, then %+v, %v", allowed, answer, err)
	}
	if _, err := engine.Complete(ctx, call.Caller, allowed.CallID, nil, nil); !errors.Is(err, dogwood.ErrNotWaiting) {
		t.Errorf("a second result got %v", err)
	}
	if len(recorded) != 4 || recorded[3] != `OK{"amount":450,"card":"***"}` {
		t.Errorf("recorded %v", recorded)
	}
	if d, _ := dogwood.New(ws, dogwood.Options{Store: store}).Decide(ctx, refund(51)); d.Effect != dogwood.Deny {
		t.Errorf("another engine on the store gave %v", d.Effect)
	}
}

func TestThePackageLeavesOutTheHeavyLibraries(t *testing.T) {
	imported, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(imported), "cedar-go") {
		t.Fatal(err)
	}
	for _, heavy := range []string{"duckdb", "cobra", "openai", "anthropic", "parquet"} {
		if strings.Contains(string(imported), heavy) {
			t.Errorf("it imports %s", heavy)
		}
	}
}
