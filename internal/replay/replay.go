// Package replay puts recorded calls through the engine again, with their
// recorded results in place of the tools, and says which would now end otherwise.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Options choose what is replayed, and how.
type Options struct {
	AsRecorded        bool // use each call's recorded version, not the one served today
	AllowInconclusive bool
	Update            bool // write today's outcomes back to the files

	// TraceID and Since choose the calls to report. The earlier calls of their
	// sessions are replayed too, to rebuild the state.
	TraceID string
	Since   time.Time

	Stdin io.Reader // for the file "-"; nil is the process's
	// Observe is given every reported call and its decision, from several goroutines.
	Observe func(*trace.Record, *decide.Decision)
}

// job is one replay.
type job struct {
	Options
	ws   *workspace.Workspace
	base *workspace.Workspace // if set, its outcomes stand in for the recorded ones
}

// Files replays trace files and folders of them; without paths, traces/. The error
// is ErrNoInput if they hold no call, and a source.Diagnostics for broken files.
func Files(ctx context.Context, ws *workspace.Workspace, paths []string, options Options) (*Result, error) {
	return (&job{Options: options, ws: ws}).files(ctx, paths)
}

// Compare decides head's traces under both workspaces. What base decides is
// "before", so that updating the traces cannot hide a change.
func Compare(ctx context.Context, base, head *workspace.Workspace, paths []string) (*Result, error) {
	return (&job{ws: head, base: base}).files(ctx, paths)
}

// Records replays records of whole sessions, in any order, such as the audit log's.
func Records(ctx context.Context, ws *workspace.Workspace, records iter.Seq2[*trace.Record, error], options Options) (*Result, error) {
	t, err := spoolRecords(records)
	if err != nil {
		return nil, err
	}
	defer t.close()
	// A record holds arguments and facts beside a result of the largest size.
	pass := &pass{job: &job{Options: options, ws: ws}, text: t}
	result, err := pass.run(ctx, 8*trace.MaxLine)
	if err == nil && result.Summary.Calls == 0 {
		return nil, ErrNoInput
	}
	return result, err
}

func (j *job) files(ctx context.Context, paths []string) (*Result, error) {
	files, err := findFiles(j.ws, paths)
	if err != nil {
		return nil, err
	}
	all := &Result{Options: j.Options}
	var broken source.Diagnostics
	var updates []*update
	defer func() {
		for _, update := range updates {
			update.discard()
		}
	}()
	for _, file := range files {
		result, update, err := j.file(ctx, file)
		if problems, ok := errors.AsType[source.Diagnostics](err); ok {
			broken = append(broken, problems...)
			continue
		}
		if err != nil {
			return nil, err
		}
		if all.add(result); update != nil {
			updates = append(updates, update)
		}
	}
	if broken != nil {
		return nil, broken.Err()
	}
	if all.Summary.Calls == 0 {
		return nil, ErrNoInput
	}
	// No file is replaced until all of them have been read and written anew.
	for _, update := range updates {
		if err := update.commit(); err != nil {
			return nil, fmt.Errorf("update %s: %w", update.file.name, err)
		}
		all.Updated = append(all.Updated, update.file.name)
	}
	return all, nil
}

// file replays one file. The update is nil unless one is asked for and needed.
func (j *job) file(ctx context.Context, file traceFile) (*Result, *update, error) {
	var pending *update
	if j.Update {
		var err error
		if pending, err = newUpdate(file); err != nil {
			return nil, nil, err
		}
	}
	t, err := file.open(cmp.Or[io.Reader](j.Stdin, os.Stdin))
	if err != nil {
		return nil, nil, err
	}
	defer t.close()
	pass := &pass{job: j, name: file.name, text: t}
	result, err := pass.run(ctx, trace.MaxLine)
	if err != nil || len(pass.patches) == 0 {
		return result, nil, err
	}
	if err := pending.write(t, pass.patches); err != nil {
		pending.discard()
		return nil, nil, fmt.Errorf("update %s: %w", file.name, err)
	}
	return result, pending, nil
}
