package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// hookProcess times whole hook processes under builtin:coding-agent, with state, the log and evidence on.
func hookProcess(ctx context.Context, b *bench) error {
	dir := filepath.Join(b.dir, "hook")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	if _, err := b.run(ctx, inDir(dir, b.dogwood, "init", "--pack", "coding-agent"), 0); err != nil {
		return err
	}
	event := func(name, tool, input string) func() (*process, error) {
		c := inDir(dir, b.dogwood, "-C", dir, "hook", "claude-code", "--project", dir)
		c.input = fmt.Sprintf(`{"session_id": "s", "cwd": %q, "hook_event_name": %q, "tool_use_id": %[3]q, "tool_name": %[3]q, "tool_input": %s,
			"tool_response": {"stdout": "ok"}}`, dir, name, tool, input)
		return func() (*process, error) {
			p, err := b.run(ctx, c, 0)
			if err != nil {
				return nil, err
			}
			if answer, _ := os.ReadFile(p.stdout); len(answer) > 0 {
				return nil, fmt.Errorf("%w: the hook answered %s", errMismatch, answer)
			}
			return p, nil
		}
	}
	const command = `{"command": "git status --short && go test ./... 2>&1 | tail -20"}`
	version := func() (*process, error) { return b.run(ctx, inDir(dir, b.dogwood, "--version"), 0) }
	runs, err := interleave(b.rounds(101), version,
		event("PreToolUse", "Bash", command), event("PostToolUse", "Bash", command), event("PreToolUse", "Read", `{"file_path": "README.md"}`))
	if err != nil {
		return err
	}
	bare := each(runs[0], (*process).milliseconds)
	for i, work := range []string{"before a shell command", "after a shell command", "before a read"} {
		hook := each(runs[i+1], (*process).milliseconds)
		b.add(row{
			work: "a `hook` process " + work, ours: hook.in(" ms"), beside: "`--version`: " + bare.in(" ms"),
			result: hook.minus(bare), unit: " ms more", target: under(10),
		})
	}
	return nil
}
