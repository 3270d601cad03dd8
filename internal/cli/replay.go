package cli

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

type replayOptions struct {
	replay.Options
	from     string
	at       string
	identity string
	vars     []string
}

func newReplay(a *app) *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay [FILE... | TRACE_ID | CALL_ID | SESSION_ID]",
		Short: "Decide recorded calls again, and show which would now end differently",
		Long: `Replay puts recorded calls through today's rules, with their recorded results in
place of the tools. No upstream is contacted.

Without arguments it reads traces/. With --from, --since or --until it reads the audit log.
An id is looked up in traces/ and then in the audit log. A call id replays that call's trace.`,
		Example: `  dogwood replay
  dogwood replay --update
  dogwood replay 019b7a52-0c3e-7d41-9a55-3f1c2b8e6d10 --at v1.4.0
  dogwood replay --from .dogwood/audit --since 24h
  dogwood replay --since 7d --var max_rows=100 --format html > replay.html`,
	}
	format := formatFlag(cmd, slices.Concat(gateFormats, []string{"html"})...)
	flags := cmd.Flags()
	flags.BoolVar(&o.Update, "update", false, "write today's outcomes back to the trace files")
	flags.BoolVar(&o.AsRecorded, "as-recorded", false, "use each call's recorded tool version, not the one served today")
	flags.BoolVar(&o.AllowInconclusive, "allow-inconclusive", false, "pass calls that cannot be judged from what was recorded")
	flags.StringVar(&o.at, "at", "", "take the contracts, policies and settings from a git `ref`")
	flags.Var(timeFlag{&o.Since}, "since", "only calls since a time, or a duration ago such as 24h")
	flags.Var(timeFlag{&o.Until}, "until", "only calls before this time")
	flags.StringArrayVar(&o.vars, "var", nil, "give a var another value, as `NAME=VALUE` in YAML; can be repeated")
	auditFromFlag(cmd, &o.from)
	identityFlag(cmd, &o.identity)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ws, err := a.loadAt(cmd.Context(), o.at)
		if err == nil && len(o.vars) > 0 {
			ws, err = withVars(ws, o.vars)
		}
		if err != nil {
			return err
		}
		// Nearly all that a replay allocates is garbage after one call, so collecting less often costs little memory.
		defer debug.SetGCPercent(debug.SetGCPercent(200))
		o.Stdin = a.In
		result, err := a.replay(cmd.Context(), ws, args, o)
		if err != nil {
			return err
		}
		if format.name == "html" {
			return cmp.Or(report.ReplayHTML(a.printer(), result), foundUnless(result.OK()))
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

// withVars loads a workspace again, with each NAME=VALUE laid over its vars as a --config file would be.
func withVars(ws *workspace.Workspace, assignments []string) (*workspace.Workspace, error) {
	overlays := slices.Clone(ws.Settings.Overlays)
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		if strings.TrimSpace(value) == "" {
			return nil, fmt.Errorf("--var %s: write NAME=VALUE", assignment)
		}
		// A misspelt name must be an error. It would otherwise show no change, and look like an all clear.
		var old any = ws.Settings.Vars
		var text strings.Builder
		text.WriteString("vars:")
		for depth, step := range strings.Split(strings.TrimSpace(name), ".") {
			known, _ := old.(jsonvalue.Object)
			if _, found := known[step]; !found {
				return nil, fmt.Errorf("--var %s: there is no var %s; %s", assignment, step, source.Suggest(step, jsonvalue.Keys(known)))
			}
			old = known[step]
			fmt.Fprintf(&text, "\n%s%s:", strings.Repeat(" ", depth+1), jsonvalue.Quote(step))
		}
		if _, isText := old.(string); isText && !strings.ContainsAny(value[:1], `"'`) {
			value = string(jsonvalue.Quote(value))
		}
		overlay := &source.File{Name: "--var " + name, Text: text.String() + " " + value + "\n"}
		documents, problems := source.Parse(overlay)
		if problems.HasErrors() {
			return nil, problems
		}
		if is := jsonvalue.ValueAt(documents[0].Get("vars").Value(), strings.Split(strings.TrimSpace(name), ".")); old != nil && reflect.TypeOf(is) != reflect.TypeOf(old) {
			return nil, fmt.Errorf("--var %s: the var's type is %s, and this value's is %s", assignment, jsonvalue.TypeName(old), jsonvalue.TypeName(is))
		}
		overlays = append(overlays, overlay)
	}
	changed, problems := ws.WithOverlays(overlays)
	return changed, problems.Err()
}
