package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/regress"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

type regressOptions struct {
	regress.Options
	record, onlyStale, offline bool
	run, minPass               string
	traceID, ask               string
	agentURL, from             string
}

func newRegress(a *app) *cobra.Command {
	var o regressOptions
	cmd := &cobra.Command{
		Use:   "regress",
		Short: "Ask a model your questions, and check which tools it calls",
		Long: `Regress asks a model each question in questions/, and shows it the agent's tools.
The model's calls go through the rules, and mocks answer them. No upstream is contacted.
If the model's provider fails, the exit code is 2.

If questions/baseline.json exists, only questions that got worse fail the run.`,
		Example: `  dogwood regress --record
  dogwood regress --offline
  dogwood regress --model small --model large --repeat 5 --min-pass 4 --max-cost 2
  dogwood regress --from-trace 019b7a52-0c3e-7d41-9a55-3f1c2b8e6d10
  dogwood regress --agent-url http://127.0.0.1:8000/ask`,
		Args: cobra.NoArgs,
	}
	format := formatFlag(cmd, gateFormats...)
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Models, "model", nil, "the `name` of a model in the settings; repeat it to compare (default: the first)")
	flags.BoolVar(&o.record, "record", false, "keep the replies as cassettes")
	flags.BoolVar(&o.onlyStale, "only-stale", false, "with --record, ask only the questions whose cassettes are stale or missing")
	flags.BoolVar(&o.offline, "offline", false, "take the replies from cassettes, with no network or key")
	flags.StringVar(&o.run, "run", "", "only questions whose id matches this `regexp`")
	flags.StringArrayVar(&o.Tags, "tag", nil, "only questions with this `tag`; repeatable")
	flags.IntVar(&o.Repeat, "repeat", 0, "ask each question `N` times (default: once; offline, as recorded)")
	flags.StringVar(&o.minPass, "min-pass", "", "the `runs` that must pass, as a count or a share: 4, 0.8, 80% (default: all)")
	flags.IntVar(&o.MaxSteps, "max-steps", regress.DefaultMaxSteps, "the most model steps for one user turn")
	flags.IntVar(&o.Parallel, "parallel", regress.DefaultParallel, "the most questions under way at once")
	flags.Float64Var(&o.MaxCost, "max-cost", 0, "stop, with exit 2, once this `amount` is spent")
	flags.BoolVar(&o.SaveBaseline, "save-baseline", false, "accept this run's outcomes as "+regress.BaselineFile)
	flags.BoolVar(&o.NoBaseline, "no-baseline", false, "fail on every failing question")
	flags.StringVar(&o.traceID, "from-trace", "", "repeat the question of the trace or call with this `id`, using its recorded results")
	flags.StringVar(&o.ask, "ask", "", "with --from-trace, the question's `text`, if it was not recorded")
	flags.StringVar(&o.agentURL, "agent-url", "", "post the questions to your own agent at this `url`, and judge what its gateway recorded")
	auditFromFlag(cmd, &o.from)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return o.complete(cmd.Flags().Changed) }
	cmd.RunE = a.withWorkspace(func(cmd *cobra.Command, _ []string, ws *workspace.Workspace) error {
		result, err := a.regress(cmd.Context(), ws, o)
		if err != nil {
			return err
		}
		return a.conclude(format, ws.Dir, report.Regress(result), result.OK())
	})
	return cmd
}

// complete checks the flags against each other, and fills in Options from them.
func (o *regressOptions) complete(given func(flag string) bool) (err error) {
	for _, pair := range [][2]string{
		{"record", "offline"}, {"save-baseline", "no-baseline"}, {"save-baseline", "from-trace"},
		{"agent-url", "record"}, {"agent-url", "offline"}, {"agent-url", "model"}, {"agent-url", "max-cost"},
	} {
		if given(pair[0]) && given(pair[1]) {
			return fmt.Errorf("give --%s or --%s, not both", pair[0], pair[1])
		}
	}
	switch {
	case given("repeat") && o.Repeat < 1 || o.Repeat > 1000:
		return errors.New("--repeat must be from 1 to 1000")
	case o.MaxSteps < 1 || o.Parallel < 1:
		return errors.New("--max-steps and --parallel must be at least 1")
	case given("max-cost") && (o.MaxCost <= 0 || math.IsNaN(o.MaxCost)):
		return errors.New("--max-cost must be more than 0")
	case given("from-trace") && o.traceID == "" || given("agent-url") && o.agentURL == "":
		return errors.New("--from-trace or --agent-url is empty")
	case o.ask != "" && o.traceID == "":
		return errors.New("--ask goes with --from-trace")
	case o.from != "" && o.traceID == "" && o.agentURL == "":
		return errors.New("--from goes with --from-trace or --agent-url")
	case o.onlyStale && !o.record:
		return errors.New("--only-stale goes with --record")
	case o.onlyStale:
		o.Mode = regress.RecordStale
	case o.record:
		o.Mode = regress.Record
	case o.offline:
		o.Mode = regress.Offline
	}
	if given("min-pass") {
		if o.MinPass, err = regress.ParseMinPass(o.minPass); err != nil {
			return fmt.Errorf("--min-pass %s: %w", o.minPass, err)
		}
	}
	if o.Run, err = regexp.Compile(o.run); err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	return nil
}

func (a *app) regress(ctx context.Context, ws *workspace.Workspace, o regressOptions) (*regress.Result, error) {
	questions, problems := regress.Load(ws)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	if o.traceID != "" {
		question, err := a.questionFromTrace(ctx, ws, o, questions)
		if err != nil {
			return nil, err
		}
		questions = []*regress.Question{question}
	}
	if len(questions) == 0 {
		return nil, fmt.Errorf("there are no questions in %s; add a *.yaml file with questions: [{id, ask, expect}]", filepath.Join(ws.Dir, regress.Dir))
	}
	if o.agentURL != "" {
		o.Agent = &regress.Agent{URL: o.agentURL, Token: os.Getenv("DOGWOOD_AGENT_TOKEN"), Records: func(ctx context.Context, caller decide.Caller, id string) ([]*trace.Record, error) {
			return a.loggedSession(ctx, o.from, id, audit.Session{Tenant: caller.Tenant, User: caller.User, ID: id})
		}}
	}
	progress, finish := report.RegressProgress(a.Err)
	defer finish()
	o.Progress = progress
	return regress.Run(ctx, ws, questions, o.Options)
}
