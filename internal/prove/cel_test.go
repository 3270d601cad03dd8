package prove

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const anyValues = `
-- dogwood.yaml --
vars: {limit: 3, rate: 0.5, names: [x, xy], tiers: {x: 1, "2": 2.5}, none: []}
-- contracts/t.yaml --
name: t
version: 1
description: A tool.
permission: read
input_schema:
  required: [n, d, s]
  properties:
    n: {type: integer}
    d: {type: number}
    s: {type: string}
    note: {type: [string, "null"]}
    list: {type: array, items: {type: string}}
    any: {}
remember: [{fact: keyed, key: args.s, value: result}, {fact: whole, value: result}]
`

func init() {
	grammar["Test"] = rule{5, []string{
		"has(args.note)", "has(facts.whole.a)", "args.s in facts.keyed", "args.n in facts.keyed", "dyn(args.any)",
		"($Test && $Test)", "($Test || $Test)", "!($Test)", "($Test ? $Test : $Test)",
		"$Value == $Value", "$Value != $Value", "$Number < $Number", "$Number >= $Number", "$Value <= $Value", "$Number == $Number",
		"$Value in $Items", "$Value in $Value", "$Value in []", "$Value in [1, 2.5, \"x\"]", "has($Value.a)", "type($Value) == string",
		"$Text.startsWith($Text)", "$Text.endsWith($Text)", "$Value.contains($Text)", `$Text.matches("^x")`, "$Value.?a.hasValue()",
		"$Items.all(i, i == $Value)", "$Items.exists(i, i > $Number)", "$Items.exists_one(i, i != $Text)", "cel.bind(v, $Value, v == $Value)",
	}}
	grammar["Number"] = rule{8, []string{
		"dyn(2)", "dyn(0.1)", "dyn(-3)", "args.n", "args.d", "vars.rate", "dyn(0)", "facts.whole",
		"($Number + $Number)", "($Number - $Number)", "($Number * 3)", "($Number * 0.1)", "($Number / 2)", "($Number / -2.5)", "($Number % 2)", "(7 / args.n)",
		"dyn(-$Number)", "dyn(size($Value))", "dyn(int($Number))", "dyn(double($Number))", "math.abs($Number)", "vars.tiers[$Value]", "$Items.sum()",
	}}
	grammar["Text"] = rule{3, []string{`dyn("x")`, "args.s", "args.note", "($Text + $Text)", "dyn(string($Value))", "dyn($Text.lowerAscii())"}}
	grammar["Items"] = rule{3, []string{
		"args.list", "vars.names", "vars.none", "dyn([$Value, $Value])", "($Items + $Items)", "dyn($Items.filter(i, i != $Text))", "dyn($Items.map(i, [i]))", "$Value",
	}}
	grammar["Value"] = rule{6, []string{
		"args.any", "facts.whole", "args.s", "args.n", "dyn(null)", "facts.keyed[args.s]",
		"$Number", "$Text", "$Items", "dyn($Test)", "$Value.a", "$Value[$Value]", "$Items[0]", "$Items[args.n]", "dyn($Value.?a.orValue($Value))",
		"dyn($Value[?$Value].a.orValue($Value))", `dyn({"a": $Value, "b": 1})`, "dyn($Value.?a)", "dyn(now)", "($Test ? $Value : $Value)", "args[$Text]",
	}}
}

// pinValue says that what a question read of a free value is as in some JSON.
func (e *encoder) pinValue(d *dynamic, json any, doubles bool) string {
	switch json := json.(type) {
	case []any:
		terms := []string{d.is[listKind]}
		if d.parts.size != "" {
			terms = append(terms, e.same(d.parts.size, integer(int64(len(json)))))
		}
		for i, item := range json {
			if read := d.parts.items[i]; read != nil {
				terms = append(terms, e.pinValue(read, item, false))
			}
		}
		return e.and(terms...)
	case jsonvalue.Object:
		terms := []string{d.is[mapKind]}
		for _, read := range d.parts.fields {
			term := read.value.is[absent]
			for _, name := range jsonvalue.Keys(json) {
				if matches := e.same(read.key, e.quote(name)); matches != no {
					term = e.ite(boolSort, matches, e.pinValue(read.value, json[name], name == "d"), term)
				}
			}
			terms = append(terms, term)
		}
		return e.and(terms...)
	case jsonvalue.Number:
		if double, _ := jsonvalue.Float(json); doubles {
			return e.isExactly(d, knownDouble(double))
		}
	}
	return e.isExactly(d, e.known(json))
}

