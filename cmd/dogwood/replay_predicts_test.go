package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Each «a|b» is a choice. A workspace takes one of each, and an edit takes another of some.
const (
	choiceSettings = `vars: {cap: «500|300|750»}
agents: [{id: support, tools: [look, pay, unlock«, gift|»], budget: {max_calls: «99|4»}}]
rollouts: [«|{tool: gift, shadow: true}»]
approvals: {ttl: 9d}
state: {session_ttl: 9d}
`
	choiceContracts = `
match: {tools: ["*"]}
upstream: tool
rate_limit: 1e6
retries: 0
breaker: {min_requests: 1000000}
sensitive_fields: [pin, {field: phone, keep: [3, 4]}]
---
name: look
version: 1
description: d
permission: read
input_schema: {properties: {id: {type: string}, n: {type: integer}, act: {type: string}, pin: {type: integer}}}
output_schema: {properties: {act: {«type: string|not: {const: odd}»}«|, phone: {maxLength: 11}|, phone: {maxLength: 5}»}}
labels: [{name: seen«|, scope: user|, scope: user, window: 3h»«|, when: args.n > 50»}]
error_when: «"false"|has(result.act) && result.act == "error"»
remember: [{fact: order, key: args.id, value: '{"n": result.n, "price": result.price«|, "id": result.id»«|, "phone": result.phone»}'}]
---
name: pay
version: 1
description: d
permission: write
input_schema: {properties: {id: {type: string}, n: {type: integer«|, maximum: 250»}, act: {type: string}, pin: {type: integer«|, maximum: 500000»}}}
rules:
  - {id: known, check: "«true|args.id in facts.order|args.n <= facts.order[args.id].price|facts.order[args.id].id == args.id|facts.order[args.id].phone.endsWith('8000')»"}
totals:
  paid: {add: «args.n|args.n * 2|"args.id in facts.order ? facts.order[args.id].n : 1"», scope: ‹user|tenant|global|session›‹, window: 24h|, window: 3h|›}
  each: {add: "1", key: args.id, scope: «session|user»}
refused_when: «"false"|error.contains("break")»
confirm: args.n > «999|250»
---
name: gift
version: 1
description: d
permission: write
input_schema: {properties: {id: {type: string}, n: {type: integer}, act: {type: string}, pin: {type: integer}}}
totals:
  paid: {add: «args.n|args.n * 2|"0"», scope: ‹user|tenant|global|session›‹, window: 24h|, window: 3h|›}
confirm: false
---
name: unlock
version: 1
description: d
permission: write
input_schema: {properties: {id: {type: string}, n: {type: integer}, act: {type: string}, pin: {type: integer}}}
rules: [{id: pin, check: "«true|args.pin > 500000|args.pin > 100000»"}, {id: after, check: "«true|'pay' in called|!('gift' in called)|!('seen' in labels)»"}]
totals: {tries: {add: "1"«|, scope: user, window: 3h|, scope: tenant»}«|, new: {add: "1", scope: user}»}
confirm: false
`
	choicePolicies = `
@id("all") permit (principal, action, resource);
@id("cap") forbid (principal, action, resource == Tool::"pay") when { context.totals.paid > principal.vars.cap };
@id("each") forbid (principal, action, resource == Tool::"pay") when { context.totals.each > «9|2» };
@id("gifts") forbid (principal, action, resource == Tool::"gift") when { «context.totals.paid > 600|context has n && context.n > 200|false» };
@id("tries") forbid (principal, action, resource) when { context has totals.tries && context.totals.tries > 2 };
@id("seen") forbid (principal, action, resource == Tool::"gift") when { «principal.labels.contains("seen")|false» };
@id("looks") forbid (principal, action, resource == Tool::"look") when { «false|context has id && context.id == "b"» };
`
)

// Choices between ‹ and › that have one text are made alike, since tools must agree on a total.
var choice = regexp.MustCompile(`«[^»]*»|‹[^›]*›`)

// filled makes a workspace's files from each choice's number.
func filled(upstreams string, pick func(slot string, options int) int) []string {
	number := 0
	fill := func(text string) string {
		return choice.ReplaceAllStringFunc(text, func(slot string) string {
			options := strings.Split(strings.Trim(slot, "«»‹›"), "|")
			if number++; strings.HasPrefix(slot, "«") {
				slot += strconv.Itoa(number)
			}
			return options[pick(slot, len(options))]
		})
	}
	return []string{"dogwood.yaml", fill(choiceSettings) + upstreams, "contracts/c.yaml", fill(choiceContracts), "policies/p.cedar", fill(choicePolicies)}
}

