package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func newLint(a *app) *cobra.Command {
	var options lint.Options
	cmd := &cobra.Command{
		Use:   "lint",
		Short: "Find faults in contracts, policies and settings",
		Long: `Lint reports everything that stops the workspace from loading. It also warns of things that may
mislead a model or leave a call unguarded. Warnings fail it only with --strict.

Turn a rule off with lint: {disable: [RULE]}, in dogwood.yaml or in one contract.`,
		Example: "  dogwood lint\n  dogwood lint --strict --format github\n  dogwood lint --live",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd, gateFormats...)
	cmd.Flags().BoolVar(&options.Strict, "strict", false, "fail on warnings too")
	live := cmd.Flags().Bool("live", false, liveUsage)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ws, problems, err := a.loadWithProblems()
		if err != nil {
			return err
		}
		if ws.Empty() && len(problems) == 0 {
			return fmt.Errorf("%s has no contracts or policies to lint; run dogwood init, or name the workspace with -C", ws.Dir)
		}
		if *live {
			if options.Live, err = a.askUpstreams(cmd.Context(), ws, problems); err != nil {
				return err
			}
		}
		result := lint.Run(ws, problems, options)
		return a.conclude(format, ws.Dir, report.Lint(result), result.OK(options.Strict))
	}
	return cmd
}

const liveUsage = "also compare the contracts with what their MCP upstreams list now"

func (a *app) askUpstreams(ctx context.Context, ws *workspace.Workspace, problems source.Diagnostics) (*lint.Live, error) {
	live, err := lint.Ask(ctx, ws)
	if err != nil {
		// A broken setting may be why an upstream is missing, so it is shown too.
		stderr := report.NewPrinter(a.Err)
		report.Diagnostics(stderr, problems)
		return nil, errors.Join(fmt.Errorf("--live: %w", err), stderr.Flush())
	}
	return live, nil
}
