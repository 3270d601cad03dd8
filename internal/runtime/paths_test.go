package runtime_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func TestAForbidOnAPartCoversEveryPath(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {source: {type: string}, files: {type: array, items: {properties: {path: {type: string}}}}}}",
		"paths: [source, files.path]\n"+when(`context has part.name && context.part.name == ".env"`)))
	h.expect(decide.OK, "")
	h.expect(decide.OK, `{"source":"a","files":[{"path":".env/../b"}]}`)
	for _, arguments := range []string{`{"source":"x/.env"}`, `{"source":"a","files":[{"path":"b"},{"path":"x//.env/"}]}`} {
		if a := h.expect(decide.PolicyDenied, arguments); !strings.Contains(a.Message, "the path x/.env") {
			t.Errorf("%s: the model is told %q", arguments, a.Message)
		}
	}
}

func TestOnASharedDiskLinksAreFollowedAndOwnFilesKept(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for _, folder := range []string{"pub/in", "secret", "pub/rules/policies"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"out": "../secret", "dangling": "../secret/new", "inside": "in", "loop": "loop", "back": "rules/policies"} {
		if err := os.Symlink(target, filepath.Join(dir, "pub", link)); err != nil {
			t.Skip("needs symbolic links:", err)
		}
	}
	h := newHarness(t, oneTool("write", "{properties: {path: {type: string}, to: {type: string}}, required: [path]}",
		unlimited+"confirm: false\npaths: [path, to]\n"+when(`!(context.path like "`+dir+`/pub/*" || context.path like "pub/*")`)))
	disk := path.Disk{Bases: []string{dir}, Own: []string{filepath.Join(dir, "pub/rules/policies")}}
	h.Engine = runtime.New(h.Workspace(), runtime.Options{
		Store: h, Backend: h, Audit: h, Disk: func(*workspace.Workspace, *workspace.Tool) decide.Disk { return new(disk) },
	})
	for name, want := range map[string]decide.Code{
		"a": decide.OK, "inside/a": decide.OK, "loop": decide.OK, "rules": decide.OK, "out/a": decide.PolicyDenied, "dangling": decide.PolicyDenied,
		"rules/policies/a.cedar": decide.RuleViolation, "back/a.cedar": decide.RuleViolation, "RULES/Policies/a": decide.RuleViolation,
	} {
		for _, written := range []string{dir + "/pub/" + name, "pub/" + name} {
			h.expect(want, fmt.Sprintf(`{"path":%q}`, written))
			record := h.lastRecord()
			again, options := recorded.Call(record)
			state := session.State{Session: &session.Session{}, Workspace: h.Workspace()}
			if d := decide.Decide(h.Workspace(), again, time.Now(), state, options); d.Code != want {
				t.Errorf("%s replays as %s, with %v", written, d.Code, record.RealPaths)
			}
		}
	}
	h.expect(decide.RuleViolation, `{"path":"pub/rules","to":"pub/elsewhere"}`)
}
