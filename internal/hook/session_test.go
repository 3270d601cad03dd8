package hook

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

const refund = "mcp__shop__refund"

func TestACallThatTheUserApprovesCountsOnce(t *testing.T) {
	p := newProject(t)
	p.lookUp()
	p.want(p.before("1", refund, `{"id":"A","amount":60}`), `"ask"`)
	p.want(p.after("1", refund, `{"id":"A","amount":60}`, `"done"`))
	p.want(p.before("2", refund, `{"id":"A","amount":41}`), `"deny"`)
	p.want(p.before("3", refund, `{"id":"A","amount":40}`))
	r := p.records()[1]
	if r.Code != "OK" || !*r.NeedsConfirmation || r.ApprovedBy == "" || string(r.Totals) != `{"refunded":60}` || r.ResultSummary == "" || r.Evidence == "" {
		t.Errorf("the record is %+v", r)
	}
}

func TestACallWhoseEndIsNeverHeardOfMayHaveActed(t *testing.T) {
	p := newProject(t)
	p.lookUp()
	p.want(p.before("1", refund, `{"id":"A","amount":60}`), `"ask"`)
	p.want(p.before("2", refund, `{"id":"A","amount":41}`), `"deny"`)
	p.want(p.before("3", "Bash", `{"command":"curl ASKED"}`), `"ask"`)
	p.want(p.before("4", "Bash", `{"command":"push"}`), `"deny"`)
	p.want(p.before("5", "Read", `{"file_path":"../a"}`))
	unknown := 0
	for _, r := range p.records() {
		if r.ExecutionStatus == trace.Unknown && r.Ending == trace.MayHaveActed && r.ApprovedBy == "" {
			unknown++
		}
	}
	if unknown != 3 {
		t.Errorf("%d calls have no outcome, want 3", unknown)
	}
}

func TestOnlyAFailureThatDidNotActGivesItsTotalBack(t *testing.T) {
	for failure, next := range map[string][]string{"Declined by the bank": nil, "Broke": {`"deny"`}} {
		p := newProject(t)
		p.lookUp()
		p.want(p.before("1", refund, `{"id":"A","amount":90}`), `"ask"`)
		p.want(p.send("claude-code", eventOf("PostToolUseFailure", "1", refund, `{"id":"A","amount":90}`, `"error":"`+failure+`"`)))
		p.want(p.before("2", refund, `{"id":"A","amount":20}`), next...)
	}
}

func TestALongCommandIsNoTimeOutAndKeepsItsFolder(t *testing.T) {
	p := newProject(t)
	p.want(p.send("claude-code", eventOf("PreToolUse", "1", "Bash", `{"command":"cd /b; make"}`, `"cwd":"/a"`)))
	time.Sleep(60 * time.Millisecond) // The contract's time-out is 50 ms.
	p.want(p.send("claude-code", eventOf("PostToolUse", "1", "Bash", `{"command":"cd /b; make"}`, `"cwd":"/b"`, `"tool_response":"ok"`)))
	if r := p.records(); len(r) != 1 || r[0].ExecutionStatus != trace.Success || r[0].ExecutionDurationMS < 60 || r[0].ContextTags["cwd"] != "/a" {
		t.Errorf("the records are %+v", r[0])
	}
}

func TestEqualCallsWithNoIDsAreEachCompleted(t *testing.T) {
	p := newProject(t)
	for range 3 {
		p.want(p.before("", "Bash", `{"command":"ls"}`))
	}
	for range 2 {
		p.want(p.after("", "Bash", `{"command":"ls"}`, `"a"`))
	}
	p.wantLog(map[string]int{"Bash OK succeeded": 2, "Bash OUTCOME_UNKNOWN may_have_acted": 1})
}

func TestAPatchRunsOnlyIfAllOfItMay(t *testing.T) {
	p := newProject(t)
	send := func(name string, files ...string) string {
		return p.send("codex", eventOf(name, "1", "apply_patch", patchOf(files...), `"tool_response":"Success"`))
	}
	numbered := func(count int) (files []string) {
		for i := range count {
			files = append(files, fmt.Sprint("file", i))
		}
		return files
	}
	p.want(send("PreToolUse", "a", ".env"), `"deny"`)
	p.wantLog(map[string]int{"Write POLICY_DENIED refused": 1})
	p.want(send("PreToolUse", numbered(60)...))
	p.want(send("PostToolUse", numbered(60)...))
	// Each file adds 2 to a cap of 200. The files before the one that passes it are given back.
	p.want(send("PreToolUse", numbered(41)...), `"deny"`)
	p.want(send("PreToolUse", numbered(40)...))
	p.wantLog(map[string]int{"Write POLICY_DENIED refused": 2, "Write OK succeeded": 60, "Write UNAVAILABLE not_reached": 40, "Write OUTCOME_UNKNOWN may_have_acted": 40})
}

