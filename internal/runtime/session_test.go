package runtime_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// keeper remembers a text under an id, forgets it, or checks it.
var keeper = oneTool("read", "{additionalProperties: true}", unlimited+`
rules:
  - check: "!has(args.check) || facts.kept[?args.check].orValue('') == args.want"
  - check: "!has(args.count) || size(facts.kept) == args.count"
remember:
  - {fact: kept, key: args.id, value: args.?text, when: has(args.id)}
  - {fact: small, key: args.small, value: "true", when: has(args.small)}`)

func TestFactsAgreeWithAPlainMapAcrossGatewaysAndPages(t *testing.T) {
	testenv.Seed(t, 10)
	rapid.Check(t, func(r *rapid.T) {
		h, want := newHarness(t, keeper), map[string]string{}
		for range 150 {
			id := fmt.Sprint(rapid.IntRange(0, 30).Draw(r, "id"))
			switch step := rapid.IntRange(0, 40).Draw(r, "step"); {
			case step < 25:
				want[id] = strings.Repeat("x ", rapid.IntRange(1, 1500).Draw(r, "size"))
				h.expect(decide.OK, fmt.Sprintf(`{"id":%q,"text":%q}`, id, want[id]))
			case step < 30:
				delete(want, id)
				h.expect(decide.OK, fmt.Sprintf(`{"id":%q}`, id))
			case step < 35: // Another gateway, which has no page in its memory.
				h.Engine = runtime.New(h.Workspace(), runtime.Options{Store: h, Backend: h, Now: h.clock})
			case step < 40: // Pages must last as long as their session is used.
				h.advance(h.Workspace().Settings.State.SessionTTL - time.Minute)
			default:
				clear(want)
				if err := h.Give(t.Context(), call("t", ""), session.Given{Facts: jsonvalue.Object{"kept": nil}}); err != nil {
					r.Fatal(err)
				}
			}
			h.expect(decide.OK, fmt.Sprintf(`{"check":%q,"want":%q,"count":%d}`, id, want[id], len(want)))
		}
	})
}

func TestStoringAFactDoesNotRewriteTheOthers(t *testing.T) {
	h, written := newHarness(t, keeper), 0
	h.commit = func(change runtime.Change) error {
		for _, put := range change.Writes {
			written += len(put.Value)
		}
		return h.store.Commit(t.Context(), change)
	}
	var after []int
	for i := range 2000 {
		if h.expect(decide.OK, fmt.Sprintf(`{"id":"%d","text":%q}`, i, strings.Repeat("x ", 50))); i == 199 || i == 1999 {
			after = append(after, written)
		}
	}
	if after[1] > 13*after[0] {
		t.Errorf("200 calls wrote %d bytes, and 2,000 wrote %d", after[0], after[1])
	}
}

func TestPastTheLimitTheNewestFactsWorkAndTheDroppedAreUnknown(t *testing.T) {
	h, text := newHarness(t, keeper), strings.Repeat(" ", session.MaxSize/10)
	h.expect(decide.OK, `{"small":"first"}`)
	for i := range 25 {
		h.expect(decide.OK, fmt.Sprintf(`{"id":"%d","text":%q}`, i, text))
	}
	h.expect(decide.OK, fmt.Sprintf(`{"check":"24","want":%q}`, text))
	for _, arguments := range []string{`{"check":"0","want":""}`, `{"check":"never stored","want":""}`, `{"count":9}`} {
		if got := h.expect(decide.RuleViolation, arguments); !errors.Is(got.Decision.Err, jsonvalue.Dropped) {
			t.Errorf("%s: got %v", arguments, got.Decision.Err)
		}
	}
	if facts, _ := h.expect(decide.OK, `{"id":"0","text":"again"}`).Decision.Variables.Value("facts"); jsonvalue.ValueAt(facts, []string{"small", "first"}) != true {
		t.Error("a small fact was dropped before the large one")
	}
	h.expect(decide.OK, `{"check":"0","want":"again"}`)
}

func TestATotalsDroppedKeyGetsNoNewAllowanceUntilItLeavesTheWindow(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {id: {type: string}}}",
		"totals: {seen: {add: '1', key: args.id, scope: session, window: 10m}}\n"+when("context.totals.seen > 1")))
	h.expect(decide.OK, `{"id":"first"}`)
	keys := jsonvalue.Object{}
	for n := range session.MaxSize / 50 {
		keys[fmt.Sprint(n)] = jsonvalue.Number("1")
	}
	if err := h.Give(t.Context(), call("t", ""), session.Given{Totals: jsonvalue.Object{"seen": keys}}); err != nil {
		t.Fatal(err)
	}
	if got := h.expect(decide.PolicyDenied, `{"id":"first"}`); !errors.Is(got.Decision.Err, jsonvalue.Dropped) {
		t.Errorf("got %v", got.Decision.Err)
	}
	h.advance(12 * time.Minute)
	h.expect(decide.OK, `{"id":"first"}`)
}
