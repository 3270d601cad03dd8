package suggest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const shop = `
-- dogwood.yaml --
rollouts: [{tool: look, stable: 1, canary: 2, percent: 50}]
-- contracts/book.yaml --
name: book
version: 1
description: Books.
permission: read
sensitive_fields: [pin, who.age]
input_schema:
  type: object
  required: [seats]
  properties:
    seats: {type: integer}
    bags: {type: [integer, "null"], default: 1}
    price: {type: number}
    pin: {type: integer}
    note: {type: string}
    any: {}
    if: {type: boolean}
    "a \"b\"": {enum: ["x\"; //", "\u202e\n*/\\", 😀]}
    extras: {type: array, items: {enum: [meal, wifi]}}
    who: {type: object, properties: {age: {type: integer}, tier: {enum: [1, 2.5], default: 1}}}
-- contracts/look.yaml --
{name: look, version: 1, description: Looks., permission: read, input_schema: {type: object, properties: {seats: {type: integer}}}}
---
{name: look, version: 2, description: Looks., permission: read, input_schema: {type: object, properties: {seats: {type: number}}}}
-- policies/p.cedar --
`

func cedarOf(result *Result) string {
	var text strings.Builder
	for _, permit := range result.Permits {
		text.WriteString(permit.Cedar + "\n")
	}
	return text.String()
}

