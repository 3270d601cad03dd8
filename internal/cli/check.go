package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/check"
	"github.com/dogwood-cli/dogwood/internal/report"
)

// checkStep is a step of the gate, with the view of its report.
type checkStep struct {
	check.Step
	view func(any) report.View
}

func shownBy[Report any](step check.Step, view func(Report) report.View) checkStep {
	return checkStep{step, func(r any) report.View { return view(r.(Report)) }}
}

var checkSteps = []checkStep{
	shownBy(check.Lint, report.Lint),
	shownBy(check.Test, report.Tests),
	shownBy(check.Replay, report.Replay),
	shownBy(check.Prove, report.Prove),
	shownBy(check.Regress, report.Regress),
	shownBy(check.Diff, report.Diff),
}

func newCheck(a *app) *cobra.Command {
	var in check.Input
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run the CI gate: lint, tests, replay, proofs and, with --base, diff",
		Long: `Check runs the steps that check.steps lists in dogwood.yaml. The default is lint, test, replay and prove.
A step with no input is skipped. If every step is skipped, the exit code is 2.`,
		Example: "  dogwood check\n  dogwood check --strict --base origin/main --format github",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd, gateFormats...)
	cmd.Flags().StringVar(&in.BaseName, "base", "", "also run diff against this git `ref` or folder")
	cmd.Flags().BoolVar(&in.Strict, "strict", false, "fail on lint warnings too")
	cmd.Flags().BoolVar(&in.AllowInconclusive, "allow-inconclusive", false, "pass recorded calls that replay cannot judge")
	cmd.Flags().BoolVar(&in.Prove, "prove", false, "with --base, use z3 to find whether each edited policy allows more or less")
	live := cmd.Flags().Bool("live", false, liveUsage)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if in.Prove && !cmd.Flags().Changed("base") {
			return errors.New("--prove goes with --base; to run the proofs in tests/, add prove to check.steps")
		}
		if in.Workspace, in.Problems, err = a.loadWithProblems(); err != nil {
			return err
		}
		// An empty --base is an unset variable in a CI script, and must not skip the diff.
		if cmd.Flags().Changed("base") {
			if in.Base = in.Workspace; !in.Problems.HasErrors() { // With errors diff does not run, so the base is not loaded.
				if in.Base, err = a.loadBase(cmd.Context(), in.Workspace.Dir, in.BaseName); err != nil {
					return err
				}
			}
		}
		if *live {
			if in.Live, err = a.askUpstreams(cmd.Context(), in.Workspace, in.Problems); err != nil {
				return err
			}
		}
		var steps []check.Step
		for _, step := range checkSteps {
			steps = append(steps, step.Step)
		}
		result, err := check.Run(cmd.Context(), &in, steps)
		if err != nil {
			return err
		}
		view := report.Check(result, func(outcome check.Outcome) report.View {
			return checkSteps[slices.IndexFunc(steps, func(step check.Step) bool { return step.Name == outcome.Name })].view(outcome.Report)
		})
		return a.conclude(format, in.Workspace.Dir, view, result.OK())
	}
	return cmd
}
