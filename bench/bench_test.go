package main

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestAWrongAnswerEndsTheLoad(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		client  client
		want    error
	}{
		"the right answer":      {serveOrder, plainClient, nil},
		"another call's answer": {func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, order("A0")) }, plainClient, errMismatch},
		"a refusal":             {http.NotFound, plainClient, errMismatch},
		"the right one by MCP":  {serveMCPRequest, mcpClient(signIn, "query_order", order), nil},
		"one left unmasked":     {serveMCPRequest, dogwoodMCPClient, errMismatch},
	} {
		address, stop, err := serveInProcess(test.handler)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := (load{users: 2, calls: 6}).drive(t.Context(), address, test.client); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
		stop()
	}
}

func TestReplayMustGiveExactlyTheExpectedRefusals(t *testing.T) {
	a := &airline{lines: make([][]byte, 10), refusals: []string{"3\tbook\tPOLICY_DENIED\tcap"}}
	const right = `{"summary": {"calls": 20}, "changes": [
		{"line": 3, "tool_name": "book", "after": {"code": "POLICY_DENIED", "policies": ["cap"]}},
		{"line": 13, "tool_name": "book", "after": {"code": "POLICY_DENIED", "policies": ["cap"]}}]}`
	for text, want := range map[string]error{
		right:                                 nil,
		strings.Replace(right, "13", "14", 1): errMismatch,
		strings.Replace(right, "20", "19", 1): errMismatch,
		`{"summary": {"calls": 20}}`:          errMismatch,
	} {
		var report replayReport
		if err := json.Unmarshal([]byte(text), &report); err != nil {
			t.Fatal(err)
		}
		if err := a.verify(&report, 2); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

func TestOnlyAMetTargetPasses(t *testing.T) {
	for _, test := range []struct {
		result series
		err    error
		code   int
		ending string
	}{
		{series{1, 2, 3}, nil, allMet, "| 2× (1 to 3) | at least 2 | met |"},
		{series{1, 1.5, 9}, nil, fellShort, "| **missed** |"},
		{series{5}, missing("opa"), fellShort, "| not run: needs opa |"},
		{series{5}, mismatch("1, not 2"), couldNotRun, "|---|\n| s |  |  |  |  | FAILED |"},
	} {
		run := func(_ context.Context, b *bench) error {
			b.add(row{work: "work", result: test.result, unit: "×", target: atLeast(2)})
			return test.err
		}
		var out strings.Builder
		code := new(bench).runAll(t.Context(), []scenario{{name: "s", run: run}}, &out, io.Discard)
		if code != test.code || !strings.HasSuffix(strings.TrimSpace(out.String()), test.ending) {
			t.Errorf("got exit code %d, want %d and %q in\n%s", code, test.code, test.ending, &out)
		}
	}
}

func TestKeepRefusesAFolderWithFilesInIt(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "tests")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	code := run(t.Context(), []string{"-keep", dir, "tests"}, io.Discard, &said)
	if text, _ := os.ReadFile(mine); code != couldNotRun || string(text) != "mine" || !strings.Contains(said.String(), "is not empty") {
		t.Errorf("got exit code %d, %q and %s", code, text, &said)
	}
}

func TestTheBackendLosesCapacityOnlyWithContention(t *testing.T) {
	for contention, want := range map[float64]float64{0: backendSlots, 0.02: backendSlots / 2} {
		const crowd = backendSlots + 50
		if got := crowd * (&backend{contention: contention}).speed(crowd); math.Abs(got-want) > 1e-9 {
			t.Errorf("with contention %g, %d requests get %g slots' worth, want %g", contention, crowd, got, want)
		}
	}
}

func TestEachRoundStartsWithAnotherSide(t *testing.T) {
	turn := 0
	side := func() (int, error) { turn++; return turn, nil }
	got, err := interleave(3, side, side)
	if err != nil || !slices.Equal(got[0], []int{1, 4, 5}) || !slices.Equal(got[1], []int{2, 3, 6}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestASkippedGoBenchmarkIsAnError(t *testing.T) {
	found := goBenchmarks{}
	found.read("BenchmarkA/n=10-2   \t 100\t 12.5 ns/op\t 3 calls/s\n--- SKIP: BenchmarkB\n")
	if got, err := found.get("ns/op", "A/n=10"); err != nil || !slices.Equal(got[0], series{12.5}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := found.get("ns/op", "B"); err == nil {
		t.Errorf("got %v", got)
	}
}
