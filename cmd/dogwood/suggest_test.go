package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestSuggestedPermitsAllowEveryAirlineCall(t *testing.T) {
	data, dir := testenv.Shared(t, "data/traces/tau-bench/airline"), t.TempDir()
	dogwood := func(args ...string) []byte {
		var errors bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "dogwood", args...)
		cmd.Dir, cmd.Stderr = dir, &errors
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s%s", args, err, out, &errors)
		}
		return out
	}
	dogwood("import", "tools", filepath.Join(data, "tools.json"))
	dogwood("import", "traces", filepath.Join(data, "gpt-4o-airline.json"), "--agent", "airline", "--out", "traces/airline.jsonl")
	suggested := dogwood("suggest")
	if !bytes.Contains(suggested, []byte("1164 of 1164")) || !bytes.Contains(suggested, []byte("context.total_baggages <= ")) {
		t.Errorf("the permits are not made from all calls, or bound no number:\n%s", suggested)
	}
	if err := os.Mkdir(filepath.Join(dir, "policies"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "policies", "suggested.cedar"), suggested, 0o600); err != nil {
		t.Fatal(err)
	}
	if replayed := dogwood("replay", "--format", "json"); !bytes.Contains(replayed, []byte(`"unchanged": 1164`)) {
		t.Errorf("got %s", replayed)
	}
}
