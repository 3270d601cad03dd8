package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

type replayOptions struct {
	replay.Options
	from string
	at   string
}

func newReplay(a *app) *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay [FILE... | TRACE_ID | CALL_ID]",
		Short: "Decide recorded calls again, and show which would now end otherwise",
		Long: `Replay puts recorded calls through today's rules, with their recorded results in
place of the tools. No upstream is contacted.

Without arguments it reads traces/. A trace id is looked up in traces/ and then
in the audit log; if no trace has it, it is taken for a call's id, and that call's
trace is replayed. --from and --since read the audit log instead of files.`,
		Example: `  dogwood replay
  dogwood replay --update
  dogwood replay 019b7a52-0c3e-7d41-9a55-3f1c2b8e6d10 --at v1.4.0
  dogwood replay --from .dogwood/audit --since 24h`,
	}
	format := formatFlag(cmd, gateFormats...)
	flags := cmd.Flags()
	flags.BoolVar(&o.Update, "update", false, "write today's outcomes back to the trace files")
	flags.BoolVar(&o.AsRecorded, "as-recorded", false, "use each call's recorded tool version, not the one served today")
	flags.BoolVar(&o.AllowInconclusive, "allow-inconclusive", false, "pass calls that cannot be judged from what was recorded")
	flags.StringVar(&o.at, "at", "", "take the contracts, policies and settings from a git `ref`")
	flags.Var(auditMoment{&o.Since}, "since", "only calls since a time, or a duration ago such as 24h")
	auditFromFlag(cmd, &o.from)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ws, err := a.loadAt(cmd.Context(), o.at)
		if err != nil {
			return err
		}
		// Nearly all that a replay allocates dies with its call.
		defer debug.SetGCPercent(debug.SetGCPercent(200))
		o.Stdin = a.In
		result, err := a.replay(cmd.Context(), ws, args, o)
		if err != nil {
			return err
		}
		return a.conclude(format, ws.Dir, report.Replay(result), result.OK())
	}
	return cmd
}

// loadAt reads the workspace as it was at a git ref; without one, as it is.
func (a *app) loadAt(ctx context.Context, ref string) (*workspace.Workspace, error) {
	if ref == "" {
		return a.load()
	}
	dir, err := a.root()
	if err != nil {
		return nil, err
	}
	ws, problems, err := workspace.LoadRevision(ctx, dir, ref, a.configs)
	if err != nil {
		return nil, err
	}
	return ws, problems.Err()
}

func (a *app) replay(ctx context.Context, ws *workspace.Workspace, args []string, o replayOptions) (*replay.Result, error) {
	if len(args) == 1 && isTraceID(args[0]) {
		o.TraceID, args = args[0], nil
	}
	onlyLog := o.from != "" || (!o.Since.IsZero() && len(args) == 0 && o.TraceID == "")
	switch {
	case o.Update && (onlyLog || o.TraceID != "" || !o.Since.IsZero()):
		return nil, errors.New("--update rewrites whole trace files, so it takes no trace id, --from or --since; the audit log is never changed")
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

func (a *app) replayLog(ctx context.Context, ws *workspace.Workspace, o replayOptions, alsoSearched string) (*replay.Result, error) {
	log, err := a.openAudit(ctx, o.from)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	records, missing := log.Since(ctx, o.Since), "there is no such call"
	if o.TraceID != "" {
		records, missing = log.Trace(ctx, o.TraceID), fmt.Sprintf("there is no file %q, and no call with that trace id or call id", o.TraceID)
	}
	result, err := replay.Records(ctx, ws, records, o.Options)
	if errors.Is(err, replay.ErrNoInput) && o.TraceID != "" {
		result, err = a.replayCall(ctx, ws, log, o)
	}
	if errors.Is(err, replay.ErrNoInput) {
		return nil, fmt.Errorf("nothing to replay: %s in %sthe audit log at %s", missing, alsoSearched, log)
	}
	return result, err
}

// replayCall takes o.TraceID for a call's id, and replays its trace from where the
// call is: another copy of the trace may lack it.
func (a *app) replayCall(ctx context.Context, ws *workspace.Workspace, log *audit.Source, o replayOptions) (*replay.Result, error) {
	id, inLog, err := a.findCall(ctx, ws, log, o.TraceID, o.from == "")
	switch o.TraceID = id; {
	case err != nil:
		return nil, err
	case o.TraceID == "":
		return nil, replay.ErrNoInput
	case inLog:
		return replay.Records(ctx, ws, log.Trace(ctx, o.TraceID), o.Options)
	}
	return replay.Files(ctx, ws, nil, o.Options)
}

func isTraceID(arg string) bool {
	_, err := os.Stat(arg)
	return err != nil && arg != "" && arg != "-" && !strings.HasSuffix(arg, ".jsonl")
}
