package workspace_test

import (
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestAReadToolMayReadTheRulesButNotTheStateOrLog(t *testing.T) {
	ws := workspacetest.Load(t, `
-- dogwood.yaml --
upstreams: [{name: files, mcp: {command: [server]}}]
-- contracts/t.yaml --
{name: t, version: 1, description: d, permission: read, input_schema: {type: object}, upstream: files}`)
	ws.Dir = t.TempDir()
	disk := ws.DiskOf(ws.Versions("t")[0], ws.Dir, nil)
	for path, want := range map[string]bool{".dogwood/state.db-wal": true, ".dogwood/audit/journal/a": true, "policies/a.cedar": false, "notes.md": false} {
		if got := disk.Resolve(path).Private; got != want {
			t.Errorf("%s: refused is %t", path, got)
		}
	}
}
