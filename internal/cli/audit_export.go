package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/query"
	"github.com/dogwood-cli/dogwood/internal/report"
)

func newAuditExport(a *app) *cobra.Command {
	var where string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write whole sessions as Records",
		Long:  "Writes every record of each session that has a matching row, as a trace file for replay.",
		Example: `  dogwood audit export --where "trace_id = 'ID'" > traces/incident.jsonl
  dogwood audit export --since 24h --where "code = 'POLICY_DENIED'"`,
		Args: cobra.NoArgs,
	}
	scope := auditScopeFlags(cmd)
	cmd.Flags().StringVar(&where, "where", "", "an SQL `condition` over the columns of the view audit")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withAuditSessions(cmd.Context(), scope, where, func(records audit.Records) error {
			count, err := report.AuditRecords(a.printer(), records, format.name == "json")
			if err == nil && count == 0 {
				report.AuditWarnings(report.NewPrinter(a.Err), []string{"no record matches"})
			}
			return err
		})
	}
	return cmd
}

// withAuditSessions runs work on all the records of each session that has a row
// which is in the scope and meets the condition, if there is one.
func (a *app) withAuditSessions(ctx context.Context, scope *auditScope, where string, work func(audit.Records) error) error {
	if where != "" || !scope.Until.IsZero() {
		return a.withAuditDB(ctx, scope, func(db *query.DB) error {
			records, err := db.Sessions(ctx, cmp.Or(where, "true"))
			if err != nil {
				return err
			}
			return work(records)
		})
	}
	log, err := a.openAudit(ctx, scope.from)
	if err != nil {
		return err
	}
	defer log.Close()
	return work(log.Since(ctx, scope.Since))
}
