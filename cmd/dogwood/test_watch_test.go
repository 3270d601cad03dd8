//go:build unix

package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestWatchRunsAgainOnSave(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "ws")
	if err := copyExamples(testenv.Root(t), dir); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "dogwood", "-C", dir, "test", "--watch")
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(output)
	await := func(texts ...string) {
		t.Helper()
		for _, text := range append(texts, "waiting for a change") {
			for found := false; !found; found = strings.Contains(lines.Text(), text) {
				if !lines.Scan() {
					t.Fatalf("the output ended without %q", text)
				}
			}
		}
	}
	// Editors write another file, and rename it.
	save := func(name, text string) {
		t.Helper()
		draft, path := filepath.Join(dir, ".draft"), filepath.Join(dir, name)
		for _, err := range []error{os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(draft, []byte(text), 0o644), os.Rename(draft, path)} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	await(" 0 failed")
	save("tests/new/a.yaml", "tests: [{tool: nonesuch}]")
	await("expect is missing")
	save("tests/new/a.yaml", "tests: [{tool: nonesuch, expect: allow}]")
	await(" 1 failed")
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}
