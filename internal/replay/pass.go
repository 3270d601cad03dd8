package replay

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unique"

	"golang.org/x/sync/errgroup"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// pass replays one file, a session at a time on every core.
type pass struct {
	*job
	name string // "" for the audit log
	text *text

	mu      sync.Mutex
	patches map[int]patch // by line
	broken  source.Diagnostics
	bad     int // lines, of which broken has the first few
}

// maxBadLines is how many are shown of one file: past that, it is not a trace at all.
const maxBadLines = 50

func (p *pass) run(ctx context.Context, lineLimit int) (*Result, error) {
	sessions, err := index(ctx, p.name, p.text, lineLimit, p.TraceID)
	if err != nil {
		return nil, err
	}
	workers := make([]worker, min(goruntime.GOMAXPROCS(0), len(sessions)))
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for i := range workers {
		workers[i].pass = p
		group.Go(func() error {
			for next := int(taken.Add(1)); next <= len(sessions); next = int(taken.Add(1)) {
				if err := workers[i].session(ctx, sessions[next-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if p.bad > maxBadLines {
		p.broken[maxBadLines-1].Message += fmt.Sprintf("; %d more lines of the file are not records either", p.bad-maxBadLines)
	}
	result := &Result{Options: p.Options}
	for i := range workers {
		result.add(&workers[i].result)
	}
	result.sort()
	return result, p.broken.Err()
}

func (p *pass) fail(problem source.Diagnostic) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bad++
	at, _ := slices.BinarySearchFunc(p.broken, problem.Line, func(d source.Diagnostic, line int) int { return d.Line - line })
	p.broken = slices.Insert(p.broken, at, problem)
	p.broken = p.broken[:min(len(p.broken), maxBadLines)]
}

func parse(name string, number int, text []byte) (*trace.Record, *source.Diagnostic) {
	record := &trace.Record{}
	if syntax, ok := errors.AsType[*jsonvalue.SyntaxError](record.Unmarshal(text)); ok {
		return nil, new(badLine(name, number, text, syntax.Offset, syntax))
	}
	recorded.Upgrade(record)
	return record, nil
}

type worker struct {
	*pass
	result Result
	buffer []byte
	start  int64 // the buffer's offset in the file
}

// read returns the first entry's line, and buffers those that directly follow it.
func (w *worker) read(entries []entry) ([]byte, error) {
	const readAhead = 256 << 10
	first := entries[0]
	if first.offset < w.start || first.offset+int64(first.length) > w.start+int64(len(w.buffer)) {
		length := 0
		for _, e := range entries {
			if e.offset != first.offset+int64(length) || length > readAhead {
				break
			}
			length += int(e.length)
		}
		w.start, w.buffer = first.offset, slices.Grow(w.buffer[:0], length)[:length]
		if _, err := w.text.ReadAt(w.buffer, w.start); err != nil {
			return nil, err
		}
	}
	return w.buffer[first.offset-w.start:][:first.length], nil
}

func (w *worker) session(ctx context.Context, entries []entry) error {
	sides := []*replayer{newReplayer(w.ws, w.AsRecorded)}
	if w.base != nil {
		sides = append(sides, newReplayer(w.base, false))
	}
	reported, diverged := w.result.Summary.Calls, false
	for i, e := range entries {
		text, err := w.read(entries[i:])
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		record, problem := parse(w.name, e.line, text)
		if problem != nil {
			w.fail(*problem)
			continue
		}
		if record.IsModel() {
			for _, side := range sides {
				side.modelStep(record)
			}
			continue
		}
		after, decision := sides[0].step(record, e.place)
		before := outcomeIn(record)
		if w.base != nil {
			before, _ = sides[1].step(record, e.place)
		}
		kind := classify(before, after)
		if e.wanted && !record.Timestamp.Time().Before(w.Since) {
			w.report(record, decision, Change{Line: e.line, Change: kind, Before: before, After: after, AfterDivergence: diverged})
		}
		diverged = diverged || kind == NewlyDenied || kind == NewlyAllowed
	}
	if w.result.Summary.Calls > reported {
		w.result.Summary.Sessions++
	}
	return nil
}

func (w *worker) report(record *trace.Record, d *decide.Decision, change Change) {
	w.result.Summary.count(change.Change)
	if record.WorkspaceDigest != "" && record.WorkspaceDigest != w.ws.Digest() {
		w.result.Summary.OtherWorkspace++
	}
	if w.Observe != nil {
		w.Observe(record, d)
	}
	if w.Update && change.Change != Inconclusive {
		if patch := patchFor(record, d, &change, w.ws.Digest()); patch != "" {
			w.keep(change.Line, patch)
		}
	}
	if change.Change == Unchanged && w.TraceID == "" {
		return
	}
	kept := change
	kept.File, kept.TraceID, kept.CallID, kept.Timestamp = w.name, record.TraceID, record.CallID, record.Timestamp
	kept.AgentID, kept.ToolName = record.AgentID, record.ToolName
	// A record's texts are parts of its line, which they would keep in memory.
	for _, text := range []*string{&kept.TraceID, &kept.CallID, &kept.AgentID, &kept.ToolName,
		&kept.Before.Code, &kept.Before.Message, &kept.Before.Version, &kept.After.Code} {
		*text = strings.Clone(*text)
	}
	// One cause may change a million calls, which must not each hold its words.
	kept.After.Message = unique.Make(kept.After.Message).Value()
	kept.Arguments = excerpt(decide.ShownArguments(d))
	if w.name == "" {
		kept.Line = 0
	}
	if w.TraceID != "" {
		w.result.Steps = append(w.result.Steps, &kept)
	}
	if kept.Change != Unchanged {
		w.result.Changes = append(w.result.Changes, &kept)
	}
}

func excerpt(arguments []byte) string {
	const length = 160
	if len(arguments) <= length {
		return string(arguments)
	}
	return strings.ToValidUTF8(string(arguments[:length]), "") + "…"
}

func (p *pass) keep(line int, fields patch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.patches == nil {
		p.patches = map[int]patch{}
	}
	p.patches[line] = unique.Make(fields).Value()
}