// drawRules gives a workspace, an edit of it, and whether a check of the edited one may read a masked value that was not kept.
func drawRules(r *rapid.T, random *rand.Rand, upstreams string) (before, after []string, readsNewMask bool) {
	chosen, slots := map[string]int{}, map[string]int{}
	before = filled(upstreams, func(slot string, options int) int {
		if slots[slot] == 0 {
			slots[slot], chosen[slot] = options, random.IntN(options)*random.IntN(2)
		}
		return chosen[slot]
	})
	for edit := range 1 + random.IntN(4) {
		slot := slices.Sorted(maps.Keys(slots))[random.IntN(len(slots))]
		if edit == 1 { // Moving the cap is the surest way to make one verdict change another.
			slot = "«500|300|750»1"
		}
		chosen[slot] = (chosen[slot] + 1 + random.IntN(slots[slot]-1)) % slots[slot]
		readsNewMask = readsNewMask || regexp.MustCompile("phone|500000").MatchString(slot)
		r.Logf("edited %s to %d", slot, chosen[slot])
	}
	return before, filled(upstreams, func(slot string, _ int) int { return chosen[slot] }), readsNewMask
}

func drawCalls(random *rand.Rand) (calls []toolCall) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 40 {
		c := toolCall{
			user: pick("u1", "u1", "u2"), tenant: pick("acme", "acme", "acme", "other"), session: pick("s1", "s2", "s3"),
			tool: pick("look", "look", "pay", "pay", "pay", "gift", "unlock"), requestID: pick("", "", "", "", "r"),
			arguments: fmt.Sprintf(`{"id":%q,"n":%s,"act":%q,"pin":%s}`, pick("a", "a", "b"), pick("40", "40", "90", "200", "300"),
				pick("", "", "", "", "", "", "refuse", "break", "error", "odd"), pick("123456", "654321")),
			after: time.Duration(random.IntN(3)) * time.Hour,
		}
		if calls = append(calls, c); c.requestID != "" {
			calls = append(calls, c)
		}
	}
	return calls
}

// Invariant 8. The witness is a second gateway, which has the edited rules and gets the same calls.
func TestReplayPredictsWhatAGatewayDoes(t *testing.T) {
	t.Run("gateway processes", func(t *testing.T) {
		testenv.Seed(t, 4)
		checkPredictions(t, func(dir string) site { return processSite{startGateway(t, dir)} })
	})
	t.Run("two engines and a clock", func(t *testing.T) {
		testenv.Seed(t, 30)
		start := time.Now().Add(-5 * 24 * time.Hour)
		seen := checkPredictions(t, func(dir string) site { return newClockedSite(dir, start) })
		for _, kind := range []replay.Kind{replay.NewlyAllowed, replay.NewlyDenied, replay.Changed, replay.Inconclusive} {
			if seen[kind] == 0 {
				t.Errorf("no call was %s: %v", kind, seen)
			}
		}
	})
}

