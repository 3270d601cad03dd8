package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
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
		return a.withAuditDB(cmd.Context(), scope, func(_ *audit.Source, db *query.DB) error {
			stats, err := db.Stats(cmd.Context())
			if err != nil {
				return err
			}
			if stats.Canaries, err = auditCanaries(cmd.Context(), db, settings); err != nil {
				return err
			}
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

// auditCanaries returns the usage of the stable and canary versions of each rollout. It leaves out agents that pin
// the tool, since the rollout does not apply to them.
func auditCanaries(ctx context.Context, db *query.DB, s *settings.Settings) (canaries []audit.Canary, err error) {
	for _, rollout := range s.Rollouts {
		if rollout.Canary.Parts == 0 {
			continue
		}
		versions, err := db.Versions(ctx, rollout.Tool, s.AgentsPinning(rollout.Tool))
		if err != nil {
			return nil, err
		}
		for _, usage := range versions {
			switch pin, err := contract.ParsePin(usage.Version); {
			case err != nil:
			case rollout.Canary.Matches(pin.Version):
				canaries = append(canaries, audit.Canary{Usage: usage, Track: "canary"})
			case rollout.Stable.Matches(pin.Version):
				canaries = append(canaries, audit.Canary{Usage: usage, Track: "stable"})
			}
		}
	}
	return canaries, nil
}
