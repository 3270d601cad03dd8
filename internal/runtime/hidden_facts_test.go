package runtime_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/explain"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// look's result has a sensitive field, an echo of it, and matches of a pattern in values and in a key.
const looked = `{history: [penicillin], allergies: [latex, penicillin], state: open, hotel: "Hotel Adler ***", phone: "13812348000",
  note: call ann@example.org, who: [{id: a, mail: ann@example.org}], left: {ann@example.org: true}}`

var (
	hiddenValues = []string{"penicillin", "ann@", "bob@", "13812348000"}
	someMasks    = []string{
		"sensitive_fields: [history, {field: phone, keep: [3, 4]}], output: {redact: [email]}",
		"sensitive_fields: [who, left, note, to, allergies, history, phone]",
	}
	memories = []string{
		`value: result`, `value: '{"state": result.state, "note": result.note, "who": result.who, "to": args.to, "phone": result.phone}'`,
		`key: args.to, value: result`, `key: result.phone, value: "true"`, `value: result.allergies`, `value: 'result.who.map(w, w.mail)'`,
		`value: '"penicillin" in result.allergies'`, `value: "true", when: 'result.note.contains("ann@")'`, `value: int(result.phone)`,
		`value: result}, {fact: g, value: 'has(facts.f) ? facts.f.note : ""'`,
	}
	checksOfFacts = []string{
		`!("penicillin" in facts.f.allergies)`, `facts.f.allergies.all(a, a != "penicillin")`, `facts.f.allergies[1] == "penicillin"`,
		`!facts.f.allergies.join(",").contains("pen")`, `!sets.intersects(facts.f.allergies, ["penicillin"])`, `facts.f.allergies == ["latex", "penicillin"]`,
		`"%s".format([facts.f.who]).contains("ann")`, `size(facts.f.history) == 1`, `facts.f.note.contains("ann@")`, `facts.f.?note.orValue("") != ""`,
		`facts.f.who.exists(w, w.mail == args.x)`, `facts.f.who[0].all(k, v, v != args.x)`, `facts.f.left == {args.x: true}`, `args.x in facts.f.left`,
		`facts.f.left.all(k, k != args.x)`, `has(facts.f.note) && facts.f["no" + "te"] != "x"`, `has(facts.f.history)`, `"history" in facts.f`,
		`facts.f.state == "open"`, `facts.f.phone == args.x`, `!(args.x in facts.f)`, `facts.f.exists(k, k == args.x)`, `size(facts.f) == 1`,
		`facts.f[args.x].state == "open"`, `facts.f`, `has(facts.f)`, `facts.f > 5`, `facts.g.contains("ann@")`, `size(facts) == 1`, `{"k": 1}[facts.f.note] == 1`,
	}
)

func lookAndCheck(t *testing.T, masks, remember, check string) *harness {
	return newHarness(t, oneTool("read", "{properties: {x: {type: string}}}", fmt.Sprintf(`sensitive_fields: [x]
rules: [{id: c, check: %q}]
---
{name: look, version: 1, description: d, permission: read, input_schema: {properties: {to: {}}}, record_results: true,
  %s, remember: [{fact: f, %s}], mocks: [{result: %s}]}`, check, masks, remember, looked)))
}

func (h *harness) lookThenCall(x string) (answers []*runtime.Answer) {
	for _, c := range []*decide.Call{call("look", `{"to":"bob@example.org"}`, withRequest("1")), call("look", `{"to":"bob@example.org"}`), call("t", fmt.Sprintf(`{"x":%q}`, x))} {
		answers = append(answers, h.Run(h.t.Context(), c))
	}
	return answers
}

func TestADenyListOverAPartlyMaskedFieldHolds(t *testing.T) {
	for to, want := range map[string]decide.Code{"13812348000": decide.RuleViolation, "13899998000": decide.OK} {
		h := lookAndCheck(t, someMasks[0], `value: "[result]"`, `!facts.f.exists(o, o.phone == args.x)`)
		if got := h.lookThenCall(to)[2]; got.Code != want || got.Decision.Err != nil {
			t.Errorf("%s: got %s, %v", to, got.Code, got.Decision.Err)
		}
		if got := string(h.records[0].Remembered); !strings.Contains(got, `"138****8000"`) || !slices.Contains(h.records[0].MaskedPlaces, "/remembered/f/0/phone") {
			t.Errorf("the record has %s, masked at %v", got, h.records[0].MaskedPlaces)
		}
	}
}

