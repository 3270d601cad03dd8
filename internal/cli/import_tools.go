package cli

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func newImportTools(a *app) *cobra.Command {
	var o convert.ImportOptions
	cmd := &cobra.Command{
		Use:     "tools FILE",
		Short:   "Write a contract for each tool of a list, an API or an MCP server",
		Example: `  dogwood import tools tools.json`,
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&o.Upstream, "upstream", "", "the `name` of the upstream that runs these tools")
	cmd.Flags().StringVar(&o.Prefix, "prefix", "", "`text` to put before each tool's name")
	cmd.Flags().BoolVar(&o.Update, "update", false, "rewrite the descriptions and schemas of existing contracts")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, settings, err := a.settings()
		if err != nil {
			return err
		}
		if o.Update {
			return errors.New("--update is not built yet")
		}
		o.Published = func(string, contract.Version) bool { return true }
		var list *convert.ToolList
		if err := a.readImport(args[0], func(name string, r io.Reader) (err error) { list, err = convert.ReadTools(name, r); return err }); err != nil {
			return err
		}
		result, err := convert.Import(dir, list, o)
		if err != nil {
			return err
		}
		if name := cmp.Or(o.Upstream, list.API); name != "" && !slices.ContainsFunc(settings.Upstreams, func(u workspace.Upstream) bool { return u.Name == name }) {
			result.Upstream = convert.SuggestUpstream(name, list)
		}
		if format.name == "json" {
			err = a.printer().JSON(result)
		} else {
			err = errors.Join(report.ImportWarnings(report.NewPrinter(a.Err), result.Warnings), report.ImportedTools(a.printer(), result))
		}
		return cmp.Or(err, foundUnless(result.Summary[convert.StatusSkipped] == 0))
	}
	return cmd
}
