package policytest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestWhatIsTooLongToMutateIsRefused(t *testing.T) {
	for conditions, want := range map[int]int{500: 0, 501: 2} {
		chain := func(variable string) string {
			return strings.Repeat(variable+".n > 1 || ", conditions-1) + variable + ".n < 0"
		}
		ws := workspacetest.Load(t, `
-- contracts/a.yaml --
{name: a, version: 1, description: d, permission: read, input_schema: {properties: {n: {type: integer}}, required: [n]},
 rules: [{check: "`+chain("args")+`"}]}
-- policies/a.cedar --
permit (principal, action, resource) when { `+chain("context")+" };")
		if got := fmt.Sprint(CheckMutable(ws)); strings.Count(got, "past the limit of 500") != want {
			t.Errorf("%d conditions: got %s", conditions, got)
		}
	}
}