func TestAToolsOwnStarsAreText(t *testing.T) {
	h := lookAndCheck(t, someMasks[0], "value: result.hotel", `facts.f == "Hotel Adler ***"`)
	if got := h.lookThenCall("")[2]; got.Code != decide.OK || slices.Contains(h.records[0].MaskedPlaces, "/remembered/f") {
		t.Errorf("got %s, masked at %v", got.Code, h.records[0].MaskedPlaces)
	}
}

func drawLook(r *rapid.T) (masks, remember, check, x string) {
	return pick(r, someMasks...), pick(r, memories...), pick(r, checksOfFacts...), pick(r, "ann@example.org", "bob@example.org", "13812348000", "other")
}

func TestAddingAMaskChangesNoVerdict(t *testing.T) {
	testenv.Seed(t, 300)
	verdicts := map[decide.Code]int{}
	rapid.Check(t, func(r *rapid.T) {
		masks, remember, check, x := drawLook(r)
		plain := lookAndCheck(t, "output: {redact: []}", remember, check).lookThenCall(x)[2]
		masked := lookAndCheck(t, masks, remember, check).lookThenCall(x)[2]
		if verdicts[plain.Code]++; plain.Code != masked.Code || (plain.Decision.Err == nil) != (masked.Decision.Err == nil) {
			r.Fatalf("%s after %s: %s (%v) became %s (%v)", check, remember, plain.Code, plain.Decision.Err, masked.Code, masked.Decision.Err)
		}
	})
	if verdicts[decide.OK] < 40 || verdicts[decide.RuleViolation] < 40 {
		t.Errorf("too few of one verdict: %v", verdicts)
	}
}

// Invariant 6. The state is searched too whenever the check reads nothing that is hidden.
func TestAHiddenValueIsOnlyWhereACheckReadsIt(t *testing.T) {
	testenv.Seed(t, 300)
	rapid.Check(t, func(r *rapid.T) {
		masks, remember, check, x := drawLook(r)
		unread := rapid.Bool().Draw(r, "unread")
		if unread && remember == memories[0] {
			check = `facts.f.state == "open"`
		} else if unread {
			check = `args.x != ""`
		}
		h := lookAndCheck(t, masks, remember, check)
		var seen strings.Builder
		h.commit = func(change runtime.Change) error {
			for _, put := range change.Writes {
				if unread {
					seen.Write(put.Value)
				}
			}
			return h.store.Commit(t.Context(), change)
		}
		for i, answer := range h.lookThenCall(x) {
			line, _ := h.records[i].Marshal()
			fmt.Fprintf(&seen, "%s %s %v %v %+v %s", answer.Message, answer.Result, answer.Err, answer.Decision.Err, *explain.Of(h.Workspace(), answer), line)
		}
		for _, value := range hiddenValues {
			// A check's own text may spell the value, and explain quotes it.
			if text := strings.ReplaceAll(seen.String()+h.log.String(), check, ""); strings.Contains(text, value) {
				r.Fatalf("%s leaked after %s, read by %s:\n%s", value, remember, check, text)
			}
		}
	})
}

func TestACheckThatReadsAnUnknownRefuses(t *testing.T) {
	for _, check := range checksOfFacts[:16] {
		h := lookAndCheck(t, "sensitive_fields: [history], output: {redact: [email]}", "value: result", "true")
		h.lookThenCall("") // No check reads the hidden parts yet, so they are not stored.
		h.SetWorkspace(lookAndCheck(t, someMasks[0], "value: result", "("+check+") || true").Workspace())
		got := h.expect(decide.RuleViolation, `{"x":"ann@example.org"}`)
		if !errors.Is(got.Decision.Err, jsonvalue.Masked) || !got.Decision.Inconclusive {
			t.Errorf("%s: got %v", check, got.Decision.Err)
		}
	}
}
