package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// replay picks what is replayed: files, the audit log, or whatever an id names in either.
func (a *app) replay(ctx context.Context, ws *workspace.Workspace, args []string, o replayOptions) (*replay.Result, error) {
	if len(args) == 1 && isID(args[0]) {
		o.TraceID, args = args[0], nil
	}
	timed := !o.Since.IsZero() || !o.Until.IsZero()
	onlyLog := o.from != "" || (timed && len(args) == 0 && o.TraceID == "")
	switch {
	case !o.Until.IsZero() && !o.Since.Before(o.Until):
		return nil, errors.New("--since must be earlier than --until")
	case o.Update && (onlyLog || o.TraceID != "" || timed):
		return nil, errors.New("--update rewrites whole trace files, so it takes no id, --from, --since or --until; the audit log is never changed")
	case o.Update && len(o.vars) > 0:
		return nil, errors.New("--var is for a what-if, which --update must not record: set the var in dogwood.yaml")
	case onlyLog && len(args) > 0:
		return nil, errors.New("give trace files or --from, not both")
	case onlyLog:
		return a.replayLog(ctx, ws, o, "")
	}
	result, err := replay.Files(ctx, ws, args, o.Options)
	if !errors.Is(err, replay.ErrNoInput) {
		return result, err
	}
	traces := filepath.Join(ws.Dir, "traces")
	switch {
	case o.TraceID != "":
		return a.replayLog(ctx, ws, o, traces+" or ")
	case len(args) > 0:
		return nil, fmt.Errorf("%w in %s", err, strings.Join(args, ", "))
	}
	return nil, fmt.Errorf("%w in %s; add *.jsonl files there with dogwood import traces or dogwood audit export", err, traces)
}

func (a *app) replayLog(ctx context.Context, ws *workspace.Workspace, o replayOptions, alsoSearched string) (result *replay.Result, err error) {
	log, err := a.openAudit(ctx, o.from)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	missing := "there is no such call"
	err = a.withEvidence(ctx, log, o.identity, func(sealed *audit.Evidence) error {
		result, err = replay.Log(ctx, ws, log, sealed, o.Options)
		if errors.Is(err, replay.ErrNoInput) && o.TraceID != "" {
			missing = fmt.Sprintf("there is no file %q, and no trace, call or session with that id", o.TraceID)
			result, err = a.replayOtherID(ctx, ws, log, sealed, o)
		}
		return err
	})
	if errors.Is(err, replay.ErrNoInput) {
		return nil, fmt.Errorf("nothing to replay: %s in %sthe audit log at %s", missing, alsoSearched, log)
	}
	return result, err
}

// replayOtherID tries o.TraceID as a call id, and then as a session id. A call's trace is replayed from the log or
// the files, whichever has the call, since the other's copy of the trace may lack it.
func (a *app) replayOtherID(ctx context.Context, ws *workspace.Workspace, log *audit.Source, sealed *audit.Evidence, o replayOptions) (*replay.Result, error) {
	id, inLog, err := a.findCall(ctx, ws, log, o.TraceID, o.from == "")
	if err != nil {
		return nil, err
	}
	if id == "" {
		o.SessionID = o.TraceID
	}
	if o.TraceID = id; !inLog && o.from == "" {
		if result, err := replay.Files(ctx, ws, nil, o.Options); !errors.Is(err, replay.ErrNoInput) {
			return result, err
		}
	}
	return replay.Log(ctx, ws, log, sealed, o.Options)
}

func isID(arg string) bool {
	_, err := os.Stat(arg)
	return err != nil && arg != "" && arg != "-" && !strings.HasSuffix(arg, ".jsonl")
}
