package cli

import (
	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit/query"
	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func newAuditStats(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats",
		Short:   "Sum up calls, refusals, errors, latency and cost",
		Example: "  dogwood audit stats --since 24h\n  dogwood audit stats --since 7d --format html > usage.html",
		Args:    cobra.NoArgs,
	}
	scope := auditScopeFlags(cmd)
	format := formatFlag(cmd, "html")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, settings, err := a.settings()
		if err != nil {
			return err
		}
		return a.withAuditDB(cmd.Context(), scope, func(db *query.DB) error {
			stats, err := db.Stats(cmd.Context())
			if err != nil {
				return err
			}
			stats.Compare(func(tool, version string) string { return auditTrack(settings.Rollouts, tool, version) })
			switch format.name {
			case "json":
				return a.printer().JSON(stats)
			case "html":
				return report.AuditStatsHTML(a.printer(), stats)
			}
			return report.AuditStats(a.printer(), stats)
		})
	}
	return cmd
}

// auditTrack says which side of a rollout a tool's version is on, if any.
func auditTrack(rollouts []*settings.Rollout, tool, text string) string {
	pin, err := contract.ParsePin(text)
	for _, rollout := range rollouts {
		switch {
		case err != nil || rollout.Tool != tool || rollout.Canary.Parts == 0:
		case rollout.Canary.Matches(pin.Version):
			return "canary"
		case rollout.Stable.Matches(pin.Version):
			return "stable"
		}
	}
	return ""
}
