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

// The entries were left by a call of {"id":"first","n":10} with the request id r,
// and by an approved call of {"id":"second","n":7} that has not run yet. Their
// keys and values are a stored format, whichever store holds them.
func TestFrozenStateOpensWhole(t *testing.T) {
	var change runtime.Change
	var entries []struct{ Key, Value, Index string }
	data, err := os.ReadFile("testdata/frozen/state-v1.json")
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
