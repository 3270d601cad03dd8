package analysis

import (
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func parseText(text string) (*policy.Set, source.Diagnostics) {
	return policy.Parse([]*source.File{{Name: "a.cedar", Text: text}})
}

func TestMutations(t *testing.T) {
	set, _ := parseText(`@confirm("yes") @id("a") forbid (principal == Agent::"support", action == Action::"invokeTool", resource)` +
		` unless { (5 < context.a || context has b.c) && context.d && context.e.lessThan(context.f) };`)
	var got []string
	for _, m := range Mutations(set.Policies[0]) {
		if _, problems := parseText(m.Text); len(problems) > 0 {
			t.Errorf("%s: %v", m.Change, problems)
		}
		got = append(got, strings.NewReplacer("context.", "", `, action == Action::"invokeTool", resource`, "").Replace(m.Text))
	}
	const (
		scope = `forbid (principal == Agent::"support") `
		head  = `@confirm("yes") @id("a") ` + scope
		body  = `unless { (5 < a || context has b.c) && d && e.lessThan(f) };`
	)
	want := []string{"", `@id("a") ` + scope + body, `@id("a") permit (principal == Agent::"support") ` + body,
		`@confirm("yes") @id("a") forbid (principal) ` + body, head + ";"}
	for _, edit := range [][2]string{
		{"d && e", "d || e"}, {") && d", ") || d"}, {"a || c", "a && c"},
		{" && e.lessThan(f)", ""}, {" && d", ""}, {"(5 < a || context has b.c) && ", ""}, {"5 < a || ", ""}, {" || context has b.c", ""},
		{"5 < a", "5 <= a"}, {"5 < a", "6 < a"}, {"lessThan", "lessThanOrEqual"},
		{"5 < a", "!(5 < a)"}, {"context has b.c", "!(context has b.c)"}, {"d &&", "!(d) &&"}, {"e.lessThan(f)", "!(e.lessThan(f))"},
	} {
		want = append(want, head+strings.Replace(body, edit[0], edit[1], 1))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
