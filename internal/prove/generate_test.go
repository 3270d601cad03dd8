package prove

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// everyType is a workspace whose one tool has an argument of each kind.
const everyType = `
-- dogwood.yaml --
vars: {limit: 3, names: [x, "😀"], none: [], item: {sku: x, qty: 1}}
-- contracts/t.yaml --
name: t
version: 1
description: A tool.
permission: read
groups: [g]
allowed_roles: [x, staff]
input_schema:
  type: object
  required: [k, s, flag, list, d, items]
  properties:
    k: {type: integer}
    n: {type: integer, minimum: -2.5, exclusiveMaximum: 4}
    d: {type: number}
    s: {type: string}
    mode: {type: [string, "null"], enum: [x, "\U0010FFFF", null], maxLength: 1}
    flag: {type: boolean}
    list: {type: array, items: {type: string}}
    more: {type: array, minItems: 1, items: {enum: [x, xy]}}
    numbers: {type: array, items: {type: integer}}
    r: {type: object, properties: {x: {type: integer}}}
    items: {type: array, items: {type: object, required: [sku, qty], properties: {sku: {type: string}, qty: {type: integer, minimum: 1}}}}
    notes: {type: array, items: {type: object, properties: {x: {type: integer}}}}
-- contracts/other.yaml --
{name: other, version: 1, description: Another., permission: read, groups: [h], input_schema: {type: object}}
-- policies/p.cedar --
`

type rule struct {
	leaves  int
	choices []string
}

// grammar generates policies. $NAME is a choice from that list; the first few
// entries of each end the recursion.
var grammar = map[string]rule{
	"Bool": {7, []string{
		"context.flag", "context has n", "context has r.x", `principal.hasTag("x")`, `principal == Agent::"a"`, "context.k + 1 > 0", "context has mode",
		"$Bool && $Bool", "$Bool && $Bool", "($Bool || $Bool)", "($Bool || $Bool)", "!($Bool)", "(if $Bool then $Bool else $Bool)", "($Bool) == ($Bool)",
		"$Long < $Long", "$Long >= $Long", "$Long == $Long", "$Long <= $Long", "$Long > $Long", "[$Long, $Long].contains($Long)",
		"$String == $String", "$String != $String", "$String like $Pattern", "$String like $Pattern",
		"$Set.contains($String)", "$Set.containsAll($Set)", "$Set.containsAny($Set)", "$Set == $Set", "$Set.isEmpty()", "[$Set, $Set].contains($Set)",
		"$Decimal.lessThan($Decimal)", "$Decimal.lessThanOrEqual($Decimal)", "$Decimal.greaterThan($Decimal)", "$Decimal.greaterThanOrEqual($Decimal)",
		"$Time < $Time", "$Time == $Time", "$Span <= $Span", "(context has numbers && context.numbers.containsAll([$Long, 1]))",
		"context.items.contains($Item)", "[$Item, $Item].containsAll(context.items)", "$Item == $Item",
		"(context has r && context has notes && context.notes.contains(context.r))", "(principal.hasTag(context.s) && principal.getTag(context.s) == $String)",
		`resource in (if $Bool then ToolGroup::"g" else ToolGroup::"h")`, `principal in [if $Bool then Agent::"a" else Agent::"b"]`,
		"principal.vars.none.contains($String)", `principal.user == {id: $String, tenant: "", roles: $Set}`,
	}},
	"Long": {8, []string{
		"1", "-2", "0", "context.k", "context.k", "9223372036854775807", "principal.vars.limit", "(if context has n then context.n else 0)",
		"$Long + $Long", "($Long - $Long)", "($Long) * 2", "-($Long)", "(if $Bool then $Long else $Long)", "{a: $Long, b: $Long}.a", "$Item.qty",
		"$Span.toDays()", "$Span.toHours()", "$Span.toMinutes()", "$Span.toSeconds()", "$Span.toMilliseconds()",
	}},
	"Decimal": {4, []string{"context.d", "context.d", `decimal("1.5")`, `decimal("-0.5")`, "(if $Bool then $Decimal else $Decimal)"}},
	"String": {9, []string{
		`"x"`, `""`, `"a\"\\u{41}\n"`, `"\u{10ffff}"`, "context.s", "context.s", "principal.user.id", "principal.user.tenant",
		`(if context has mode then context.mode else "xy")`, "(if $Bool then $String else $String)",
	}},
	"Pattern": {9, []string{`"x*"`, `"*y"`, `"*"`, `""`, `"x"`, `"*x*y*"`, `"\**"`, `"*\u{10ffff}*"`, `"😀*"`}},
	"Set": {7, []string{
		"context.list", "context.list", "principal.user.roles", "principal.called", "principal.vars.names", `["x"]`,
		"(if context has more then context.more else context.list)", "[$String, $String]", "(if $Bool then $Set else $Set)",
	}},
	"Item": {2, []string{"principal.vars.item", `{sku: context.s, qty: context.k}`, "{sku: $String, qty: $Long}", "(if $Bool then $Item else $Item)"}},
	"Time": {3, []string{"principal.now", "principal.now", `datetime("2026-06-01")`, "$Time.toDate()", "$Time.offset($Span)"}},
	"Span": {5, []string{
		`duration("9h")`, `duration("-36h1ms")`, `duration("106751991167d")`, "principal.now.toTime()", `principal.now.durationSince(datetime("2026-06-02"))`,
		"$Time.durationSince($Time)",
	}},
}

