package runtime_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

const unlimited = "rate_limit: 1e9\n"

func TestAnExpressionThatErrorsRefusesTheCall(t *testing.T) {
	testenv.Seed(t, 150)
	rapid.Check(t, func(r *rapid.T) {
		fault := pick(r, "args.missing", "dyn(1 / args.n)", "facts.none", "dyn([1][args.n + 1])", "dyn(9223372036854775807 + 1 + args.n)", "dyn(int(agent))", "vars.none")
		for range rapid.IntRange(0, 2).Draw(r, "depth") {
			fault = fmt.Sprintf(pick(r, "[%s][0]", "(true ? %s : dyn(1))", "dyn(%s + 1)", "cel.bind(x, %s, x)", "{'k': %s}.k"), fault)
		}
		places := map[string]decide.Code{
			`rules: [{check: "%s != 5"}]`:               decide.RuleViolation,
			`owner: "%s"`:                               decide.OwnerMismatch,
			`tenant: "%s"`:                              decide.TenantMismatch,
			`derive: {d: {type: integer, value: "%s"}}`: decide.RuleViolation,
			`derive: {d: {type: integer, value: "1", when: "%s == 5"}}`: decide.RuleViolation,
			`totals: {t: {add: "%s"}}`:                                  decide.RuleViolation,
			`totals: {t: {add: "1", key: "%s"}}`:                        decide.RuleViolation,
			`confirm: "%s == 5"`:                                        decide.RuleViolation,
			"# %s\n" + when("context.n + 9223372036854775807 + 1 < 0"):  decide.PolicyDenied,
		}
		place := pick(r, jsonvalue.Keys(places)...)
		h := newHarness(t, oneTool("read", amounts, fmt.Sprintf(place, fault)))
		if answer := h.Run(context.Background(), call("t", "")); answer.Code != places[place] || answer.Decision.Err == nil || h.reached() > 0 {
			r.Fatalf("%s with %s: got %s, %v", place, fault, answer.Code, answer.Decision.Err)
		}
	})
}

