package policy

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestAnInspectionAgreesWithTheDecision(t *testing.T) {
	testenv.Seed(t, 300)
	rapid.Check(t, func(t *rapid.T) {
		env := drawEnvironment(t)
		text := drawSet(t, env)
		programs, _ := load(text, env)
		for i, tool := range env.Tools {
			request := drawRequest(t, tool)
			if !programs[i].serves(request.Agent) {
				continue
			}
			var matched, errored []*Policy
			for _, seen := range programs[i].Inspect(request) {
				if seen.Matched {
					matched = append(matched, seen.Policy)
				} else if seen.Errored {
					errored = append(errored, seen.Policy)
				}
			}
			want := combine(matched)
			if errored != nil {
				want = Result{Policies: errored}
			}
			if got := programs[i].Decide(request); got.Effect != want.Effect || ids(got.Policies) != ids(want.Policies) {
				t.Fatalf("%s%+v\ndecided %s, but the inspection gives %s", text, request, summary(got), summary(want))
			}
		}
	})
}

func TestAMutantDecidesAsTheEditedSetWould(t *testing.T) {
	testenv.Seed(t, 250)
	rapid.Check(t, func(t *rapid.T) {
		env := drawEnvironment(t)
		text := drawSet(t, env) + pick(t, permitAll, `@id("some") permit (principal, action, resource) when { context.k > 0 };`)
		programs, _ := load(text, env)
		m := pick(t, pick(t, programs[0].compiler.policies...).Mutations()...)
		mutated, valid := m.Apply(programs)
		edited, problems := load(strings.Replace(text, m.Policy.Text(), m.Text, 1), env)
		if valid != (len(problems) == 0) || !valid && problems[0].Rule == ruleSyntax {
			t.Fatalf("%s%s gives\n%s\nvalid is %t, but a load says %v", text, m.Change, m.Text, valid, problems)
		}
		for i := range mutated {
			request := drawRequest(t, env.Tools[i])
			got, want := mutated[i].Decide(request), edited[i].Decide(request)
			if got.Effect == Allow && want.Effect == Allow && !slices.Contains(programs[i].Policies(request.Agent), m.Policy) {
				continue // It may have gained a redundant permit.
			}
			if summary(got) != summary(want) {
				t.Fatalf("%s%s\n%+v\ngot %s, want %s", text, m.Change, request, summary(got), summary(want))
			}
		}
	})
}
