// Package replay puts recorded calls through the engine again, with their
// recorded results in place of the tools, and says which would now end otherwise.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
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

	// These select the calls to report. Calls that can affect those are decided again too. Sessions that ended
	// before Since are the exception: they count as they were recorded.
	TraceID, SessionID string
	Since, Until       time.Time

	Stdin io.Reader // read for the file "-"; nil means os.Stdin
	// Observe is given every reported call and its decision, from several goroutines.
	Observe func(*trace.Record, *decide.Decision)
}

func (o *Options) namesID() bool { return o.TraceID != "" || o.SessionID != "" }

// job is one replay.
type job struct {
	Options
	ws   *workspace.Workspace
	base *workspace.Workspace // if set, its outcomes stand in for the recorded ones
}

// Files replays trace files and folders of them. Without paths, it replays traces/. The error is ErrNoInput if they
// hold no call, and a source.Diagnostics if a file is broken.
func Files(ctx context.Context, ws *workspace.Workspace, paths []string, options Options) (*Result, error) {
	return (&job{Options: options, ws: ws}).files(ctx, paths)
}

// Compare decides head's traces under both workspaces. What base decides is
// "before", so that updating the traces cannot hide a change.
func Compare(ctx context.Context, base, head *workspace.Workspace, paths []string) (*Result, error) {
	return (&job{ws: head, base: base}).files(ctx, paths)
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
	// Files are open together only if their calls can add to one total.
	together := 1
	if max(sharingOf(j.ws), sharingOf(j.base)) > shareNothing {
		together = max(1, len(files))
	}
	for some := range slices.Chunk(files, together) {
		result, pending, err := j.replayTogether(ctx, some)
		updates = append(updates, pending...)
		if problems, ok := errors.AsType[source.Diagnostics](err); ok {
			broken = append(broken, problems...)
			continue
		}
		if err != nil {
			return nil, err
		}
		all.add(result)
	}
	if broken != nil {
		return nil, broken.Err()
	}
	if all.Summary.Calls == 0 {
		return nil, ErrNoInput
	}
	all.Summary.UsersAffected = CountUsers(all.Changes)
	// No file is replaced until all of them have been read and written anew.
	for _, update := range updates {
		if err := update.commit(); err != nil {
			return nil, fmt.Errorf("update %s: %w", update.file.name, err)
		}
		all.Updated = append(all.Updated, update.file.name)
	}
	return all, nil
}

// replayTogether replays files in one pass. The caller must commit or discard the updates, even after an error.
func (j *job) replayTogether(ctx context.Context, files []traceFile) (result *Result, updates []*update, err error) {
	p, pending := &pass{job: j, lineLimit: trace.MaxLine}, make([]*update, len(files))
	for i, file := range files {
		if j.Update {
			if pending[i], err = newUpdate(file); err != nil {
				return nil, nil, err
			}
		}
		t, err := file.open(cmp.Or[io.Reader](j.Stdin, os.Stdin))
		if err != nil {
			return nil, nil, err
		}
		defer t.close()
		p.inputs = append(p.inputs, &input{textFile: t, name: file.name})
	}
	if result, err = p.run(ctx); err != nil {
		return nil, nil, err
	}
	for i, in := range p.inputs {
		if len(in.patches) > 0 {
			updates = append(updates, pending[i])
			if err := pending[i].write(in.textFile, in.patches); err != nil {
				return nil, updates, fmt.Errorf("update %s: %w", in.name, err)
			}
		}
	}
	return result, updates, nil
}
