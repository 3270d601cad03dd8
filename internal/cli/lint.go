package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/report"
)

func newLint(a *app) *cobra.Command {
	var options lint.Options
	cmd := &cobra.Command{
		Use:     "lint",
		Short:   "Find faults in contracts, policies and settings",
		Example: "  dogwood lint\n  dogwood lint --strict --format github",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd, gateFormats...)
	cmd.Flags().BoolVar(&options.Strict, "strict", false, "fail on warnings too")
	cmd.RunE = func(*cobra.Command, []string) error {
		ws, problems, err := a.loadAnyway()
		if err != nil {
			return err
		}
		if ws.Empty() && len(problems) == 0 {
			return fmt.Errorf("%s has no contracts or policies to lint; run dogwood init, or name the workspace with -C", ws.Dir)
		}
		result := lint.Run(ws, problems, options)
		if err := report.Render(a.printer(), format.name, ws.Dir, report.Lint(result)); err != nil {
			return err
		}
		return foundUnless(result.OK(options.Strict))
	}
	return cmd
}
