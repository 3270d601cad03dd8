package analysis

import (
	"testing"

	"github.com/dogwood-cli/dogwood/internal/policy"
)

func TestATotalThatTheToolLacksIsFalseAndNoError(t *testing.T) {
	record := func(attributes map[string]policy.Attribute) *policy.Type {
		return &policy.Type{Kind: policy.Record, Attributes: attributes}
	}
	tool := func(name string, totals map[string]policy.Attribute) *policy.Tool {
		return &policy.Tool{Name: name, Context: record(map[string]policy.Attribute{"totals": {Type: record(totals)}})}
	}
	for _, condition := range []string{
		`context has totals.paid && context.totals.paid > 5`,
		`context.totals has paid && context.totals.paid > 5`,
		`if context has totals.paid then context.totals.paid > 5 else false`,
	} {
		set, _ := parseText(`forbid (principal, action, resource) when { ` + condition + ` };`)
		programs, problems := set.Compile(policy.Environment{Tools: []*policy.Tool{
			tool("look", nil), tool("pay", map[string]policy.Attribute{"paid": {Type: &policy.Type{Kind: policy.Long}}}),
		}})
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		request, tally := &policy.Request{Agent: "a"}, NewTally()
		if seen := Inspect(programs[0], request)[0]; seen.Matched || seen.Errored {
			t.Errorf("%s: got %+v, want it not matched", condition, seen)
		}
		tally.Add(programs[0], request)
		if count := tally.Of(set.Policies[0])[0]; count.True != 0 || count.False != 1 {
			t.Errorf("%s: got %+v, want it false once", condition, count)
		}
	}
}