func (e *encoder) isExactly(d, scalar *dynamic) string {
	return e.or(e.both(null, d, scalar), e.and(e.both(boolKind, d, scalar), e.same(d.truth, scalar.truth)),
		e.and(e.both(intKind, d, scalar), e.same(d.whole, scalar.whole)), e.and(e.both(doubleKind, d, scalar), e.same(d.real, scalar.real)),
		e.and(e.both(stringKind, d, scalar), e.same(d.text, scalar.text)))
}

func drawJSON(t *rapid.T) any {
	parsed, _ := jsonvalue.Parse([]byte(pick(t, `"x"`, `2`, `2.5`, `true`, `false`, `{"a": 2}`, `{"a": null, "x": "x"}`, `{"a": {"a": "x"}}`, `["x", 2]`, `[]`, `[1, 2, 3, 4, 2.5]`)))
	return parsed
}

// What the engine computes must be a model, or a proof could miss a call. And mostly it
// must be the only one, or the test would pass with everything left free.
func TestTheEncodingOfCELGivesWhatTheEngineDoes(t *testing.T) {
	testenv.Seed(t, 400)
	s, ws, ctx := testSolver(t), workspacetest.Load(t, anyValues), t.Context()
	seen, compiler := map[string]int{}, &expr.Compiler{}
	rapid.Check(t, func(t *rapid.T) {
		text := expand(t, "$Test", pick(t, 1, 2, 2, 3))
		r := &source.Reader{}
		condition := compiler.Read(r, &source.Node{Kind: source.String, Text: text, Pos: (&source.File{Text: text}).At(0)}, expr.Condition)
		if len(r.Problems) > 0 {
			return
		}
		args := jsonvalue.Object{
			"n": pick[jsonvalue.Number](t, "0", "2", "1", "-7", "9223372036854775807"), "d": pick[jsonvalue.Number](t, "0.3", "2", "-0.00001", "1e18"),
			"s": pick(t, "x", "xy", "", "2"), "note": pick[any](t, nil, "x"), "list": pick(t, []any{}, []any{"xy", "x"}, []any{"a", "b", "c", "d", "x"}), "any": drawJSON(t),
		}
		delete(args, pick(t, "note", "list", "any", "", "", ""))
		facts := jsonvalue.Object{"keyed": jsonvalue.Object{pick(t, "x", "2"): drawJSON(t)}, "whole": drawJSON(t)}
		known := session.State{Session: &session.Session{}, Workspace: ws}
		if err := known.Give(session.Given{Facts: facts}, plainTime); err != nil {
			t.Fatal(err)
		}
		scope := &expr.Scope{}
		scope.Args, scope.Shape, scope.Vars, scope.Facts = args, ws.Tools[0].Input.Shape, ws.Settings.Vars, known.Facts(&decide.Call{})
		holds, failure := condition.Holds(scope)

		c, before := newEncoder(nil).anyCall(ws, move{ws.Tools[0], "a"})
		isTrue, isFalse := c.scope.condition(condition)
		agrees := c.and(c.same(isTrue, truth(holds)), c.same(isFalse, truth(!holds && failure == nil)))
		if c.arguments != nil {
			c.assert(c.pinValue(c.arguments, args, false))
		}
		for name, entries := range before.facts {
			c.assert(c.pinValue(entries, map[string]any{"keyed": facts[name], "whole": jsonvalue.Object{"": facts[name]}}[name], false))
		}
		if possible, err := s.possible(ctx, c.encoder, agrees); !possible {
			t.Fatalf("%s\nwith %s and %s is %t, %v, and that is no model: %v", text, jsonvalue.Encode(args), jsonvalue.Encode(facts), holds, failure, err)
		}
		if loose, err := s.satisfiable(ctx, asserting(c.text.String(), []string{not(agrees)}), time.Second); loose || err != nil {
			seen["loose"]++
		} else {
			seen[fmt.Sprint(holds, failure != nil)]++
		}
	})
	if !t.Failed() && (min(seen["true false"], seen["false false"], seen["false true"]) < 30 || seen["loose"] > seen["false false"]) {
		t.Errorf("too few expressions were settled, or too few of one outcome: %v", seen)
	}
}

