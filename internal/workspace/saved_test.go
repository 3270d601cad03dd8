package workspace_test

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestSlipsThatWouldDropARuleAreNamed(t *testing.T) {
	a := "-- contracts/a.yaml --\n"
	for archive, want := range map[string]string{
		a + tool("a", "1", "sensitive_fields: [id，path]"):               "write id_card",
		a + tool("a", "1", "sensitive_fields: [“id”]"):                  "use straight quotes",
		"-- dogwood.yaml --\nvars: {cap: 10,000}":                       "write numbers without commas",
		"-- Dogwood.yaml --\nagents: []":                                "rename the file to dogwood.yaml",
		"-- dogwood.yaml.txt --\nagents: []":                            "rename the file to dogwood.yaml",
		"-- dogwood.lock --\n":                                          "restore it from version control",
		a + tool("a", "1", "new: 1") + "-- dogwood.yaml --\nversion: 2": "upgrade dogwood",
	} {
		if _, problems := workspacetest.Try(archive); len(problems) != 1 || !strings.Contains(problems[0].Fix, want) {
			t.Errorf("%s\ngot %v, want only the fix %q", archive, problems, want)
		}
	}
}

func TestEditorsLeavingsArePassedOverButALostFolderIsNot(t *testing.T) {
	files := fstest.MapFS{
		"policies/P.CEDAR":   {Data: []byte("forbid (principal, action, resource);")},
		"policies/.#p.cedar": {Data: []byte("me@host.1"), Mode: fs.ModeSymlink},
	}
	for _, name := range []string{"._p.cedar", "p.cedar~", "#p.cedar#", "p.cedar.orig", ".DS_Store", "Thumbs.db"} {
		files["policies/"+name] = &fstest.MapFile{Data: []byte{0, 5, 22}}
	}
	if ws, problems := workspace.LoadFS(files, ".", nil); len(problems) > 0 || len(ws.Policies.Policies) != 1 {
		t.Errorf("%d policies, %v", len(ws.Policies.Policies), problems)
	}
	files["policies/team"] = &fstest.MapFile{Data: []byte("../gone"), Mode: fs.ModeSymlink}
	if ws, problems := workspace.LoadFS(files, ".", nil); ws.Servable() || !strings.Contains(problems.Error(), "the link leads nowhere") {
		t.Errorf("got %v", problems)
	}
}
