package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/query"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

func newAuditExport(a *app) *cobra.Command {
	var where, identity string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write whole sessions as a trace file, or as policy tests",
		Long:  "Export finds the rows that match, and writes every record of their sessions as a trace file.\nWith --format test, each session becomes a policy test that expects what was recorded.\nResults come from the evidence, if you have its key.",
		Example: `  dogwood audit export --where "trace_id = 'ID'" > traces/incident.jsonl
  dogwood audit export --where "trace_id = 'ID'" --format test > tests/incident.yaml
  dogwood audit export --since 24h --where "code = 'POLICY_DENIED'"`,
		Args: cobra.NoArgs,
	}
	scope := auditScopeFlags(cmd)
	cmd.Flags().StringVar(&where, "where", "", "an SQL `condition` over the columns of the view audit")
	identityFlag(cmd, &identity)
	format := formatFlag(cmd, "test")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withAuditSessions(cmd.Context(), scope, where, func(log *audit.Source, records audit.Records) error {
			return a.withEvidence(cmd.Context(), log, identity, func(sealed *audit.Evidence) error {
				return a.exportAudit(cmd.Context(), sealed.OpenAll(cmd.Context(), records), format.name)
			})
		})
	}
	return cmd
}

func (a *app) exportAudit(ctx context.Context, records audit.Records, format string) error {
	if format == "test" {
		return a.exportAuditTests(ctx, records)
	}
	count, err := report.AuditRecords(a.printer(), records, format == "json")
	if err == nil && count == 0 {
		report.AuditWarnings(report.NewPrinter(a.Err), []string{"no record matches"})
	}
	return err
}

// maxTestRecords bounds a test file, which is made in memory and meant to be read.
const maxTestRecords = 100_000

func (a *app) exportAuditTests(ctx context.Context, records audit.Records) error {
	ws, err := a.load()
	if err != nil {
		return err
	}
	var all []*trace.Record
	for r, err := range records {
		if err != nil {
			return err
		}
		if all = append(all, r); len(all) > maxTestRecords {
			return fmt.Errorf("more than %d records match: narrow them with --where or --since", maxTestRecords)
		}
	}
	if len(all) == 0 {
		return errors.New("no record matches, so there is no test to write")
	}
	_, err = a.Out.Write(policytest.FromRecords(ctx, ws, all))
	return err
}

// withAuditSessions finds the rows that are in the scope and meet the condition, if there is one. It runs work on all
// the records of those rows' sessions.
func (a *app) withAuditSessions(ctx context.Context, scope *auditScope, where string, work func(*audit.Source, audit.Records) error) error {
	if where != "" {
		return a.withAuditDB(ctx, scope, func(log *audit.Source, db *query.DB) error {
			records, err := db.Sessions(ctx, where)
			if err != nil {
				return err
			}
			return work(log, records)
		})
	}
	log, err := a.openAudit(ctx, scope.from)
	if err != nil {
		return err
	}
	defer log.Close()
	return work(log, log.Within(ctx, scope.Window))
}
