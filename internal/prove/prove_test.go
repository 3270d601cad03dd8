package prove

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const shop = `
-- contracts/pay.yaml --
name: pay
version: 1
description: Pays.
permission: write
confirm: false
allowed_roles: [staff]
owner: args.user_id
idempotent: true
input_schema:
  type: object
  required: [user_id, order, day, amount, n, path]
  properties:
    user_id: {type: string}
    order: {type: string, pattern: '^\d{8}-\d{3}$'}
    day: {type: string, format: date}
    amount: {type: number, exclusiveMinimum: 0}
    n: {type: integer}
    m: {type: integer, default: 1}
    path: {type: string}
    rows: {type: integer, maximum: 100, multipleOf: 5}
    impossible: {type: integer, minimum: 2, maximum: 1}
    cabin: {enum: [economy, business]}
    either: {type: integer, anyOf: [{maximum: 1}, {minimum: 5}]}
    to: {type: array, items: {type: string}}
    grid: {type: array, items: {type: array, items: {type: integer}}}
    note: {type: [string, "null"], default: hi}
derive:
  status: {type: string, value: '"open"'}
totals:
  paid: {type: number, add: args.amount}
-- contracts/look.yaml --
{name: look, version: 1, description: Looks., permission: read, input_schema: {type: object}}
---
{name: look, version: 2, description: Looks., permission: read, input_schema: {type: object}}
`

func cedarFile(text string) []*source.File { return []*source.File{{Name: "p.cedar", Text: text}} }

func on(effect, condition string) string {
	return effect + ` (principal, action, resource == Tool::"pay") when { ` + condition + " };\n"
}

func when(condition string) string { return on("permit", condition) }

func load(t *testing.T, settings, policies string) *workspace.Workspace {
	return workspacetest.Load(t, shop+"-- dogwood.yaml --\n"+settings+"\n-- policies/p.cedar --\n"+policies)
}

func run(t *testing.T, ws *workspace.Workspace, file string, options Options) (*Result, error) {
	t.Helper()
	suite, problems := policytest.Parse(ws, &source.File{Name: "tests/p.yaml", Text: file})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return Run(t.Context(), ws, suite.Proofs, options)
}

type callCase struct {
	name, settings, policies, claim, permit, status string

	says string // in the reason, the notes or the counterexample; if empty, there must be no note
}

func (c callCase) check(t *testing.T, options Options) {
	t.Helper()
	ws := load(t, c.settings, c.policies)
	result, err := run(t, ws, fmt.Sprintf("proofs: [{name: it, %s: %s}]", c.claim, strconv.Quote(c.permit)), options)
	if err != nil {
		t.Fatal(err)
	}
	got := result.Proofs[0]
	said := fmt.Sprint(got.Reason, got.Notes, got.Counterexample)
	if got.Status != c.status || !strings.Contains(said, c.says) || c.says == "" && len(got.Notes) > 0 || result.OK() != (c.status == Proved) {
		t.Fatalf("want %s with %q, got %s: %s", c.status, c.says, got.Status, said)
	}
	if got.Status != Refuted {
		return
	}
	// The test must fail today, and pass with the opposite expectation.
	opposite := strings.NewReplacer("expect: deny", "expect: allow", "expect: allow", "expect: deny").Replace(got.Test)
	if strings.Contains(said, "confirms") {
		opposite = strings.Replace(opposite, "expect: allow", "expect: confirm", 1)
	} else if strings.Contains(said, "does not have") {
		opposite = strings.Replace(opposite, "expect: deny", "expect: UNKNOWN_TOOL", 1)
	} else if strings.Contains(said, "could not be evaluated") {
		opposite = strings.Replace(opposite, "expect: deny", "expect: POLICY_DENIED", 1)
	}
	for text, passes := range map[string]bool{got.Test: false, opposite: true} {
		suite, problems := policytest.Parse(ws, &source.File{Name: "t.yaml", Text: "tests:\n" + text})
		if len(problems) > 0 || policytest.Run(t.Context(), ws, suite, policytest.Options{}).OK() != passes {
			t.Errorf("want passing to be %t: %v\n%s", passes, problems, text)
		}
	}
}

const (
	everything = "permit (principal, action, resource);\n"
	staff      = `principal.user.roles.contains("staff") && principal.user.id == context.user_id && context.user_id != ""`
	twoAgents  = "agents: [{id: clerk}, {id: reader, tools: [look]}]"
)

