package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestWorkflowPassesActionlint(t *testing.T) {
	actionlint := testenv.Program(t, "actionlint")
	repository = "acme/dogwood"
	t.Cleanup(func() { repository = "" })
	for folder, name := range map[string]string{".": "dogwood.yml", "teams/客服 #1: 'a'": "dogwood-teams-客服-1-a-.yml"} {
		top := t.TempDir()
		if err := os.Mkdir(filepath.Join(top, ".git"), 0o700); err != nil {
			t.Fatal(err)
		}
		if _, err := Write(filepath.Join(top, folder), "v1.2.3"); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(top, ".github", "workflows", name)
		if out, err := exec.Command(actionlint, path).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		text, _ := os.ReadFile(path)
		if !strings.Contains(string(text), `working-directory: "`+folder+`"`) || !strings.Contains(string(text), "/acme/dogwood/releases/download/v1.2.3/dogwood_cli-1.2.3-") {
			t.Errorf("got\n%s", text)
		}
	}
}
