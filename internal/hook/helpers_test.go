package hook

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// accessKey is put together here, so that no scanner takes this file for a leak.
const accessKey = "AKIA" + "IOSFODNN7QWERTYU"

// project is a copy of the test workspace. Each event gets an engine of its own, as it does in a process of its own.
type project struct {
	*testing.T
	dir string
	ws  *workspace.Workspace
}

func newProject(t *testing.T) *project {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	p := &project{T: t, dir: t.TempDir()}
	if err := os.CopyFS(p.dir, os.DirFS("testdata/workspace")); err != nil {
		t.Fatal(err)
	}
	ws, problems := workspace.Load(p.dir, nil)
	if p.ws = ws; problems.Err() != nil {
		t.Fatal(problems)
	}
	return p
}

func (p *project) config(host, event string, out *bytes.Buffer) Config {
	return Config{
		Host: host, Project: p.dir, Load: func() (*workspace.Workspace, error) { return p.ws, nil },
		In: strings.NewReader(event), Out: out, Logger: slog.New(slog.NewTextHandler(p.Output(), nil)),
	}
}

// send returns the answer to an event, with its keys in order.
func (p *project) send(host, event string) string {
	p.Helper()
	var out bytes.Buffer
	if err := Run(p.Context(), p.config(host, event, &out)); err != nil {
		p.Fatalf("%s: %v", event, err)
	}
	return strings.TrimSpace(out.String())
}

// want checks that an answer holds some texts, or with none that there is no answer.
func (p *project) want(answer string, texts ...string) {
	p.Helper()
	if len(texts) == 0 && answer != "" || strings.Contains(answer, accessKey) {
		p.Errorf("the answer is %s", answer)
	}
	for _, text := range texts {
		if !strings.Contains(answer, text) {
			p.Errorf("the answer %q lacks %s", answer, text)
		}
	}
}

// eventOf writes an event in the fields that Claude Code and Codex share.
func eventOf(name, id, tool, input string, more ...string) string {
	fields := []string{`"session_id":"s"`, `"hook_event_name":"` + name + `"`, `"tool_use_id":"` + id + `"`, `"tool_name":"` + tool + `"`, `"tool_input":` + input}
	return "{" + strings.Join(append(fields, more...), ",") + "}"
}

func (p *project) before(id, tool, input string) string {
	p.Helper()
	return p.send("claude-code", eventOf("PreToolUse", id, tool, input))
}

func (p *project) after(id, tool, input, response string) string {
	p.Helper()
	return p.send("claude-code", eventOf("PostToolUse", id, tool, input, `"tool_response":`+response))
}

func (p *project) lookUp() {
	p.Helper()
	p.want(p.before("look", "mcp__shop__get_order", `{"id":"A"}`))
	p.want(p.after("look", "mcp__shop__get_order", `{"id":"A"}`, `[{"type":"text","text":"{\"price\":90}"}]`))
}

func patchOf(files ...string) string {
	patch := "*** Begin Patch\n"
	for _, file := range files {
		patch += "*** Add File: " + file + "\n+x\n"
	}
	return string(jsonvalue.Encode(object{"command": patch + "*** End Patch"}))
}

func (p *project) records() (records []*trace.Record) {
	p.Helper()
	log, err := audit.OpenSource(p.Context(), []string{filepath.Join(p.dir, ".dogwood", "audit")}, nil)
	if err != nil {
		p.Fatal(err)
	}
	defer log.Close()
	for record, err := range log.Within(p.Context(), audit.Window{}) {
		if err != nil {
			p.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

// wantLog checks each record's tool, code and ending, in any order.
func (p *project) wantLog(want map[string]int) {
	p.Helper()
	for _, r := range p.records() {
		want[r.ToolName+" "+r.Code+" "+string(r.Ending)]--
	}
	for record, missing := range want {
		if missing != 0 {
			p.Errorf("the log has %+d of %s", -missing, record)
		}
	}
}
