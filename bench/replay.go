package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const airlineData = "data/traces/tau-bench/airline"

// airline is a workspace with tau-bench's airline calls, and the refusals that they must give.
type airline struct {
	*bench
	workspace string
	lines     [][]byte
	refusals  []string // as in expected.tsv: line, tool, code and policies
}

// replay times a replay of the airline calls, and compares it with Python only parsing the same file.
func replay(ctx context.Context, b *bench) error {
	a, err := b.importAirline(ctx)
	if err != nil {
		return err
	}
	defer b.discard(a.workspace) // It holds more than a gigabyte.
	copies := b.size(100, 2)
	if err := errors.Join(a.repeat(copies), a.repeat(10*copies)); err != nil {
		return err
	}
	calls := copies * len(a.lines)
	work, large := fmt.Sprintf("`replay` of %s airline calls", count(calls)), fmt.Sprintf("`replay` of %s", count(10*calls))
	sides := []func() (*process, error){
		func() (*process, error) { return a.replay(ctx, copies) },
		func() (*process, error) { return a.replay(ctx, 10*copies) },
	}
	python, noPython := findPython(ctx, "json")
	if noPython == nil {
		sides = append(sides, func() (*process, error) { return a.parse(ctx, python, copies) })
	}
	runs, err := interleave(b.rounds(5), sides...)
	if err != nil {
		return err
	}
	once, tenfold := each(runs[0], (*process).seconds), each(runs[1], (*process).seconds)
	const peer = "Python's `json.loads`"
	if noPython != nil {
		b.notRun(work, peer, noPython)
	} else {
		parsing := each(runs[2], (*process).seconds)
		ourTime, theirTime := each(runs[0], (*process).processorSeconds), each(runs[2], (*process).processorSeconds)
		b.add(
			row{work: work, ours: once.in(" s"), beside: peer + ": " + parsing.in(" s"), result: parsing.over(once), unit: "× as fast", target: atLeast(1.5)},
			row{work: work + ": processor time", ours: ourTime.in(" s"), beside: peer + ": " + theirTime.in(" s"), result: ourTime.over(theirTime), unit: "× the time"},
		)
	}
	b.add(
		row{work: work + ": rate", result: each(once, func(s float64) float64 { return float64(calls) / s }), unit: " calls/s", target: atLeast(30_000)},
		row{work: large, ours: tenfold.in(" s"), beside: "a tenth of them: " + once.in(" s"), result: tenfold.over(once), unit: "× the time", target: under(11)},
		memoryRow(large+": peak memory", runs[1], 1024),
	)
	return nil
}

func (b *bench) importAirline(ctx context.Context) (*airline, error) {
	data, noData := b.shared(airlineData)
	rules, noRules := b.shared("airline")
	if noData != nil || noRules != nil {
		return nil, errors.Join(noData, noRules)
	}
	a := &airline{bench: b, workspace: filepath.Join(b.dir, "airline")}
	if err := errors.Join(os.RemoveAll(a.workspace), os.CopyFS(a.workspace, os.DirFS(rules))); err != nil {
		return nil, err
	}
	if _, err := b.run(ctx, inDir(a.workspace, b.dogwood, "import", "tools", filepath.Join(data, "tools.json")), 0); err != nil {
		return nil, err
	}
	imported, err := b.run(ctx, inDir(a.workspace, b.dogwood, "import", "traces", filepath.Join(data, "gpt-4o-airline.json"),
		"--agent", "airline", "--time", "2024-05-15T15:00:00Z"), 0)
	if err != nil {
		return nil, err
	}
	calls, err := os.ReadFile(imported.stdout)
	if err != nil {
		return nil, err
	}
	expected, err := os.ReadFile(filepath.Join(rules, "expected.tsv"))
	a.lines, a.refusals = slices.Collect(bytes.Lines(calls)), strings.Split(strings.TrimSpace(string(expected)), "\n")[1:]
	return a, err
}

func (a *airline) file(copies int) string {
	return filepath.Join(a.workspace, fmt.Sprint(copies, ".jsonl"))
}

// repeat writes several copies of the calls, each with different session and trace ids.
func (a *airline) repeat(copies int) error {
	file, err := os.Create(a.file(copies))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	for n := range copies {
		for _, line := range a.lines {
			for _, key := range []string{`"trace_id":"`, `"session_id":"`} {
				line = bytes.Replace(line, []byte(key), fmt.Appendf(nil, "%s%d-", key, n), 1)
			}
			_, _ = out.Write(line) // Flush reports it.
		}
	}
	// Without Sync, the system would be writing the file out during the first round.
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

type replayReport struct {
	Changes []struct {
		Line  int    `json:"line"`
		Tool  string `json:"tool_name"`
		After struct {
			Code     string   `json:"code"`
			Policies []string `json:"policies"`
		} `json:"after"`
	} `json:"changes"`
	Summary struct {
		Calls int `json:"calls"`
	} `json:"summary"`
}

func (a *airline) replay(ctx context.Context, copies int) (*process, error) {
	p, err := a.run(ctx, inDir(a.workspace, a.dogwood, "replay", "--format", "json", a.file(copies)), 1)
	if err != nil {
		return nil, err
	}
	var report replayReport
	if err := p.decode(&report); err != nil {
		return nil, err
	}
	return p, a.verify(&report, copies)
}

func (a *airline) verify(report *replayReport, copies int) error {
	if calls, refusals := copies*len(a.lines), copies*len(a.refusals); report.Summary.Calls != calls || len(report.Changes) != refusals {
		return mismatch("replay refused %d of %d calls, not %d of %d", len(report.Changes), report.Summary.Calls, refusals, calls)
	}
	for i, change := range report.Changes {
		line := change.Line - i/len(a.refusals)*len(a.lines)
		got := fmt.Sprintf("%d\t%s\t%s\t%s", line, change.Tool, change.After.Code, strings.Join(change.After.Policies, ","))
		if want := a.refusals[i%len(a.refusals)]; got != want {
			return mismatch("replay gave %q, not %q", got, want)
		}
	}
	return nil
}

func (a *airline) parse(ctx context.Context, python string, copies int) (*process, error) {
	p, err := a.run(ctx, inDir(a.root, python, "bench/parse_lines.py", a.file(copies)), 0)
	if err != nil {
		return nil, err
	}
	var lines int
	if err := p.decode(&lines); err != nil {
		return nil, err
	}
	if lines != copies*len(a.lines) {
		return nil, mismatch("Python read %d lines, not %d", lines, copies*len(a.lines))
	}
	return p, nil
}
