package replay

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"golang.org/x/sync/errgroup"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// pass replays some files together, on every core.
type pass struct {
	*job
	inputs    []*input
	lineLimit int
	history   history
	// decideSince applies when only one trace or session is reported. Other sessions' calls from this
	// time on are decided again.
	decideSince time.Time
	evidence    *audit.Evidence // nil for trace files

	ignoresFacts map[string]bool // by tool

	mu sync.Mutex // guards the inputs' patches and problems
}

// input is a file in a pass.
type input struct {
	*textFile
	name     string // "" for the audit log
	isolated bool   // the file shares no totals with other files

	patches map[int]patch // by line
	broken  source.Diagnostics
	bad     int // the number of bad lines; broken has the first few
}

// maxBadLines is how many bad lines of one file are reported. A file with more is probably not a trace at all.
const maxBadLines = 50

func (p *pass) run(ctx context.Context) (*Result, error) {
	p.ignoresFacts = p.toolsIgnoringFacts()
	var batches [][]entry
	for i, in := range p.inputs {
		more, err := p.index(ctx, i)
		if problems, ok := errors.AsType[source.Diagnostics](err); ok {
			in.broken = problems
		} else if err != nil {
			return nil, err
		}
		batches = append(batches, more...)
	}
	entries := slices.Concat(batches...)
	p.markIsolatedFiles(entries)
	lanes := p.lanes(entries)

	workers := make([]worker, min(runtime.GOMAXPROCS(0), len(lanes)))
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for i := range workers {
		workers[i].pass = p
		group.Go(func() error {
			for next := int(taken.Add(1)); next <= len(lanes); next = int(taken.Add(1)) {
				if err := workers[i].replayLane(ctx, lanes[next-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	result := &Result{Options: p.Options}
	for i := range workers {
		result.add(&workers[i].result)
	}
	result.sort()
	result.Summary.UsersAffected = CountUsers(result.Changes)
	var broken source.Diagnostics
	for _, in := range p.inputs {
		if in.bad > maxBadLines {
			in.broken[maxBadLines-1].Message += fmt.Sprintf("; %d more lines of the file are not records either", in.bad-maxBadLines)
		}
		broken = append(broken, in.broken...)
	}
	return result, broken.Err()
}

func (p *pass) fail(in *input, problem source.Diagnostic) {
	p.mu.Lock()
	defer p.mu.Unlock()
	in.bad++
	at, _ := slices.BinarySearchFunc(in.broken, problem.Line, func(d source.Diagnostic, line int) int { return d.Line - line })
	in.broken = slices.Insert(in.broken, at, problem)
	in.broken = in.broken[:min(len(in.broken), maxBadLines)]
}

func (p *pass) keep(in *input, line int, fields patch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if in.patches == nil {
		in.patches = map[int]patch{}
	}
	in.patches[line] = unique.Make(fields).Value()
}

func parse(name string, number int, text []byte) (*trace.Record, *source.Diagnostic) {
	record := &trace.Record{}
	if syntax, ok := errors.AsType[*jsonvalue.SyntaxError](record.Unmarshal(text)); ok {
		return nil, new(badLine(name, number, text, syntax.Offset, syntax))
	}
	recorded.Upgrade(record)
	return record, nil
}
