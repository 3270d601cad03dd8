package runtime_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// look's result has a masked field, an echo of it, and matches of a pattern in values and in a key.
const looked = `{history: [penicillin], allergies: [latex, penicillin], ok: [a], state: open, paid: "****4242",
  note: call ann@example.org, bold: "**ann@example.org**", who: [{id: a, mail: ann@example.org}], left: {ann@example.org: true}}`

func checkAfterLook(t *testing.T, remember, check string) runtime.Code {
	h := newHarness(t, oneTool("read", "{properties: {x: {type: string}}}", fmt.Sprintf(`rules: [{check: %q}]
---
{name: look, version: 1, description: d, permission: read, input_schema: {properties: {to: {}}},
  sensitive_fields: [history], output: {redact: [email]}, remember: [{fact: f, %s}], mocks: [{result: %s}]}`, check, remember, looked)))
	if answer := h.Run(context.Background(), call("look", `{"to":"bob@example.org"}`)); answer.Code != runtime.OK {
		t.Fatal(answer.Message)
	}
	return h.Run(context.Background(), call("t", `{"x":"*** penicillin"}`)).Code
}

func TestACheckThatReadsAMaskInAFactRefuses(t *testing.T) {
	for _, check := range []string{
		`!("penicillin" in facts.f.allergies)`, `facts.f.allergies.all(a, a != "penicillin")`, `facts.f.allergies[1] != "penicillin"`,
		`!facts.f.allergies.join(",").contains("pen")`, `!sets.intersects(facts.f.allergies, ["penicillin"])`,
		`facts.f.allergies != ["latex", "penicillin"]`, `!("%s".format([facts.f.who]).contains("ann"))`,
		`size(facts.f.history) > 1`, `!facts.f.note.contains("ann@")`, `facts.f.?note.orValue("") != "x"`,
		`!facts.f.who.exists(w, w.mail == "ann@example.org")`, `facts.f.who[0] != {"id": "a", "mail": "ann@example.org"}`,
		`{"id": "a", "mail": "ann@example.org"} != facts.f.who[0]`, `!({"id": "a", "mail": "ann@example.org"} in facts.f.who)`,
		`facts.f.who[0].all(k, v, v != "ann@example.org")`,
		`!facts.f.bold.contains("ann@")`, `facts.f.left != {args.x: true}`, `!(facts.f.left in [{args.x: true}])`,
		`!(args.x in facts.f.left)`, `!facts.f.left[?args.x].hasValue()`, `facts.f.left.all(k, k != args.x)`,
		`has(facts.f.note) && facts.f.note != "x"`, `has(facts.f.note) && facts.f["no" + "te"] != "x"`, `!has(facts.f.history.x)`,
	} {
		if got := checkAfterLook(t, "value: result", check); got != runtime.RuleViolation {
			t.Errorf("%s: got %s", check, got)
		}
	}
}

func TestTheRestOfAFactWithMasksCanBeRead(t *testing.T) {
	for _, check := range []string{
		`facts.f.state == "open"`, `"a" in facts.f.ok`, `facts.f.paid.endsWith("4242")`, `facts.f.who.exists(w, w.id == "a")`,
		`has(facts.f.history)`, `"history" in facts.f`, `facts.f.note != null`, `facts.f.who.all(w, has(w.mail))`,
		`!has(facts.f.left.other)`, `size(facts.f.left) == 1`, `facts.f.left != {}`, `args.x.startsWith("***") && has(facts.f)`,
	} {
		if got := checkAfterLook(t, "value: result", check); got != runtime.OK {
			t.Errorf("%s: got %s", check, got)
		}
	}
}

func TestAFactMayCopyAMaskButNotBeComputedFromOne(t *testing.T) {
	const untouched = `facts.f.state == "open"`
	for _, c := range []struct {
		remember, check string
		want            runtime.Code
	}{
		{`value: '{"state": result.state, "note": result.note, "to": args.to}'`, untouched, runtime.OK},
		{`value: '{"state": result.state, "l": result.allergies, "m": result.who.map(w, w.mail), "n": result.?note}'`, untouched, runtime.OK},
		{`value: '{"state": result.state, "note": has(result.note) ? result.note : ""}'`, untouched, runtime.OK},
		{`value: '{"note": result.note, "bad": result.note.contains("ann")}'`, `!facts.f.bad`, runtime.RuleViolation},
		{`value: result.allergies`, `!("penicillin" in facts.f)`, runtime.RuleViolation},
		{`value: '"penicillin" in result.allergies'`, `!facts.f`, runtime.RuleViolation},
		{`value: 'args.to.endsWith("@example.org")'`, `!facts.f`, runtime.RuleViolation},
		{`value: '{"who": result.who, "bad": result.note.contains("ann")}'`, `!facts.f.bad`, runtime.RuleViolation},
		{`value: '{"l": result.allergies, "bad": "penicillin" in result.allergies}'`, `!facts.f.bad`, runtime.RuleViolation},
		{`value: 'result.allergies.map(a, {"name": a, "bad": a == "penicillin"})'`, `!facts.f.exists(a, a.bad)`, runtime.RuleViolation},
		{`value: "true", when: '"penicillin" in result.allergies'`, `!has(facts.f)`, runtime.RuleViolation},
	} {
		if got := checkAfterLook(t, c.remember, c.check); got != c.want {
			t.Errorf("%s, read by %s: got %s, want %s", c.remember, c.check, got, c.want)
		}
	}
}