func TestNeverAndAlwaysCoverAllOfDecide(t *testing.T) {
	testenv.Program(t, "z3")
	const schema = "{required: [amount, user_id], properties: {amount: {type: number, minimum: 0}, n: {type: integer, default: 1}, " +
		"user_id: {type: string}, to: {type: array, items: {type: string}}, path: {type: string, default: a}, q: {type: string, default: a}}}"
	const upTo100, over100 = `context.amount.lessThanOrEqual(decimal("100.0"))`, `context.amount.greaterThan(decimal("100.0"))`
	for _, c := range []struct{ keys, kind, calls, status, says string }{
		{"rules: [{id: small, check: args.amount <= 10}]", Always, upTo100, Refuted, "denied by small"},
		{"rules: [{check: args.amount <= 100}]", Always, upTo100, Proved, ""},
		{"rules: [{check: args.amount <= vars.cap}]", Never, over100, Proved, ""},
		{"rules: [{check: args.amount * 2 + 1 <= 201}]", Never, over100, Proved, ""},
		{"rules: [{check: 'args.amount <= 100 || \"boss\" in user.roles'}]", Never, over100, Refuted, `roles ["boss"]`},
		{"rules: [{check: 'args.amount <= 100 || agent == \"bot\"'}]", Never, over100, Refuted, "bot calls"},
		{"rules: [{check: 'int(args.amount) <= 100'}]", Never, over100, Refuted, ""},
		{"rules: [{check: 'args.amount <= facts.price[args.user_id] * 0.5'}]", Never, over100, Refuted, "given the facts"},
		{"rules: [{check: 'args.amount <= facts.price[args.user_id] && facts.price[args.user_id] < 100'}]", Never, over100, Proved, ""},
		{"rules: [{check: 'args.path.lowerAscii() != \"\" || true'}]", Always, upTo100, Proved, ""},
		{"rules: [{check: 'args.path.lowerAscii() != \"zq9\"'}]", Always, upTo100, Unknown, "lowerAscii()"},
		{"rules: [{check: 'args.path.startsWith(\"/docs/\")'}]", Never, `context.path like "/etc/*"`, Proved, ""},
		{"rules: [{check: '!has(args.to) || !(\"evil\" in args.to)'}]", Never, `context has to && context.to.contains("evil")`, Proved, ""},
		{"rules: [{check: '!has(args.to) || size(args.to) <= 1'}]", Never, `context has to && context.to.containsAll(["a", "b"])`, Proved, ""},
		{"rules: [{check: '!has(args.to) || size(args.to) <= 5'}]", Always, upTo100, Refuted, ""},
		{"owner: args.user_id", Never, "context.user_id != principal.user.id", Proved, ""},
		{"owner: {value: args.user_id, except_roles: [admin]}", Never, "context.user_id != principal.user.id", Refuted, "admin"},
		{"owner: args.user_id", Always, upTo100, Refuted, "OWNER_MISMATCH"},
		{"derive: {big: {type: boolean, value: args.amount > 100}}", Never, "!context.big && " + over100, Proved, ""},
		{"derive: {share: {type: integer, value: 100 / args.n}}", Always, upTo100, Refuted, "division by zero"},
		{"totals: {paid: {type: number, add: args.amount}}", Never, `context.totals.paid.lessThan(decimal("5.0")) && ` + over100, Proved, ""},
		{"totals: {paid: {type: number, add: args.amount}}", Always, upTo100, Proved, ""},
		{"totals: {paid: {add: args.n}}", Always, upTo100, Refuted, "not negative"},
		{"confirm: args.to[0] == \"a\"", Always, upTo100, Refuted, "confirm errored"},
		{"paths: [path]", Never, `context has part.name && context.part.name == ".env"`, Refuted, `"path":".env"`},
		{"paths: [path]", Always, upTo100, Proved, ""},
		{"labels: [seen]", Never, `principal.labels.contains("seen")`, Refuted, "under the labels"},
		{"sql: {argument: q}", Never, `context.tables.contains("pay")`, Refuted, "FROM pay"},
		{"sql: {argument: q}", Always, upTo100, Refuted, "denied by sql"},
	} {
		ws := workspacetest.Load(t, "-- dogwood.yaml --\nvars: {cap: 100}\n-- policies/p.cedar --\n"+everything+"-- contracts/pay.yaml --\n"+
			"name: pay\nversion: 1\ndescription: Pays.\npermission: read\nremember: [{fact: price, key: args.user_id, value: result}]\ninput_schema: "+schema+"\n"+c.keys)
		t.Run(c.keys, func(t *testing.T) { settle(t, ws, c.kind+": "+strconv.Quote(when(c.calls)), c.status, c.says) })
	}
}