func TestClaimsThatTakeTheSolver(t *testing.T) {
	testenv.Program(t, "z3")
	for _, c := range []callCase{
		{"a bound holds", "", when("context.n <= 100"), Never, when("context.n > 100"), Proved, ""},
		{"a bound is off by one", "", when("context.n <= 101"), Never, when("context.n > 100"), Refuted, `"n":101`},
		{"decimals have four places", "", when(`context.amount.lessThan(decimal("5.0002"))`), Never, when(`context.amount.greaterThan(decimal("5.0"))`), Refuted, `"amount":5.0001`},
		{"overflow denies", "", when("context.n + 1 > 0"), Always, when(`context.n > 0 && context.amount.lessThan(decimal("9.0")) && ` + staff), Refuted, "9223372036854775807"},
		{"a forbid that overflows denies", "", everything + on("forbid", "context.n * 2 == 1"), Never, when("context.n > 4611686018427387903"), Proved, ""},
		{"the proof's own overflow is no proof", "", when("context.n == 9223372036854775807"), Never, when("context.n + 1 > 100"), Unknown, "own permit overflows"},
		{"confirm counts as allowed", "", everything + on("@confirm forbid", "context.n > 5"), Never, when("context.n > 5"), Refuted, "confirms"},
		{"roles stop a call", "", everything, Never, when(`!principal.user.roles.contains("staff")`), Proved, ""},
		{"roles break always", "", everything, Always, when("context.n > 5"), Refuted, "allowed_roles"},
		{"always holds", "", when("context.n > 1"), Always, when(`context.n > 5 && context.amount.lessThan(decimal("9.0")) && ` + staff), Proved, ""},
		{"vars are constants", "vars: {cap: 7}", when("context.n < principal.vars.cap"), Never, when("context.n == 7"), Proved, ""},
		{"like", "", when(`context.path like "/docs/*"`), Never, when(`context.path like "/etc/*"`), Proved, ""},
		{"like lets dots through", "", when(`context.path like "/docs/*"`), Never, when(`context.path like "*..*"`), Refuted, ""},
		{"the last character of Unicode", "", when(`context.path like "*\u{10ffff}"`), Never, when(`context.path like "😀*"`), Refuted, "\U0010FFFF"},
		{"an example fits its pattern", "", when(`context.order like "2023*"`), Never, when(`context.order like "*7"`), Refuted, ""},
		{"sets", "", when(`context has to && ["a", "b"].containsAll(context.to)`), Never, when(`context has to && context.to.contains("c")`), Proved, ""},
		{"a set with a stranger", "", when(`context has to && context.to.containsAll(["a", "b"])`), Never, when(`context has to && context.to != ["a", "b"]`), Refuted, ""},
		{"an absent argument slips by", "", everything + on("forbid", `context has cabin && context.cabin != "economy"`), Never,
			when(`!(context has cabin && context.cabin == "economy")`), Refuted, ""},
		{"null undoes a default", "", everything, Never, when("!(context has note)"), Refuted, `"note":null`},
		{"tags", "", when(`principal.hasTag("env") && principal.getTag("env") != "prod"`), Never, when("true"), Refuted, "tag env="},
		{"office hours", "", when(`principal.now.toTime() < duration("17h")`), Never, when(`principal.now.toTime().toHours() >= 16`), Refuted, "T16:"},
		{"earlier calls", "", when(`!principal.called.isEmpty()`), Never, when("true"), Refuted, "after"},
		{"an enum", "", everything + on("forbid", `context has cabin && context.cabin == "business"`), Never, when(`context has cabin && context.cabin != "economy"`), Proved, ""},
		{"a schema's bound alone", "", everything, Never, when("context has rows && (context.rows > 100 || context.rows == 7)"), Proved, "schemas alone"},
		{"a branch's bound is not certain", "", everything, Never, when("context has either && context.either > 4"), Refuted, ""},
		{"an impossible optional argument hides nothing", "", when("context.n == 9 || context has impossible && context.impossible > 0"), Never, when("true"), Refuted, `"n":9`},
		{"a derived value is computed", "", when(`context.status == "closed"`), Never, when("true"), Proved, ""},
		{"a total holds what the call adds", "", when(`context.totals.paid.lessThanOrEqual(decimal("500.0001"))`), Never,
			when(`context.totals.paid.greaterThan(decimal("500.0"))`), Refuted, `"amount":`},
		{"a contradiction says nothing", "", everything, Never, when("context.n > 5 && context.n < 3"), Unknown, "matches no call"},
		{"nor does always of a misspelt value", "", "", Always, when(`context has cabin && context.cabin == "busyness"`), Unknown, "matches no call"},
		{"addresses are not encoded", "", when(`(if context.n > 5 then ip("::1") else ip("10.0.0.1")).isIpv6()`), Never, when("context.n < 0"), Unknown, "ipaddr is not encoded"},
		{"nor are deep sets", "", when(strings.Repeat("[", 60) + "context.n" + strings.Repeat("]", 60) + " == " + strings.Repeat("[", 60) + "7" + strings.Repeat("]", 60)),
			Never, when("context.n < 0"), Unknown, "nested over 6 deep"},
		{"nor are sets of sets", "", when("context has grid && context.grid.contains([1])"), Never, when("true"), Unknown, "hold sets"},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, Options{}) })
	}
}

