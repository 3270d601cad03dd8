package workspace_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// The digest is part of the format: if it moved, every published tool would be withheld.
func TestFrozenLockStillVouchesForItsContract(t *testing.T) {
	ws, problems := workspace.Load("testdata/frozen/lock-v1", nil)
	if len(problems) > 0 || len(ws.Edited()) > 0 || len(ws.Lock.Published) != 1 || len(ws.Lock.Accepted) != 1 {
		t.Fatalf("got %v, %v, %+v", problems, ws.Edited(), ws.Lock)
	}
}

func TestLockKeepsAnyText(t *testing.T) {
	const text = "a: \"b\" # c\\\n\t- 财务 😀 \x00\x7f\u0085\u2028\ufeff }"
	dir := t.TempDir()
	lock := &workspace.Lock{
		Published: map[string]string{text + "@1.0.0": "sha256:1", "null": "sha256:2"},
		Accepted:  []workspace.Acceptance{{ID: "0001e3", Change: text, Reason: text}},
	}
	if err := lock.Save(dir); err != nil {
		t.Fatal(err)
	}
	if read, problems := workspace.LoadLock(os.DirFS(dir)); len(problems) > 0 || !reflect.DeepEqual(read, lock) {
		t.Errorf("got %+v, %v", read, problems)
	}
}

func TestUnreadableLockStopsTheLoad(t *testing.T) {
	for text, want := range map[string]string{
		"version: 2\nfuture: true": "upgrade dogwood",
		"version: 1\npublished:\n<<<<<<< HEAD\n  \"a@1.0.0\": \"x\"\n=======\n  \"b@1.0.0\": \"y\"\n>>>>>>> other": "keep the lines of both sides",
	} {
		if _, problems := workspacetest.Try("-- dogwood.lock --\n" + text); len(problems) != 1 || !strings.Contains(problems[0].Fix, want) {
			t.Errorf("got %v, want the fix %q", problems, want)
		}
	}
}
