package policytest

import (
	"maps"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestAWrittenTestReadsBackTheSame(t *testing.T) {
	testenv.Seed(t, 500)
	ws := shop(t)
	awkward := rapid.SampledFrom([]string{"", "null", "No", "TRUE", "007", "1e3", "<<", "a: b", "a #b", "~", "- x", "a\n- b", "\x1b[2J", " a", strings.Repeat("k", 1100)})
	text := rapid.OneOf(awkward, rapid.String())
	rapid.Check(t, func(rt *rapid.T) {
		a, b := text.Draw(rt, "a"), text.Draw(rt, "b")
		args := jsonvalue.Object{a: []any{b, nil, true, jsonvalue.Number("12345678901234567890.10")}}
		step := &Step{
			Setting: Setting{Caller: decide.Caller{Agent: a, User: b, Roles: []string{a}}, Tags: map[string]string{a: b}},
			Tool:    "note", Args: jsonvalue.Encode(args), Want: Want{Expect: Allow}, Comment: b,
		}
		written := Write(&Test{Name: "n" + a, Steps: []*Step{step, step}[:rapid.IntRange(1, 2).Draw(rt, "steps")]})
		test := parse(t, ws, header+written).Tests[0]
		got := test.Steps[len(test.Steps)-1]
		if test.Name != "n"+a || !jsonvalue.Equal(objectIn(got.Args), args) || !maps.Equal(got.Tags, step.Tags) ||
			got.Caller.Agent != a || got.Caller.User != b || got.Caller.Tenant != "" || got.Caller.Roles[0] != a {
			rt.Fatalf("read %+v from\n%s", got, written)
		}
		if strings.ContainsFunc(written, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			rt.Fatalf("a control character in %q", written)
		}
	})
}