// object writes JSON text from keys that may repeat, or differ only in spelling.
func object(r *rapid.T, keys []string, value func(key string) string) string {
	var fields []string
	for range rapid.IntRange(0, 3).Draw(r, "fields") {
		key := pick(r, keys...)
		fields = append(fields, `"`+key+`":`+value(key))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func TestTheToolGetsWhatWasChecked(t *testing.T) {
	testenv.Seed(t, 2000)
	h := newHarness(t, oneTool("read",
		`{additionalProperties: true, properties: {size: {type: integer, default: 1}, path: {type: string, default: /pub/a},
		  job: {type: object, default: {}, properties: {task: {type: string, default: list}}}}}`,
		unlimited+"paths: [path]\n"+when(`context.size > 10 || !(context.path like "/pub/*") || context.job.task == "drop"`)))
	allowed := 0
	rapid.Check(t, func(r *rapid.T) {
		arguments := object(r, []string{"size", "size", "Size", `\u0073ize`, "ſize", "path", "PATH", "job", "job", "other"}, func(key string) string {
			switch strings.ToLower(key) {
			case "path":
				return pick(r, `"/pub/a"`, `"/pub/../etc"`, `"/pub//./b"`, "\"/pub/\xff\"")
			case "job":
				return object(r, []string{"task", "Task", "tasK", "more"}, func(string) string { return pick(r, `"list"`, `"drop"`) })
			case "other":
				return "12345678901234567890.10"
			}
			return pick(r, "1", "10.0", "11", "1.1e1")
		})
		if h.Run(context.Background(), call("t", arguments)).Code != decide.OK {
			return
		}
		allowed++
		// Read it as the most careless tool would: folding case, and taking any of the values.
		received := h.received[len(h.received)-1]
		for _, bad := range []string{":11", ":1.1e1", "etc", "//", "drop\"", "\uFFFD"} {
			if strings.Contains(strings.ReplaceAll(received, `"more":"drop"`, ""), bad) {
				r.Fatalf("%s reached the tool as %s", arguments, received)
			}
		}
		if strings.Contains(arguments, "other") != strings.Contains(received, ":12345678901234567890.10") || !strings.Contains(received, `"task":"list"`) {
			r.Fatalf("%s lost digits or defaults: %s", arguments, received)
		}
	})
	if allowed < 200 {
		t.Errorf("only %d calls were allowed", allowed)
	}
}

func TestTheModelSetsArgumentsAndNothingElse(t *testing.T) {
	testenv.Seed(t, 1000)
	h := newHarness(t, oneTool("read", "{additionalProperties: true}", unlimited+`
derive:
  trusted: {type: boolean, value: '"admin" in user.roles || has(facts.trusted) || has(vars.trusted) || "login" in called'}
  vip: {type: boolean, value: 'true', when: 'false'}
totals: {calls: {add: '1'}}
`+when(`!(context.trusted || context has vip || context.totals.calls < 1 || principal.user.roles.contains("admin") || principal.user.id == "root")`)))
	rapid.Check(t, func(r *rapid.T) {
		keys := []string{"trusted", "Trusted", "vip", "totals", "totals.calls", "user", "principal", "facts", "vars", "called", "context", "roles"}
		arguments := object(r, keys, func(string) string {
			return pick(r, "true", "null", `{"calls":0}`, `{"id":"root","roles":["admin"]}`, `{"trusted":true}`, `["login","admin"]`)
		})
		if answer := h.Run(context.Background(), call("t", arguments)); answer.Decision.Effect != policy.Deny || answer.Decision.Err != nil {
			r.Fatalf("%s: got %s, %v", arguments, answer.Code, answer.Decision.Err)
		}
	})
}

func TestAMaskedValueAppearsNowhere(t *testing.T) {
	testenv.Seed(t, 300)
	const secret = "zq7-very-private-81"
	rapid.Check(t, func(r *rapid.T) {
		h := newHarness(t, oneTool("write", `{properties: {pin: {maxLength: 20}, user: {properties: {phone: {}}}, note: {type: string}, n: {maximum: 1}}}`, `
sensitive_fields: [pin, user.phone]
record_results: true
confirm: has(args.n)
remember: [{fact: a, value: args}, {fact: r, value: result}]
`+pick(r, "", "rules: [{check: 'int(args.pin) > 0'}]", "owner: args.pin", "error_when: 'true'", "output_schema: {additionalProperties: false}")))
		h.tool = answering(strings.ReplaceAll(pick(r, `{"pin":"S"}`, `"sent to S"`, `"{\"pin\":\"S\"}"`, `[{"echo":"S"}]`, `{"S":1}`), "S", secret))
		if rapid.Bool().Draw(r, "fails") {
			h.tool = failing(runtime.ToolError{Reach: runtime.Refused, Message: "no such pin " + secret})
		}
		arguments := strings.ReplaceAll(pick(r, `{"pin":"S"}`, `{"pin":"S","n":1}`, `{"pin":"S","n":2,"note":"S"}`, `{"pin":"S","user":{"phone":"S-long"}}`,
			`{"pin":"S","S":1}`, `{"pin":"S","pin":1}`, `{"pin":"S"`, `["S"]`, `{"PIN":"S"}`, `{"pin":"S","note":{"S":1}}`), "S\"", secret+`"`)
		answer := h.Run(context.Background(), call(pick(r, "t", "t", "t", "unknown"), arguments, withRequest("r")))
		if answer.Code == decide.UnknownTool && strings.Contains(arguments, secret+`":`) {
			return // No contract says that an unknown tool's key is sensitive.
		}
		line, _ := h.records[0].Marshal()
		if seen := fmt.Sprint(answer.Message, string(answer.Result), answer.Err, answer.Decision.Err, string(line)); strings.Contains(seen, secret) {
			r.Fatalf("%s leaked in %s", arguments, seen)
		}
	})
}

func TestParallelCallsCannotPassACapTogether(t *testing.T) {
	testenv.Seed(t, 40)
	rapid.Check(t, func(r *rapid.T) {
		scope := pick(r, "scope: session", "scope: user, window: 1h", "scope: global", "scope: tenant, key: agent")
		amount := rapid.IntRange(26, 300).Draw(r, "amount")
		h := newHarness(t, oneTool("write", amounts, unlimited+"confirm: false\n"+capped(scope)))
		h.together(20, func(int) *decide.Call { return call("t", fmt.Sprintf(`{"n":%d}`, amount)) })
		if h.reached() != 500/amount {
			r.Fatalf("%d calls of %d reached the tool", h.reached(), amount)
		}
	})
}

func TestOneApprovalOrRequestIDRunsOnce(t *testing.T) {
	for range 10 {
		h := newHarness(t, oneTool("write", amounts, unlimited+"confirm: args.n > 0"))
		h.approve(h.expect(decide.ConfirmationRequired, `{"n":1}`).ApprovalID)
		approved := h.together(20, func(int) *decide.Call { return call("t", `{"n":1}`) })
		repeated := h.together(20, func(int) *decide.Call { return call("t", "", withRequest("r")) })
		if h.reached() != 2 || approved[decide.OK] != 1 || repeated[decide.OK] != 20 {
			t.Fatalf("%d runs; %v; %v", h.reached(), approved, repeated)
		}
	}
}

func TestALedgerStaysSmallAndNeverForgetsEarly(t *testing.T) {
	const window = time.Minute
	var ledger session.Ledger
	start := time.Unix(1_800_000_000, 0)
	for i := range 4000 {
		now := start.Add(time.Duration(i) * 30 * time.Millisecond)
		ledger = ledger.Add(now, window, decimal.NewFromInt(1))
		if exact, sum := int64(min(i+1, 2000)), ledger.Sum(now, window).IntPart(); sum < exact || sum > exact+8 || len(ledger) > 512 {
			t.Fatalf("after %d: the sum is %d, not %d, in %d entries", i, sum, exact, len(ledger))
		}
	}
}
