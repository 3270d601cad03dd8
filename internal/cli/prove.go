package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/prove"
	"github.com/dogwood-cli/dogwood/internal/report"
)

func newProve(a *app) *cobra.Command {
	var options prove.Options
	cmd := &cobra.Command{
		Use:   "prove [PATH...]",
		Short: "Prove claims about every call, and every sequence of calls",
		Long: `Prove checks the claims in tests/, or in the files and folders that you name, for every
agent, tool version and argument. If a claim is false, it prints the calls that break it
as a test that you can paste.

A claim that depends on a call's values needs the z3 solver on the PATH.`,
		Example: "  dogwood prove\n  dogwood prove tests/proofs.yaml --timeout 1m",
	}
	format := formatFlag(cmd, gateFormats...)
	cmd.Flags().DurationVar(&options.Timeout, "timeout", prove.DefaultTimeout, "how long z3 may take for one step of a proof, or one search for a counterexample")
	cmd.Flags().IntVar(&options.Depth, "depth", prove.DefaultDepth, "the most calls that a counterexample may have")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if options.Timeout <= 0 {
			return errors.New("--timeout must be more than zero, such as 30s")
		}
		if options.Depth <= 0 {
			return errors.New("--depth must be 1 or more")
		}
		ws, err := a.load()
		if err != nil {
			return err
		}
		suite, problems := policytest.Load(ws, paths)
		if err := problems.Err(); err != nil {
			return err
		}
		result, err := prove.Run(cmd.Context(), ws, suite.Proofs, options)
		if errors.Is(err, prove.ErrNoInput) {
			return fmt.Errorf("%w; list some under proofs: in a file in tests/", err)
		}
		if err != nil {
			return err
		}
		return a.conclude(format, ws.Dir, report.Prove(result), result.OK())
	}
	return cmd
}
