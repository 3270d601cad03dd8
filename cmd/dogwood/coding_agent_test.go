package main

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

type codingAgentReplay struct {
	Changes, Asked []struct {
		Line  int
		After struct {
			Decision, Code string
			Policies       []string
		}
	}
	Summary struct{ Calls, Unchanged int }
}

func replayUnderThePack(t *testing.T, dir string, exit int) (result codingAgentReplay) {
	t.Helper()
	if err := json.Unmarshal([]byte(runIn(t, dir, exit, "replay", "--format", "json")), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// The recorded commands are only ever read, never run.
func TestThePackLetsRealCommandsThrough(t *testing.T) {
	var commands []string
	var records bytes.Buffer
	for line := range bytes.Lines(testenv.ReadFile(t, testenv.Shared(t, "data/traces/shell-commands/commands.jsonl"))) {
		var recorded struct{ Session, Cwd, Command string }
		if err := json.Unmarshal(line, &recorded); err != nil {
			t.Fatal(err)
		}
		commands = append(commands, recorded.Command)
		if err := json.NewEncoder(&records).Encode(map[string]any{
			"v": 2, "agent_id": "claude-code", "session_id": recorded.Session, "context_tags": map[string]string{"cwd": recorded.Cwd},
			"tool_name": "Bash", "parameters": map[string]string{"command": recorded.Command},
		}); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	runIn(t, dir, 0, "init", "--pack", "coding-agent")
	result := replayUnderThePack(t, writeWorkspace(t, dir, "traces/real.jsonl", records.String()), 0)
	for _, asked := range result.Asked {
		t.Logf("asked by %s: %q", asked.After.Policies, commands[asked.Line-1])
	}
	// One of them pushes to main.
	if s := result.Summary; s.Unchanged != len(commands) || len(result.Asked) == 0 || 100*len(result.Asked) > 5*s.Calls {
		t.Errorf("of %d commands, %d are allowed and %d of those need a person", len(commands), s.Unchanged, len(result.Asked))
	}
}

func TestRealLogsReplayUnderThePack(t *testing.T) {
	logs, dir := testenv.Shared(t, "data/traces/coding-agents"), t.TempDir()
	runIn(t, dir, 0, "init", "--pack", "coding-agent")
	runIn(t, dir, 0, "import", "traces", logs, "--out", filepath.Join("traces", "mine.jsonl"))
	result := replayUnderThePack(t, dir, 1)
	var codes []string
	for _, change := range result.Changes {
		codes = append(codes, change.After.Code)
	}
	// Two of Codex's calls were logged without their arguments.
	if got := strings.Join(codes, " "); result.Summary.Unchanged != 5 || got != "INVALID_ARGUMENTS INVALID_ARGUMENTS" {
		t.Errorf("%d calls are unchanged, and the others end as %s", result.Summary.Unchanged, got)
	}
}

func TestManualGivesACodingAgentRules(t *testing.T) {
	n := newNewcomer(t)
	const log = `{"type":"assistant","uuid":"1","sessionId":"s","cwd":"/p","message":{"role":"assistant","content":[` +
		`{"type":"tool_use","id":"1","name":"Bash","input":{"command":"cat .env"}},` +
		`{"type":"tool_use","id":"2","name":"Bash","input":{"command":"git push origin main"}}]}}`
	n.run("mkdir -p ~/.claude/projects && echo '"+log+"' > ~/.claude/projects/s.jsonl", "")
	n.follow("docs/guides/coding-agents.md")
}
