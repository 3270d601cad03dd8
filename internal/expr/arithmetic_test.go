package expr_test

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func compile(text string, role expr.Role) (*expr.Expr, source.Diagnostics) {
	r := &source.Reader{}
	n := &source.Node{Kind: source.String, Text: text, Pos: (&source.File{Name: "c.yaml", Text: text}).At(0)}
	return new(expr.Compiler).Read(r, n, role), r.Problems
}

func object(t *testing.T, text string) jsonvalue.Object {
	t.Helper()
	parsed, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(jsonvalue.Object)
}

// outcome is an expression's value as JSON, or else its error.
func outcome(t *testing.T, text string, scope *expr.Scope) string {
	t.Helper()
	e, problems := compile(text, expr.AnyValue)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	value, err := e.Value(scope)
	if err != nil {
		return "error: " + err.Error()
	}
	return string(jsonvalue.Canonical(value))
}

func TestArithmeticWorksAcrossIntegersAndDoubles(t *testing.T) {
	scope := &expr.Scope{}
	scope.Args = object(t, `{"amount": 10, "items": [{"price": 0.1}, {"price": 0.2}], "big": 9007199254740993}`)
	scope.Vars = object(t, `{"whole": 20, "point": 20.0, "half": 20.5}`)
	for text, want := range map[string]string{
		"args.amount <= vars.point * 0.5": "true", "args.amount <= vars.whole * 0.5": "true", "args.amount <= vars.half * 0.5": "true",
		"vars.half * 2": "41", "1 + vars.half": "21.5", "vars.half - 1": "19.5", "41 / vars.half": "2", "size(args.items) * 0.5 == 1": "true",
		"vars.half % 2": "0.5", "0.3 % 0.1": "0", "[1, 2].map(n, n * 0.5)": "[0.5,1]",
		"7 / 2": "3", "vars.whole / 8": "2", "vars.point / 8": "2.5", "-7 % 2": "-1", `"a" + "b"`: `"ab"`, "[1] + [2]": "[1,2]",
		`timestamp("2026-01-02T00:00:00Z") - duration("24h")`: `"2026-01-01T00:00:00Z"`,
		"[1, 2, 3].sum() / 4": "1", "[1, 2.5].sum()": "3.5", "[].sum()": "0", "args.items.map(i, i.price).sum() <= 0.3": "true",
		"9223372036854775807 + args.amount": "error: integer overflow", "[9223372036854775807, 1].sum()": "error: integer overflow",
		"args.amount / 0": "error: division by zero", "vars.half % 0": "error: no such overload", "args.items * 2": "error: no such overload",
		"args.big * 1.0": "error: it reads a number that has too many digits", "args.items.sum()": "error: sum() adds finite numbers",
	} {
		if got := outcome(t, text, scope); got != want && (!strings.HasPrefix(want, "error") || !strings.HasPrefix(got, want)) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestWhatCanNeverWorkIsRefusedAtLoad(t *testing.T) {
	for text, want := range map[string]string{
		"args.amount * 0.5": "not true or false", `"a" * 2 > 1`: "no matching overload", "size(args.a)": "gives int, not boolean",
		"arg.a > 1": "write args", "result.ok": "use result only in", `has(args["a"])`: "has() takes a field", "yes": "write true or false",
	} {
		if _, problems := compile(text, expr.Condition); len(problems) != 1 || !strings.Contains(problems[0].Message+problems[0].Fix, want) {
			t.Errorf("%s: got %+v, want %s", text, problems, want)
		}
	}
}
