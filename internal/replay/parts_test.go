package replay_test

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestATotalOfPartsRestsOnTheArgumentsThatGiveThem(t *testing.T) {
	const then = `-- contracts/c.yaml --
{name: look, version: 1, description: d, permission: read, input_schema: {properties: {file: {type: string}, to: {type: string, default: b}}},
  paths: [file], totals: {files: {add: size(parts), scope: user}}}
---
{name: pay, version: 1, description: d, permission: read, input_schema: {properties: {file: {type: string}}}}
-- policies/p.cedar --
permit (principal, action, resource);
forbid (principal, action, resource == Tool::"look") when { context.totals.files > 1 };
`
	path, _ := lookThenPay(t, then, &live{})
	today := workspacetest.Load(t, strings.Replace(then, "paths: [file]", "paths: [file, to]", 1))
	result, err := replay.Files(t.Context(), today, []string{path}, replay.Options{})
	if err != nil || len(result.Changes) != 1 || result.Changes[0].Change != replay.NewlyDenied {
		t.Errorf("got %+v, %v", result, err)
	}
}
