package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/guard"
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

func TestAServersFoldersAreReadFromItsCommandInEverySpelling(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	if err := errors.Join(os.Mkdir(home+"/notes", 0o700), os.Symlink("notes", home+"/link")); err != nil {
		t.Fatal(err)
	}
	for argument, want := range map[string][]string{
		"notes":          {home + "/notes", "~/notes"},
		"~/notes":        {home + "/notes", "~/notes"},
		"--folder=notes": {home + "/notes", "~/notes"},
		"link":           {home + "/link", home + "/notes", "~/link"},
		"--verbose":      {home, "~"},
	} {
		ws := workspacetest.Load(t, `
-- dogwood.yaml --
upstreams: [{name: files, mcp: {command: [server, "`+argument+`"]}}]
-- contracts/t.yaml --
{name: t, version: 1, description: d, permission: read, input_schema: {type: object}, upstream: files}`)
		got := ws.DiskOf(ws.Versions("t")[0], home, nil).Folders()
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", argument, got, want)
		}
		folders := guard.FoldersOf(map[string]string{guard.ServedTag: strings.Join(got, "\n")})
		for _, spelling := range want {
			if part := folders.ArgumentParts(spelling+"/a", guard.Read)[0]; part.Relative != "a" {
				t.Errorf("%s: %s/a is at %q", argument, spelling, part.Relative)
			}
		}
	}
}
