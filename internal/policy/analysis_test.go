package policy_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestAnInspectionAgreesWithTheDecision(t *testing.T) {
	testenv.Seed(t, 300)
	rapid.Check(t, func(t *rapid.T) {
		env := policy.DrawEnvironment(t)
		text := policy.DrawSet(t, env)
		programs, _ := policy.Load(text, env)
		for i, tool := range env.Tools {
			request := policy.DrawRequest(t, tool)
			if env.Agents != nil && (!slices.Contains(env.Agents, request.Agent) || env.Serves != nil && !env.Serves(request.Agent, tool)) {
				continue
			}
			var matched, errored []*policy.Policy
			for _, seen := range analysis.Inspect(programs[i], request) {
				if seen.Matched {
					matched = append(matched, seen.Policy)
				} else if seen.Errored {
					errored = append(errored, seen.Policy)
				}
			}
			want := policy.Combine(matched)
			if errored != nil {
				want = policy.Result{Policies: errored}
			}
			if got := programs[i].Decide(request); got.Effect != want.Effect || policy.IDs(got.Policies) != policy.IDs(want.Policies) {
				t.Fatalf("%s%+v\ndecided %s, but the inspection gives %s", text, request, policy.Summary(got), policy.Summary(want))
			}
		}
	})
}

func TestAMutantDecidesAsTheEditedSetWould(t *testing.T) {
	testenv.Seed(t, 250)
	rapid.Check(t, func(t *rapid.T) {
		env := policy.DrawEnvironment(t)
		text := policy.DrawSet(t, env) + rapid.SampledFrom([]string{policy.PermitAll, `@id("some") permit (principal, action, resource) when { context.k > 0 };`}).Draw(t, "permit")
		programs, _ := policy.Load(text, env)
		m := rapid.SampledFrom(analysis.Mutations(rapid.SampledFrom(programs[0].Written()).Draw(t, "policy"))).Draw(t, "mutation")
		mutated, valid := policy.Replace(programs, m.Policy, m.Text)
		edited, problems := policy.Load(strings.Replace(text, m.Policy.Text(), m.Text, 1), env)
		if valid != (len(problems) == 0) || !valid && problems[0].Rule == "policy-syntax" {
			t.Fatalf("%s%s gives\n%s\nvalid is %t, but a load says %v", text, m.Change, m.Text, valid, problems)
		}
		for i := range mutated {
			request := policy.DrawRequest(t, env.Tools[i])
			got, want := mutated[i].Decide(request), edited[i].Decide(request)
			if got.Effect == policy.Allow && want.Effect == policy.Allow && !slices.Contains(programs[i].Policies(request.Agent), m.Policy) {
				continue // It may have gained a redundant permit.
			}
			if policy.Summary(got) != policy.Summary(want) {
				t.Fatalf("%s%s\n%+v\ngot %s, want %s", text, m.Change, request, policy.Summary(got), policy.Summary(want))
			}
		}
	})
}

func TestCountingCallsTogetherGivesTheSumOfCountingEach(t *testing.T) {
	testenv.Seed(t, 150)
	rapid.Check(t, func(t *rapid.T) {
		env := policy.DrawEnvironment(t)
		text := policy.DrawSet(t, env)
		programs, _ := policy.Load(text, env)
		together, alone := analysis.NewTally(), []*analysis.Tally{}
		for range 3 {
			for i, tool := range env.Tools {
				request, one := policy.DrawRequest(t, tool), analysis.NewTally()
				together.Add(programs[i], request)
				one.Add(programs[i], request)
				alone = append(alone, one)
			}
		}
		for _, p := range programs[0].Written() {
			for i, got := range together.Of(p) {
				want := analysis.ConditionCount{Condition: got.Condition}
				for _, one := range alone {
					want.True, want.False = want.True+one.Of(p)[i].True, want.False+one.Of(p)[i].False
				}
				if got != want {
					t.Fatalf("%s\ngot %+v, want %+v", p.Text(), got, want)
				}
			}
		}
	})
}
