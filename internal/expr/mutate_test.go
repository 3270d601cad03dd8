package expr_test

import (
	"slices"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestRuleMutations(t *testing.T) {
	ws := workspacetest.Load(t, `
-- contracts/t.yaml --
{name: t, version: 1, description: T., permission: read, input_schema: {type: object},
 rules: [{check: 'agent == "猫 && <" && has(args.n) && args.n <= 5'}]}
`)
	var got []string
	for _, m := range ws.Tools[0].Rules[0].Check.Mutations(expr.Condition) {
		got = append(got, m.Expr.Source)
	}
	want := []string{
		`!(agent == "猫 && <" && has(args.n) && args.n <= 5)`,
		`agent != "猫 && <" && has(args.n) && args.n <= 5`,
		`agent == "猫 && <" || has(args.n) && args.n <= 5`,
		`agent == "猫 && <" && has(args.n) && args.n < 5`,
		`agent == "猫 && <" && has(args.n) || args.n <= 5`,
		`has(args.n) && args.n <= 5`,
		`agent == "猫 && <" && args.n <= 5`,
		`agent == "猫 && <" && has(args.n)`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