func TestApprovalsLetAPatchRunOnceAndInOneFolder(t *testing.T) {
	p := newProject(t)
	send := func(name, dir string) string {
		return p.send("codex", eventOf(name, "1", "apply_patch", patchOf("ASKED1", "ASKED2"), `"tool_response":"Success"`, `"cwd":"`+dir+`"`))
	}
	ids := regexp.MustCompile(`approve ([\w-]{36})`).FindAllStringSubmatch(send("PreToolUse", "/a"), -1)
	store, err := state.Open(p.ws.Settings.State, p.dir)
	if err != nil || len(ids) != 2 {
		t.Fatal(ids, err)
	}
	defer store.Close()
	for _, id := range ids {
		p.want(send("PreToolUse", "/a"), id[1])
		if _, err := runtime.New(p.ws, runtime.Options{Store: store}).AnswerApproval(t.Context(), runtime.Approver{Local: true}, id[1], true, ""); err != nil {
			t.Fatal(err)
		}
	}
	p.want(send("PreToolUse", "/b"), `"deny"`)
	p.want(send("PreToolUse", "/a"))
	p.want(send("PostToolUse", "/a"))
	p.want(send("PreToolUse", "/a"), `"deny"`)
}

func TestACallThatRanUnaskedStillCounts(t *testing.T) {
	p := newProject(t)
	p.want(p.after("1", "Bash", `{"command":"curl a"}`, `{"stdout":"`+accessKey+`"}`), `"stdout":"***"`)
	p.want(p.before("2", "Bash", `{"command":"push"}`), `"deny"`)
	p.want(p.after("3", "Read", `{"file_path":".env"}`, `{"type":"text","file":{"content":"`+accessKey+`"}}`), "the rules do not allow it")
	if r := p.records()[2]; r.ObservedCode != "POLICY_DENIED" || r.ExecutionStatus != trace.Success {
		t.Errorf("the record is %+v", r)
	}
	// Cursor reports a failure for each call that a hook denied.
	p.want(p.send("cursor", eventOf("postToolUseFailure", "4", "Shell", `{"command":"DENIED"}`, `"failure_type":"permission_denied"`)))
	if records := p.records(); len(records) != 3 {
		t.Errorf("there are %d records, want 3", len(records))
	}
}

func TestObservingSaysNothingAndRecordsTheVerdict(t *testing.T) {
	p := newProject(t)
	p.ws.Settings.Observe = true
	want := map[string]int{"POLICY_DENIED SUCCESS": 1, "POLICY_DENIED UNKNOWN": 1, "CONFIRMATION_REQUIRED SUCCESS": 1, "UNKNOWN_TOOL SUCCESS": 1, " SUCCESS": 1}
	for _, call := range [][2]string{{"Bash", "DENIED"}, {"Bash", "ASKED"}, {"Bash", "env"}, {"Other", "ls"}} {
		p.want(p.before("1", call[0], `{"command":"`+call[1]+`"}`))
		p.want(p.after("1", call[0], `{"command":"`+call[1]+`"}`, `{"stdout":"`+accessKey+`"}`))
	}
	p.want(p.before("2", "Bash", `{"command":"DENIED"}`))
	for _, r := range p.records() {
		verdict := r.ObservedCode + " " + r.ExecutionStatus
		if want[verdict]--; want[verdict] < 0 || r.Denied() || strings.Contains(r.ResultSummary, accessKey) {
			t.Errorf("the record is %+v", r)
		}
	}
}

func TestNoMaskedArgumentIsStoredAndGitSeesNothing(t *testing.T) {
	p := newProject(t)
	p.lookUp()
	const input = `{"id":"A","amount":60,"card":"its-own-secret"}`
	p.want(p.before("1", refund, input), `"ask"`)
	p.want(p.after("1", refund, input, `"paid to its-own-secret"`), `"paid to ***"`)
	stored := os.DirFS(filepath.Join(p.dir, ".dogwood"))
	err := fs.WalkDir(stored, ".", func(name string, _ fs.DirEntry, err error) error {
		if data, _ := fs.ReadFile(stored, name); bytes.Contains(data, []byte("its-own-secret")) {
			t.Errorf("%s holds the card", name)
		}
		return err
	})
	if ignored, _ := fs.ReadFile(stored, ".gitignore"); err != nil || string(ignored) != "*\n" {
		t.Errorf(".gitignore holds %q: %v", ignored, err)
	}
}

func TestACallThatCannotBeLoggedIsAnError(t *testing.T) {
	p := newProject(t)
	p.want(p.before("1", "Bash", `{"command":"ls"}`))
	journals := filepath.Join(p.dir, ".dogwood", "audit", "journal")
	if os.RemoveAll(journals) != nil || os.WriteFile(journals, nil, 0o600) != nil {
		t.Fatal("the log could not be broken")
	}
	for _, call := range [][2]string{{"Bash", `{"command":"ls"}`}, {"Read", `{"file_path":"a"}`}} {
		if err := Run(t.Context(), p.config("claude-code", eventOf("PreToolUse", "2", call[0], call[1]), new(bytes.Buffer))); err == nil {
			t.Errorf("%s was let through", call[0])
		}
	}
}
