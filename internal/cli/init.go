package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/packs"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/scaffold"
)

func newInit(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a small workspace that passes check",
		Long: `Init writes two sample tools with their policies, tests and a trace. It also writes JSON Schemas
for editors, and a GitHub Actions workflow at the top of the repository. It overwrites nothing.

With --pack, it writes settings that extend a built-in pack instead. If the folder has settings
already, it adds the pack to them.`,
		Example: "  dogwood init\n  dogwood init agents/rules\n  dogwood init --pack coding-agent",
		Args:    cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	pack := cmd.Flags().String("pack", "", "the `name` of a built-in pack to start from: "+strings.Join(packs.Names(), ", "))
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dir := cmp.Or(a.directory, ".")
		if len(args) == 1 && a.directory != "" {
			return errors.New("name the folder once: as DIR, or with -C")
		} else if len(args) == 1 {
			dir = args[0]
		}
		var result *scaffold.Result
		var err error
		if cmd.Flags().Changed("pack") {
			result, err = scaffold.WritePack(dir, strings.TrimPrefix(*pack, packs.Prefix))
		} else {
			result, err = scaffold.Write(dir, version())
		}
		if err != nil {
			return err
		}
		return report.Render(a.printer(), format.name, dir, report.Init(dir, result))
	}
	return cmd
}
