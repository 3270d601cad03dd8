package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// hookProject is a copy of the hook's test workspace, with a home folder of its own.
type hookProject struct {
	*testing.T
	dir, home string
}

func newHookProject(t *testing.T) hookProject {
	p := hookProject{t, filepath.Join(t.TempDir(), "it's a project"), t.TempDir()}
	if err := os.CopyFS(p.dir, os.DirFS(filepath.Join(testenv.Root(t), "internal/hook/testdata/workspace"))); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p hookProject) env() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "DOGWOOD_IDENTITY=" + os.Getenv("DOGWOOD_IDENTITY")}
}

func (p hookProject) write(name, text string) {
	name = workspace.Resolve(p.dir, name)
	if os.MkdirAll(filepath.Dir(name), 0o750) != nil || os.WriteFile(name, []byte(text), 0o600) != nil {
		p.Fatalf("cannot write %s", name)
	}
}

func (p hookProject) runWith(input string, exit int, says string, args ...string) string {
	p.Helper()
	cmd := exec.Command("dogwood", args...)
	cmd.Dir, cmd.Env, cmd.Stdin = p.dir, p.env(), strings.NewReader(input)
	said, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit || !strings.Contains(string(said), says) {
		p.Errorf("dogwood %s ended with %v, want %d and %q:\n%s", args, cmd.ProcessState, exit, says, said)
	}
	return string(said)
}

func (p hookProject) run(exit int, says string, args ...string) string {
	p.Helper()
	return p.runWith("", exit, says, args...)
}

// codex sends one of Codex's events, and returns the answer.
func (p hookProject) codex(event string, id int, tool, input string) string {
	p.Helper()
	const text = `{"session_id":"s","hook_event_name":"%s","tool_use_id":"%d","tool_name":"%s","tool_input":%s,"tool_response":"{\"price\":90}"}`
	return p.runWith(fmt.Sprintf(text, event, id, tool, input), 0, "", "hook", "codex")
}

func TestParallelHooksAndAGatewayShareOneCapAndOneLog(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.write("contracts/mocks.yaml", "match: {tools: [Bash]}\nmocks: [{result: done}]\n")
	p.codex("PreToolUse", -1, "mcp__shop__get_order", `{"id":"A"}`)
	p.codex("PostToolUse", -1, "mcp__shop__get_order", `{"id":"A"}`)
	g := startGateway(t, p.dir, "--mock")
	ran := inParallel(14, func(i int) string {
		g.Invoke("Bash", `{"command":"ls"}`).Want(t, 200, "OK")
		if p.codex("PreToolUse", i, "mcp__shop__refund", `{"id":"A","amount":10}`) != "" {
			return "denied"
		}
		return "ran" + p.codex("PostToolUse", i, "mcp__shop__refund", `{"id":"A","amount":10}`)
	})
	if ran["ran"] != 10 || ran["denied"] != 4 {
		t.Errorf("under a cap of ten calls: %v", ran)
	}
	p.run(0, "ok 29 rows", "audit", "verify")
	g.Stop()
	p.run(0, "29 unchanged", "replay", "--since", "1h")
}

func TestApprovalsNeedNoGateway(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	ask := func() string { return p.codex("PreToolUse", 1, "Bash", `{"command":"rm ASKED"}`) }
	id := regexp.MustCompile(`approve ([\w-]{36})`)
	first := id.FindStringSubmatch(ask())[1]
	p.run(0, `{"command":"rm ASKED"}`, "approvals", "list")
	p.run(0, "approved "+first, "approvals", "approve", first)
	if answer := ask(); answer != "" {
		t.Errorf("an approved call got %s", answer)
	}
	p.run(2, "no such approval", "approvals", "approve", first)
	p.run(0, "rejected", "approvals", "reject", id.FindStringSubmatch(ask())[1], "--reason", "Once is enough.")
	if answer := ask(); !strings.Contains(answer, "Once is enough.") {
		t.Errorf("a rejected call got %s", answer)
	}
}