func suggestFrom(t *testing.T, policies string, lines ...string) *Result {
	t.Helper()
	result, err := Files(t.Context(), workspacetest.Load(t, shop+policies), []string{"-"}, strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func booking(args string) string {
	return `{"agent_id": "a", "tool_name": "book", "parameters": ` + args + `}`
}

func TestAPermitIsAsNarrowAsTheCalls(t *testing.T) {
	result := suggestFrom(t, "",
		booking(`{"seats": 1, "price": 9.5, "extras": ["meal"], "pin": 1234, "note": "hi", "who": {"age": 40}}`),
		booking(`{"seats": 4, "bags": 3, "extras": [], "who": {}}`),
		booking(`{"seats": "many"}`),
		`{"agent_id": "a", "tool_name": "book", "parameters": {"seats": 99}, "policy_decision": "DENY"}`,
		`{"agent_id": "a", "tool_name": "gone"}`, `{"kind": "model"}`)
	want := `@id("a-book")
permit (principal == Agent::"a", action == Action::"invokeTool", resource == Tool::"book")
when {
  !(context has "a \"b\"") &&
  context has bags && context.bags >= 1 && context.bags <= 3 &&
  context has extras && ["meal"].containsAll(context.extras) &&
  !(context has "if") &&
  (if context has price then context.price == decimal("9.5") else true) &&
  context.seats >= 1 && context.seats <= 4 &&
  context has who && context.who.tier == decimal("1.0")
};
`
	if got := cedarOf(result); got != want || result.Summary != (Summary{Calls: 5, Permitted: 2, Refused: 1, Invalid: 2}) {
		t.Errorf("got %+v\n%s", result.Summary, got)
	}
}

func TestUnusedPermitsAreListed(t *testing.T) {
	result := suggestFrom(t, `
@id("a-book") permit (principal, action, resource == Tool::"book") when { context.seats == 1 };
@id("confirmed") permit (principal, action, resource == Tool::"book") when { context.seats == 2 };
@id("unused") permit (principal, action, resource == Tool::"book") when { context.seats == 3 };
@confirm forbid (principal, action, resource == Tool::"book") when { context.seats > 1 };`,
		booking(`{"seats": 1}`), booking(`{"seats": 2}`))
	if got := fmt.Sprint(result.Unused, result.Permits[0].ID); got != "[{unused policies/p.cedar 4}]a-book-2" {
		t.Errorf("got %s", got)
	}
}

func drawRecord(t *rapid.T) string {
	one := func(choices ...string) jsonvalue.Raw {
		return jsonvalue.Raw(rapid.SampledFrom(choices).Draw(t, "value"))
	}
	whole := one("1", "-3", "10.0", "1e1", "9223372036854775807", "-9223372036854775808", "9223372036854775808")
	record := jsonvalue.Object{
		"agent_id":   rapid.OneOf(rapid.SampledFrom([]string{"a", "a", "a", "", `"), //`}), rapid.StringN(0, 2, -1)).Draw(t, "agent"),
		"session_id": rapid.SampledFrom([]string{"s1", "s2", "s3", "s4"}).Draw(t, "session"), "tool_name": "look",
	}
	args := []string{`"seats": ` + string(whole)}
	if rapid.IntRange(0, 3).Draw(t, "tool") > 0 {
		record["tool_name"] = "book"
		for _, field := range []string{
			`"bags": ` + string(one("0", "7", "null")), `"price": ` + string(one("2", "-0.5", "19.9", "0.00001", "1e20", "-922337203685477.5808")),
			`"pin": "***"`, `"note": "x"`, `"any": [1, "a"]`, `"if": ` + string(one("true", "false")),
			`"a \"b\"": ` + string(one(`"x\"; //"`, `"\u202e\n*/\\"`, `"😀"`)), `"extras": ` + string(one(`[]`, `["meal"]`, `["wifi", "meal"]`)),
			`"who": ` + string(one(`{}`, `{"tier": 2.5}`, `{"age": "***"}`, `"***"`)),
		} {
			if rapid.Bool().Draw(t, "sent") {
				args = append(args, field)
			}
		}
	}
	text, masked := "{"+strings.Join(args, ", ")+"}", []any{}
	for _, path := range []string{"pin", "who", "who.age"} {
		if strings.Contains(text, strings.TrimPrefix(path, "who.")+`": "***"`) {
			masked = append(masked, path)
		}
	}
	record["parameters"], record["masked"] = text, masked
	return string(jsonvalue.Encode(record))
}

func TestReplayUnderTheSuggestionRefusesNothing(t *testing.T) {
	testenv.Seed(t, 200)
	bare, ctx, stdin := workspacetest.Load(t, shop), context.Background(), []string{"-"}
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.Custom(drawRecord), 1, 8).Draw(t, "records")
		calls := strings.Join(lines, "\n")
		result, err := Files(ctx, bare, stdin, strings.NewReader(calls))
		if err != nil || result.Summary.Permitted != len(lines) {
			t.Fatalf("%s\n%+v, %v", calls, result, err)
		}
		ws, problems := workspacetest.Try(shop + cedarOf(result))
		if len(problems) > 0 {
			t.Fatal(cedarOf(result), problems)
		}
		replayed, err := replay.Files(ctx, ws, stdin, replay.Options{Stdin: strings.NewReader(calls)})
		if err != nil || replayed.Summary.Unchanged != len(lines) {
			t.Fatalf("%s\n%s%+v, %v", calls, cedarOf(result), replayed, err)
		}
	})
}

func TestAFewTextsThatRepeatAreChoices(t *testing.T) {
	for _, c := range []struct {
		calls int
		note  func(i int) string
		want  string
	}{
		{20, func(i int) string { return []string{"no longer needed", "a mistake"}[i%2] }, `["a mistake", "no longer needed"].contains(context.note)`},
		{19, func(int) string { return "too few" }, ""},
		{29, func(i int) string { return fmt.Sprint("kind ", i%3) }, ""},
		{200, func(i int) string { return fmt.Sprint("kind ", i%13) }, ""},
		{50, func(int) string { return "W2378156" }, ""},
		{50, func(int) string { return "ada@example.com" }, ""},
	} {
		var lines []string
		for i := range c.calls {
			lines = append(lines, booking(fmt.Sprintf(`{"seats": 1, "note": %q}`, c.note(i))))
		}
		if got := cedarOf(suggestFrom(t, "", lines...)); !strings.Contains(got, c.want) || c.want == "" && strings.Contains(got, "note") {
			t.Errorf("%d calls such as %q gave\n%s", c.calls, c.note(0), got)
		}
	}
}