func checkPredictions(t *testing.T, start func(dir string) site) map[replay.Kind]int {
	tool, upstreams := newEchoTool(t)
	seen := map[replay.Kind]int{}
	var failing *[2]uint64
	rapid.Check(t, func(r *rapid.T) {
		seed := [2]uint64{rapid.Uint64().Draw(r, "seed"), rapid.Uint64().Draw(r, "stream")}
		if failing != nil && *failing != seed {
			return // A smaller seed is no simpler case, and trying them takes minutes.
		}
		failing = &seed
		random := rand.New(rand.NewPCG(seed[0], seed[1]))
		before, after, readsNewMask := drawRules(r, random, upstreams)
		dirA, dirB := writeWorkspace(t, t.TempDir(), before...), writeWorkspace(t, t.TempDir(), after...)
		steps := runBoth(tool, start, dirA, dirB, drawCalls(random))

		log, ws := openLogIn(dirA), mustLoad(dirB)
		defer log.Close()
		sealed, err := log.Evidence(t.Context(), "")
		result, failure := replay.Log(t.Context(), ws, log, sealed, replay.Options{})
		if err := errors.Join(err, failure); err != nil {
			r.Fatal(err)
		}
		unknownResult := false
		// The schema of either workspace may refuse a masked value.
		readsNewMask = readsNewMask || strings.Contains(before[3]+after[3], "maxLength") || strings.Contains(before[3], "maximum: 500000")
		for _, step := range steps {
			change := step.check(r, "the log", result, !unknownResult && !readsNewMask)
			seen[change.Change]++
			if change.Change == replay.Inconclusive && !unknownResult && !readsNewMask {
				r.Fatalf("with evidence, a call is inconclusive: %+v", change)
			}
			unknownResult = unknownResult || step.then.ToolName == "look" && step.then.ResultSummary == "" && step.witness.Remembered != nil
		}

		// A trace file has no evidence, and must still never give another verdict.
		var lines []byte
		for _, step := range steps {
			line, _ := step.then.Marshal()
			lines = append(append(lines, line...), '\n')
		}
		if result, err = replay.Files(t.Context(), ws, []string{"-"}, replay.Options{Stdin: bytes.NewReader(lines)}); err != nil {
			r.Fatal(err)
		}
		for _, step := range steps {
			step.check(r, "a trace", result, false)
		}
		failing = nil
	})
	return seen
}

// comparedCall is one call as the two gateways recorded it.
type comparedCall struct{ then, witness *trace.Record }

// runBoth sends calls to the first workspace, and each again once it is approved. It sends
// the second all the same requests. There, as replay assumes, a call that did not run
// before succeeds, and a person approves any that newly needs it.
func runBoth(tool *echoTool, start func(string) site, dirA, dirB string, calls []toolCall) (steps []comparedCall) {
	var sent []toolCall
	var ids []string
	a := start(dirA)
	tool.succeeds.Store(false)
	for _, c := range calls {
		for approval := "first"; approval != ""; c.after = 0 {
			var id string
			if id, approval = a.send(c); approval != "" {
				a.approve(approval)
			}
			sent, ids = append(sent, c), append(ids, id)
		}
	}
	a.stop()
	recorded, b := recordsIn(dirA), start(dirB)
	witnesses := make([]string, len(sent))
	for i, c := range sent {
		then := recorded[ids[i]]
		tool.succeeds.Store(then.ExecutionStatus == trace.Skipped)
		id, approval := b.send(c)
		if approval != "" && then.Code != "CONFIRMATION_REQUIRED" {
			b.approve(approval)
			c.after = -time.Millisecond
			id, _ = b.send(c)
		}
		witnesses[i] = id
	}
	b.stop()
	witnessed := recordsIn(dirB)
	for i := range sent {
		steps = append(steps, comparedCall{recorded[ids[i]], witnessed[witnesses[i]]})
	}
	return steps
}

// check compares the codes of refusals only if all is known. Otherwise a check that cannot be
// judged may be the one to refuse a call that a later one refuses for certain.
func (c comparedCall) check(r *rapid.T, input string, result *replay.Result, allKnown bool) *replay.Change {
	change := &replay.Change{Change: replay.Unchanged, After: replay.Outcome{Decision: verdictOf(c.then), Code: c.then.Code}}
	if i := slices.IndexFunc(result.Changes, func(change *replay.Change) bool { return change.CallID == c.then.CallID }); i >= 0 {
		change = result.Changes[i]
	}
	got, want := change.After.Decision, verdictOf(c.witness)
	if got != "deny" && want != "deny" && (c.then.NeedsConfirmation == nil || c.witness.NeedsConfirmation == nil) && change.Change == replay.Unchanged {
		got = want // A repeat is not decided, so it neither needs a person nor does not.
	}
	ranInBoth := c.then.ResultSummary != "" && c.witness.ResultSummary != ""
	if change.Change != replay.Inconclusive && (got != want || (want == "deny" && allKnown || ranInBoth) && change.After.Code != c.witness.Code) {
		then, _ := c.then.Marshal()
		witness, _ := c.witness.Marshal()
		r.Fatalf("replay of %s says %s, %+v\nthen:    %s\nwitness: %s", input, change.Change, change.After, then, witness)
	}
	return change
}

func verdictOf(r *trace.Record) string {
	switch {
	case r.Denied():
		return "deny"
	case r.NeedsConfirmation != nil && *r.NeedsConfirmation:
		return "confirm"
	}
	return "allow"
}
