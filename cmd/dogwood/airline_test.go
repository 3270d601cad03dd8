package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// runIn runs dogwood in a folder, checks its exit code and returns its output.
func runIn(tb testing.TB, dir string, wantCode int, args ...string) string {
	tb.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command("dogwood", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		tb.Fatalf("dogwood %s: %v, want exit %d\n%.2000s%.2000s", strings.Join(args, " "), err, wantCode, &stdout, &stderr)
	}
	return stdout.String()
}

func replayJSON(tb testing.TB, dir string, wantCode int, args ...string) (result replay.Result) {
	tb.Helper()
	if err := json.Unmarshal([]byte(runIn(tb, dir, wantCode, append([]string{"replay", "--format", "json"}, args...)...)), &result); err != nil {
		tb.Fatal(err)
	}
	return result
}

// The conversations are tau-bench's recordings of GPT-4o as an airline's agent.
func TestTheAirlineCaseGivesExactlyItsRefusals(t *testing.T) {
	t.Parallel()
	data, dir := testenv.Shared(t, "data/traces/tau-bench/airline"), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testenv.Shared(t, "airline"))); err != nil {
		t.Fatal(err)
	}
	runIn(t, dir, 0, "import", "tools", filepath.Join(data, "tools.json"))
	runIn(t, dir, 0, "import", "traces", filepath.Join(data, "gpt-4o-airline.json"),
		"--agent", "airline", "--time", "2024-05-15T15:00:00Z", "--out", "traces/airline.jsonl")

	result, got := replayJSON(t, dir, 1), "line\ttool_name\tcode\tpolicies\n"
	for _, change := range result.Changes {
		got += fmt.Sprintf("%d\t%s\t%s\t%s\n", change.Line, change.ToolName, change.After.Code, strings.Join(change.After.Policies, ","))
	}
	want, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	if s := result.Summary; err != nil || got != string(want) || s.Calls != 1164 || s.Unchanged != 1105 || s.NewlyDenied != 59 {
		t.Errorf("got %+v, %v\n%s", s, err, got)
	}

	runIn(t, dir, 0, "replay", "--update")
	if s := replayJSON(t, dir, 0).Summary; s.Unchanged != 1164 {
		t.Errorf("after an update: %+v", s)
	}
}