func TestWhatSpecialisingSettlesTakesNoSolver(t *testing.T) {
	t.Setenv("PATH", "")
	reader := `permit (principal == Agent::"reader", action, resource)`
	readerWrites := reader + ` when { resource.permission != "read" };`
	readerReads := reader + ` when { resource.permission == "read" };`
	for _, c := range []callCase{
		{"no permit", "", readerReads + `permit (principal == Agent::"clerk", action, resource);`, Never, readerWrites, Proved, ""},
		{"a forbid", "", when("context.n > 1") + on("forbid", "true"), Never, when("true"), Proved, ""},
		{"an agent without the tool", twoAgents, everything, Never, readerWrites, Proved, ""},
		{"which breaks always", twoAgents, everything, Always, `permit (principal == Agent::"reader", action, resource) when { principal.user.roles.contains("staff") && resource.name == "pay" };`, Refuted, "does not have the tool"},
		{"any agent id", "", everything + `forbid (principal == Agent::"any-agent", action, resource);`, Never, when("true"), Refuted, "any-agent-else"},
		{"an old version", "", `permit (principal, action, resource) when { resource.version.major == 1 };`, Never, `permit (principal, action, resource == Tool::"look");`, Refuted, "look@1.0.0"},
		{"a misspelt agent", "", readerReads, Never, `permit (principal == Agent::"raeder", action, resource);`, Proved, `did you mean "reader"`},
		{"no tool fits", "", "", Never, `permit (principal, action, resource) when { resource.permission == "exec" };`, Unknown, "matches no call"},
		{"matching is not known", "", "", Never, when("context.n == 77"), Proved, "not known whether its permit matches"},
		{"the rest is unknown", "", when("context.n <= 100"), Never, when("context.n > 100"), Unknown, "apt install z3"},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, Options{}) })
	}
}

func TestASolverThatMisbehavesProvesNothing(t *testing.T) {
	sleep, ws := testenv.Program(t, "sleep"), parts{}.load(t)
	for says, script := range map[string]string{
		"timed out":        "exec " + sleep + " 60",
		"stopped":          "exit 1",
		"z3 answered":      `echo '(error "line 1")'; echo unsat; echo end-of-answer; exec ` + sleep + " 60",
		"could not decide": "echo unknown; echo end-of-answer; exec " + sleep + " 60",
		"does not confirm": `while read -r line; do case $line in *check-sat*) echo sat;; *eval*) echo 0;; *echo*) echo end-of-answer;; esac; done`,
	} {
		t.Run(says, func(t *testing.T) {
			dir, options := t.TempDir(), Options{Depth: 1}
			if err := os.WriteFile(filepath.Join(dir, "z3"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
				t.Fatal(err)
			}
			if t.Setenv("PATH", dir); says == "timed out" {
				options.Timeout = 50 * time.Millisecond
			}
			callCase{"", "", when("context.n <= 100"), Never, when("context.n > 100"), Unknown, says}.check(t, options)
			for _, claim := range []string{dailyCap, lookUp, notUnasked} {
				if result, err := run(t, ws, "proofs: [{name: it, "+claim+"}]", options); err != nil || result.Summary.Unknown != 1 {
					t.Errorf("%s: got %+v, %v", claim, result, err)
				}
			}
		})
	}
}

func TestABrokenProofIsShownWhereItIs(t *testing.T) {
	ws := load(t, "", everything)
	for entry, want := range map[string]string{
		"name: a\n    never: |\n      permit (principal, action, resource == Tool::\"pay\")\n      when { context.amout > 1 };": "tests/p.yaml:5:22",
		"name: a\n    never: permit (principal, action, resource == Tool::\"pey\");":                                            "there is no tool",
		"name: a\n    never: forbid (principal, action, resource);":                                                             "tests/p.yaml:3:12",
		"name: a\n    never: // nothing": "has no permit",
		"name: a\n    never: [a]":        "takes the text",
		"name: a":                        "exactly one of",
		"{name: a, never: x, always: x}": "exactly one of",
		"{name: a, nevr: x}":             "nevr",
		"never: " + everything:           "name",
	} {
		_, err := run(t, ws, "proofs:\n  - "+entry+"\n", Options{})
		if problems, ok := errors.AsType[source.Diagnostics](err); !ok || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s\nwant %q, got %v", entry, want, err)
		}
	}
	if _, err := run(t, ws, "tests: []", Options{}); !errors.Is(err, ErrNoInput) {
		t.Errorf("with no proofs, got %v", err)
	}
}
