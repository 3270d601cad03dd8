package runtime_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

func TestFactsPastTheLimitRefuseTheChecksThatReadThem(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {id: {type: string}, text: {type: string}, check: {type: string}}}", `
rules: [{check: "!has(args.check) || !(args.check in facts.flagged)", fix: It is flagged.}]
remember: [{fact: flagged, key: args.id, value: args.text, when: has(args.id)}]`))
	third := strings.Repeat(" ", expr.MaxFacts/3)
	flag := func(id string) { h.expect(runtime.OK, fmt.Sprintf(`{"id":%q,"text":%q}`, id, third)) }
	for _, id := range []string{"a", "b", "a"} { // An entry that is replaced takes no more room.
		flag(id)
	}
	h.expect(runtime.OK, `{"check":"z"}`)
	flag("c")
	if got := string(h.records[len(h.records)-1].Remembered); got != `{"$broken":{"flagged":["\u0000"]}}` {
		t.Errorf("replay is told %.100s", got)
	}
	h.expect(runtime.RuleViolation, `{"check":"c"}`)
	h.expect(runtime.RuleViolation, `{"check":"z"}`)
	h.expect(runtime.OK, `{"check":"z"}`, inSession("another"))
}

func TestATotalWithTooManyKeysRefusesANewOneUntilSomeLeaveTheWindow(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {id: {type: string}}}", "totals: {seen: {add: '1', key: args.id, window: 10m}}"))
	keys := jsonvalue.Object{}
	for n := range 9_999 {
		keys[fmt.Sprint(n)] = jsonvalue.Number("1")
	}
	if err := h.Give(t.Context(), call("t", ""), runtime.Given{Totals: jsonvalue.Object{"seen": keys}}); err != nil {
		t.Fatal(err)
	}
	h.expect(runtime.OK, `{"id":"last"}`)
	h.expect(runtime.RuleViolation, `{"id":"new"}`)
	h.expect(runtime.OK, `{"id":"7"}`)
	h.advance(11 * time.Minute)
	h.expect(runtime.OK, `{"id":"new"}`)
}

func TestFactsStayWithinTheLimit(t *testing.T) {
	long := strings.Repeat("k", expr.MaxFacts/10)
	for name, change := range map[string]expr.FactChange{
		"values":      {Value: []any{jsonvalue.Object{"text": long}}},
		"keys":        {Key: long, Value: true},
		"broken keys": {Key: long, Broken: expr.ErrUnknown},
	} {
		var facts expr.Facts
		facts.Apply(expr.FactChange{Fact: "small", Value: "kept"})
		for i := range 25 {
			facts.Apply(expr.FactChange{Fact: "large", Keyed: true, Key: fmt.Sprint(change.Key, i), Value: change.Value, Broken: change.Broken})
			if size := len(jsonvalue.Encode(facts.Values)) + len(strings.Join(facts.Broken["large"], "")); size > expr.MaxFacts {
				t.Fatalf("%s: %d bytes after %d changes", name, size, i+1)
			}
		}
		facts.Apply(expr.FactChange{Fact: "later", Value: long})
		if len(facts.Broken) != 1 || facts.Broken["large"][0] != expr.WholeFact || facts.Values["small"] != "kept" || facts.Values["later"] != long {
			t.Errorf("%s: %v are broken, and %v are left", name, jsonvalue.Keys(facts.Broken), jsonvalue.Keys(facts.Values))
		}
	}
}
