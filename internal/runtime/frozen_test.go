package runtime_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

var frozenWorkspace = oneTool("write", "{properties: {id: {type: string}, n: {type: integer, default: 0}}, required: [id]}", `
confirm: args.n == 7
mocks: [{result: {status: paid}}]
rules: [{check: "args.id != 'known' || (facts.order.first.status == 'paid' && 't' in called)"}]
remember: [{fact: order, key: args.id, value: result}]
totals: {session: {add: args.n, key: args.id}, wide: {add: args.n, scope: user, window: 1h}}
`+when("context.totals.session > 10 || context.totals.wide > 20")+budget("max_calls: 4, max_repeats: 1"))

func withFrozenState(t *testing.T, name string) *harness {
	var change runtime.Change
	var entries []struct{ Key, Value, Index string }
	data, err := os.ReadFile("testdata/frozen/" + name)
	if err != nil || json.Unmarshal(data, &entries) != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		change.Writes = append(change.Writes, runtime.Put{Key: entry.Key, Version: 1, Value: []byte(entry.Value), Index: entry.Index})
	}
	h := newHarness(t, frozenWorkspace)
	if err := h.Commit(context.Background(), change); err != nil {
		t.Fatal(err)
	}
	return h
}

// The entries were left by a call of {"id":"first","n":10} with the request id r,
// and by an approved call of {"id":"second","n":7} that has not run yet. Their
// keys and values are a stored format, whichever store holds them.
func TestFrozenStateOpensWhole(t *testing.T) {
	h := withFrozenState(t, "state-v1.json")
	if repeat := h.expect(decide.OK, `{"id":"first","n":10}`, withRequest("r")); string(repeat.Result) != `{"status":"paid"}` || h.reached() != 0 {
		t.Errorf("the request id gave %s, after %d runs", repeat.Result, h.reached())
	}
	h.expect(decide.LoopDetected, `{"id":"first","n":10}`)
	h.expect(decide.PolicyDenied, `{"id":"first","n":1}`)
	h.expect(decide.OK, `{"id":"known"}`)
	h.expect(decide.OK, `{"id":"second","n":7}`)
	h.expect(decide.PolicyDenied, `{"id":"third","n":4}`)
	h.expect(decide.OK, `{"id":"third","n":3}`)
	h.expect(decide.BudgetExceeded, `{"id":"fourth"}`)
}

// The entries were left by a hook that allowed {"id":"first","n":10}, whose result has not come yet.
func TestAFrozenDetachedCallIsCompleted(t *testing.T) {
	use := runtime.Detached{Key: "use", Calls: []*decide.Call{call("t", `{"id":"first","n":10}`)}}
	h := withFrozenState(t, "detached-v2.json")
	if _, err := h.CompleteDetached(t.Context(), use, runtime.Reply{Result: []byte(`{"status":"paid"}`)}, nil); err != nil {
		t.Fatal(err)
	}
	h.expect(decide.OK, `{"id":"known"}`)
	h.expect(decide.PolicyDenied, `{"id":"first","n":1}`)

	h = withFrozenState(t, "detached-v2.json")
	if _, err := h.CompleteDetached(t.Context(), use, runtime.Reply{}, &runtime.ToolError{Reach: runtime.Refused}); err != nil {
		t.Fatal(err)
	}
	h.expect(decide.OK, `{"id":"first","n":1}`) // The refused call's total was given back.
}
