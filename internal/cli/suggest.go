package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/suggest"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func newSuggest(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest [FILE...]",
		Short: "Draft narrow permits that allow the recorded calls",
		Long: `Suggest reads recorded calls, by default from traces/ or else the audit log. It prints one Cedar
permit for each agent and tool, which allows only the enum values and number ranges that it saw.
It then lists the existing permits that no call used. It changes no file.`,
		Example: "  dogwood suggest > suggested.cedar\n  dogwood audit export | dogwood suggest -",
	}
	format := formatFlag(cmd)
	cmd.RunE = a.withWorkspace(func(cmd *cobra.Command, paths []string, ws *workspace.Workspace) error {
		result, err := suggest.Files(cmd.Context(), ws, paths, a.In)
		if errors.Is(err, replay.ErrNoInput) && len(paths) == 0 {
			if _, missing := os.Stat(workspace.Resolve(ws.Dir, ws.Settings.Audit.Dir)); missing == nil {
				result, err = suggest.From(ws, func(options replay.Options) (*replay.Result, error) {
					return a.replayLog(cmd.Context(), ws, replayOptions{Options: options}, "traces/ or ")
				})
			}
		}
		if errors.Is(err, replay.ErrNoInput) {
			return fmt.Errorf("%w; name a trace file, or fill traces/ with dogwood import traces or dogwood audit export", err)
		}
		if err != nil {
			return err
		}
		return report.Render(a.printer(), format.name, ws.Dir, report.Suggest(result))
	})
	return cmd
}
