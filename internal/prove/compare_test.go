package prove

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func describe(comparison Comparison) string {
	var parts []string
	for _, change := range comparison.Tools {
		for i, d := range []Direction{change.Widens, change.Narrows} {
			if way := []string{" widens", " narrows"}[i]; d.Example != nil {
				parts = append(parts, change.Tool+way+" from "+d.Before+" to "+d.After)
			} else if d.Possible() {
				parts = append(parts, change.Tool+way+" perhaps")
			}
		}
	}
	return strings.Join(parts, ", ")
}

func TestCompareSaysWhichWayAChangeGoes(t *testing.T) {
	testenv.Program(t, "z3")
	const policies = "-- policies/p.cedar --\n"
	base := shop + "-- dogwood.yaml --\nvars: {cap: 9}\n" + policies +
		when("context.n <= 100 && context.m < principal.vars.cap") + on("@confirm forbid", "context.n > 50") + on("forbid", "context has rows && context.rows > 100")
	for _, c := range []struct {
		edits []string
		want  string
	}{
		{nil, ""},
		{[]string{"n <= 100", "n < 101"}, ""},
		{[]string{"n <= 100", "n <= 101"}, "pay widens from deny to confirm"},
		{[]string{"n <= 100", "n < 100"}, "pay narrows from confirm to deny"},
		{[]string{"n > 50", "n > 51"}, "pay widens from confirm to allow"},
		{[]string{"n > 50", "n > 51", "n <= 100", "n < 100"}, "pay widens from confirm to allow, pay narrows from confirm to deny"},
		{[]string{"n > 50", "n - 1 > 49"}, "pay narrows from allow to deny"},
		{[]string{"cap: 9", "cap: 10", "n > 50", "n > 50 && context.m < 9"}, "pay widens from deny to allow"},
		{[]string{"rows > 100", "rows > 200"}, ""},
		{[]string{"rows > 100", "rows > 200 && context.n < 0", "maximum: 100", "maximum: 500", "n > 50", "n > 50 && !(context has rows && context.rows > 100)"}, "pay widens from deny to allow"},
		{[]string{"default: 1", "default: 20"}, "pay widens perhaps, pay narrows perhaps"},
		{[]string{policies, policies + `permit (principal == Agent::"new", action, resource == Tool::"look") when { resource.version.major == 1 };`}, "look widens from deny to allow"},
	} {
		head := strings.NewReplacer(c.edits...).Replace(base)
		got, err := Compare(t.Context(), workspacetest.Load(t, base), workspacetest.Load(t, head))
		if err != nil || describe(got) != c.want {
			t.Errorf("%q: want %q, got %q, %v", c.edits, c.want, describe(got), err)
		}
	}
}

func TestCompareWithoutTheSolver(t *testing.T) {
	t.Setenv("PATH", "")
	base := load(t, "", when("context.n <= 100"))
	for policies, want := range map[string]string{
		`@id("renamed") ` + when("context.n <= 100"): "",
		when("context.n < 101"):                      "pay widens perhaps, pay narrows perhaps",
		"":                                           "pay narrows from allow to deny",
	} {
		if got, err := Compare(t.Context(), base, load(t, "", policies)); err != nil || describe(got) != want {
			t.Errorf("%s: want %q, got %q, %v", policies, want, describe(got), err)
		}
	}
}
