package workspace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func runGit(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "git"), append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// repositoryWith makes an empty commit, tagged empty, and then commits files and links.
func repositoryWith(t *testing.T, archive string, links map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	runGit(t, dir, "init", "-q", "-b", "main")
	runGit(t, dir, "commit", "-q", "--allow-empty", "-m", "empty")
	runGit(t, dir, "tag", "empty")
	if err := os.CopyFS(dir, workspacetest.Files(archive)); err != nil {
		t.Fatal(err)
	}
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
	}
	runGit(t, dir, "add", ".")
	runGit(t, dir, "commit", "-q", "-m", "files")
	return dir
}

const revisionFiles = `
-- .gitattributes --
*.yaml export-ignore
-- 服务 a/contracts/own.yaml --
{name: own, version: 1, description: d, permission: read, input_schema: {$ref: ../schemas/s.json}}
-- 服务 a/schemas/s.json --
{"type": "object"}
-- 服务 a/staging.yaml --
vars: {env: then}
-- common/linked.yaml --
{name: linked, version: 1, description: d, permission: read, input_schema: {type: object}}
`

func TestRevisionIsTheFolderAsCommitted(t *testing.T) {
	top := repositoryWith(t, revisionFiles, map[string]string{"服务 a/contracts/common": "../../common"})
	dir := filepath.Join(top, "服务 a")
	config := filepath.Join(dir, "staging.yaml")
	if err := os.WriteFile(config, []byte("vars: {env: now}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(filepath.Join(dir, "contracts")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_DIR", filepath.Join(top, ".git")) // as in a hook
	ws, problems, err := workspace.LoadRevision(t.Context(), dir, "main", []string{config})
	if err != nil || len(problems) > 0 {
		t.Fatal(err, problems)
	}
	if !slices.Equal(ws.Names(), []string{"linked", "own"}) || ws.Settings.Vars["env"] != "then" {
		t.Errorf("got tools %v and vars %v", ws.Names(), ws.Settings.Vars)
	}
	ws, problems, err = workspace.LoadRevision(t.Context(), dir, "empty", []string{config})
	if err != nil || len(problems) > 0 || !ws.Empty() {
		t.Errorf("a folder that was not there gave %v, %v", problems, err)
	}
}

func TestRevisionRefusesLinksThatItCannotFollow(t *testing.T) {
	for _, target := range []string{"../../../elsewhere", t.TempDir()} {
		top := repositoryWith(t, revisionFiles, map[string]string{"服务 a/contracts/more": target})
		_, problems, err := workspace.LoadRevision(t.Context(), filepath.Join(top, "服务 a"), "main", nil)
		if err != nil || !strings.Contains(problems.Error(), "out of the repository") {
			t.Errorf("a link to %s gave %v, %v", target, problems, err)
		}
	}
}

func TestRevisionErrorsNameTheCause(t *testing.T) {
	top, shallow := repositoryWith(t, revisionFiles, nil), t.TempDir()
	runGit(t, top, "clone", "-q", "--depth=1", "file://"+filepath.ToSlash(top), shallow)
	fails := func(dir, ref, want string) {
		t.Helper()
		if _, _, err := workspace.LoadRevision(t.Context(), dir, ref, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", ref, err, want)
		}
	}
	fails(top, "--all", "is not a git ref")
	fails(top, "mian", "no commit mian")
	fails(top, "empty..main", "no commit")
	fails(shallow, "HEAD~1", "fetch-depth: 0")
	outside := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(outside))
	fails(outside, "main", "not in a git repository")
	t.Setenv("PATH", outside)
	fails(top, "main", "git is not on the PATH")
}
