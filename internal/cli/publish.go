package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func newPublish(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish [TOOL...]",
		Short: "Freeze versions of tools in dogwood.lock",
		Long: `Publish records a digest of each version's description, schemas and permission in dogwood.lock.
After that, a change to them needs a new version. Rules, roles and limits can still be changed.

TOOL is a name, a name with a version, or a pattern. Without one, every version is published.`,
		Example: "  dogwood publish\n  dogwood publish refund_order query_order@2",
	}
	format := formatFlag(cmd)
	cmd.RunE = a.withWorkspace(func(_ *cobra.Command, names []string, ws *workspace.Workspace) error {
		if len(ws.Tools) == 0 {
			return fmt.Errorf("%s has no contracts to publish; run dogwood init, or name the workspace with -C", ws.Dir)
		}
		publication, err := ws.Publish(names)
		if edited, ok := errors.AsType[source.Diagnostics](err); ok {
			return errors.Join(report.Render(a.printer(), format.name, ws.Dir, report.PublishRefused(edited)), errFound)
		} else if err != nil {
			return err
		}
		if len(publication.Published) > 0 {
			if err := publication.Lock.Save(ws.Dir); err != nil {
				return err
			}
		}
		return report.Render(a.printer(), format.name, ws.Dir, report.Publish(publication))
	})
	return cmd
}