var placeholder = regexp.MustCompile(`\$[A-Z][a-z]+`)

func expand(t *rapid.T, text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		rule := grammar[name[1:]]
		if depth <= 0 {
			rule.choices = rule.choices[:rule.leaves]
		}
		return expand(t, pick(t, rule.choices...), depth-1)
	})
}

// pick chooses evenly; rapid.SampledFrom favours the first few.
func pick[T any](t *rapid.T, choices ...T) T {
	const spread = 2654435761
	return choices[(rapid.Uint32().Draw(t, "choice")*spread>>8)%uint32(len(choices))]
}

func drawPolicy(t *rapid.T, effect string) string {
	return fmt.Sprintf("%s (principal, action, resource == Tool::\"t\") %s { %s };\n", effect, pick(t, "when", "unless"), expand(t, "$Bool", pick(t, 1, 2, 2)))
}

func drawPolicies(t *rapid.T) string {
	var text strings.Builder
	text.WriteString(drawPolicy(t, "permit"))
	for range pick(t, 0, 1, 2) {
		text.WriteString(drawPolicy(t, pick(t, "permit", "forbid", "@confirm forbid", "@confirm forbid")))
	}
	return text.String()
}

func drawRequest(t *rapid.T) *policy.Request {
	word := func() string { return pick(t, "x", "x", "xy", "", "*", "😀z", "\U0010FFFF", "a\"\\u{41}\n") }
	words := func() []string { return []string{word(), word(), word()}[:pick(t, 0, 1, 2, 3)] }
	long := func() any {
		return pick[jsonvalue.Number](t, "0", "1", "-2", "3", "9223372036854775807", "-9223372036854775808")
	}
	list := []any{}
	for _, item := range words() {
		list = append(list, item)
	}
	record := func() any { return pick(t, jsonvalue.Object{}, jsonvalue.Object{"x": long()}) }
	context := jsonvalue.Object{
		"k": long(), "s": word(), "flag": pick(t, true, false), "list": list, "totals": jsonvalue.Object{},
		"d":     pick[jsonvalue.Number](t, "1.4999", "1.5", "-0.5", "922337203685477.5807"),
		"items": pick(t, []any{}, []any{jsonvalue.Object{"sku": word(), "qty": jsonvalue.Number("1")}}),
	}
	optional := jsonvalue.Object{
		"n": pick[jsonvalue.Number](t, "-2", "0", "3"), "mode": pick[any](t, "x", "\U0010FFFF", nil), "more": pick(t, []any{"x"}, []any{"xy", "x"}),
		"numbers": []any{long(), long()}, "r": record(), "notes": []any{record(), record()},
	}
	for _, name := range jsonvalue.Keys(optional) {
		if pick(t, true, true, false) {
			context[name] = optional[name]
		}
	}
	return &policy.Request{
		Agent: pick(t, "a", "b"), User: word(), Tenant: pick(t, "", "x"), Roles: words(), Called: words(), Context: context,
		Tags: pick(t, nil, map[string]string{"x": word()}, map[string]string{"xy": "x", "": word()}),
		Now:  pick(t, time.Date(2026, 6, 1, 9, 0, 0, 0, time.UTC), time.Date(2026, 5, 30, 23, 59, 59, 0, time.UTC), time.UnixMilli(-1), time.UnixMilli(-1<<63)),
	}
}
