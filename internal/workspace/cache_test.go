package workspace_test

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestReloadingGivesWhatAFreshLoadDoes(t *testing.T) {
	const files = `
-- dogwood.yaml --
approvals: {ttl: 1m}
-- contracts/a.yaml --
{name: a, version: 1, description: A., permission: read, input_schema: {properties: {n: {type: integer}}, required: [n]}}
-- contracts/b.yaml --
{name: b, version: 1, description: B., permission: read, input_schema: {$ref: ../shared.yaml}}
-- contracts/match.yaml --
{match: {tools: [a]}, groups: [g]}
-- shared.yaml --
{properties: {n: {type: integer, minimum: 0}}, required: [n]}
-- policies/p.cedar --
permit (principal, action, resource) when { context.n > 0 || resource in ToolGroup::"g" };
`
	first, _ := workspace.Reload(nil, workspacetest.Files(files), "", nil)
	for _, edit := range [][2]string{{"", ""}, {"integer}", "string}"}, {"integer,", "string,"}, {"[g]", "[h]"}, {"[a]", "[b]"}, {"1m", "2m"}, {"n > 0", "m > 0"}} {
		edited := workspacetest.Files(strings.Replace(files, edit[0], edit[1], 1))
		got, problems := workspace.Reload(first, edited, "", nil)
		want, wanted := workspace.LoadFS(edited, "", nil)
		if problems.Error() != wanted.Error() || got.Digest() != want.Digest() || got.Tools[0].Approvals != want.Tools[0].Approvals {
			t.Errorf("after %q: got %v, want %v", edit, problems, wanted)
		}
		if edit[0] == "" && got.Tools[0].Contract != first.Tools[0].Contract {
			t.Error("an unchanged contract was compiled again")
		}
	}
}
