package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// codingAgent imports a month of a coding agent's logs, and replays them under the built-in pack.
func codingAgent(ctx context.Context, b *bench) error {
	const perSession = 200
	commands, err := b.shellCommands()
	if err != nil {
		return err
	}
	dir, sessions := filepath.Join(b.dir, "coding-agent"), b.size(100, 2)
	defer b.discard(dir)
	if _, err := b.run(ctx, inDir(b.dir, b.dogwood, "init", dir, "--pack", "coding-agent"), 0); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "logs"), 0o755); err != nil {
		return err
	}
	for session := range sessions {
		if err := writeAgentLog(filepath.Join(dir, "logs"), session, perSession, commands); err != nil {
			return err
		}
	}
	calls := sessions * perSession
	runs, err := interleave(b.rounds(5), func() (*process, error) {
		return b.run(ctx, inDir(dir, b.dogwood, "import", "traces", "logs", "--out", "traces/mine.jsonl"), 0)
	}, func() (*process, error) {
		p, err := b.run(ctx, inDir(dir, b.dogwood, "replay", "--format", "json"), 1)
		if err != nil {
			return nil, err
		}
		return p, verifyAgentReplay(p, calls, sessions)
	})
	if err != nil {
		return err
	}
	imports, replays := each(runs[0], (*process).seconds), each(runs[1], (*process).seconds)
	both := make(series, len(imports))
	for i := range both {
		both[i] = imports[i] + replays[i]
	}
	b.add(row{
		work: fmt.Sprintf("`import traces` and `replay` of %s calls of a coding agent", count(calls)),
		ours: "import " + imports.in(" s") + ", replay " + replays.in(" s"), result: both, unit: " s", target: under(5),
	})
	return nil
}

// verifyAgentReplay checks that replay refused exactly one read in each session, that of .env.
func verifyAgentReplay(p *process, calls, sessions int) error {
	var report replayReport
	if err := p.decode(&report); err != nil {
		return err
	}
	refused := 0
	for _, change := range report.Changes {
		if change.Tool == "Read" && change.After.Code == "POLICY_DENIED" {
			refused++
		}
	}
	if report.Summary.Calls != calls || refused != sessions {
		return mismatch("replay refused %d reads among %d calls, not %d among %d", refused, report.Summary.Calls, sessions, calls)
	}
	return nil
}

func (b *bench) shellCommands() (commands []string, err error) {
	name, err := b.shared("data/traces/shell-commands/commands.jsonl")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(name)
	for line := range bytes.Lines(data) {
		var recorded struct{ Command string }
		err = errors.Join(err, json.Unmarshal(line, &recorded))
		commands = append(commands, recorded.Command)
	}
	return commands, err
}

// writeAgentLog writes one session as Claude Code logs it. Half of its calls are real shell commands,
// and the rest read and edit files. Each result is about 2 KB.
func writeAgentLog(dir string, session, calls int, commands []string) error {
	type object = map[string]any
	file, err := os.Create(filepath.Join(dir, fmt.Sprint("session-", session, ".jsonl")))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	lines, code := json.NewEncoder(out), strings.Repeat("export const total = items.reduce((sum, item) => sum + item.price, 0);\n", 28)
	for n := range calls {
		id, path := fmt.Sprint("toolu_", session, "_", n), fmt.Sprint("/home/dev/project/src/file", n, ".ts")
		tool, input := "Bash", object{"command": commands[(session*calls+n)/2%len(commands)], "description": "Run it"}
		switch {
		case n == calls-1:
			tool, input = "Read", object{"file_path": "/home/dev/project/.env"}
		case n%4 == 1:
			tool, input = "Read", object{"file_path": path}
		case n%4 == 3:
			tool, input = "Edit", object{"file_path": path, "old_string": code[:140], "new_string": code[:280]}
		}
		for i, message := range []object{
			{"role": "assistant", "content": []object{{"type": "tool_use", "id": id, "name": tool, "input": input}}},
			{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": id, "content": code}}},
		} {
			_ = lines.Encode(object{ // Flush reports it.
				"type": message["role"], "uuid": fmt.Sprint(id, "-", i), "sessionId": fmt.Sprint("s", session),
				"cwd": "/home/dev/project", "timestamp": "2026-01-31T09:00:00Z", "message": message,
			})
		}
	}
	return errors.Join(out.Flush(), file.Close())
}
