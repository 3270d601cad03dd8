package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/query"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func newAuditQuery(a *app) *cobra.Command {
	var engine string
	cmd := &cobra.Command{
		Use:   "query SQL",
		Short: "Run an SQL query over the audit log",
		Long:  "The query is one SELECT over the view named audit, which has a row for each call or model step.\nDESCRIBE audit lists its columns. Give - to read the query from standard input.",
		Example: `  dogwood audit query "SELECT tool_name, code, count(*) FROM audit GROUP BY ALL ORDER BY 3 DESC"
  dogwood audit query --since 7d --format csv "SELECT * FROM audit WHERE user_id = 'u1'"
  dogwood audit query --from s3://logs/dogwood --engine http://127.0.0.1:8123 "SELECT count(*) FROM audit"`,
		Args: cobra.ExactArgs(1),
	}
	scope := auditScopeFlags(cmd)
	cmd.Flags().StringVar(&engine, "engine", "", "the `URL` of a ClickHouse server that runs the query over the archive")
	format := formatFlag(cmd, "csv")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		text := args[0]
		if text == "-" {
			data, err := io.ReadAll(source.Decode(a.In))
			if err != nil {
				return err
			}
			text = string(data)
		}
		show := func(table *audit.Table, err error) error {
			switch {
			case err != nil:
				return err
			case format.name == "json":
				return report.AuditTableJSON(a.printer(), table)
			case format.name == "csv":
				return report.AuditTableCSV(a.printer(), table, report.IsTerminal(a.Out))
			}
			return report.AuditTable(a.printer(), table)
		}
		if engine != "" {
			return show(a.queryEngine(cmd.Context(), engine, scope, text))
		}
		return a.withAuditDB(cmd.Context(), scope, func(_ *audit.Source, db *query.DB) error { return show(db.Select(cmd.Context(), text)) })
	}
	return cmd
}

func (a *app) queryEngine(ctx context.Context, engine string, scope *auditScope, text string) (*audit.Table, error) {
	places, _, err := a.auditPlaces(scope.from)
	if err != nil {
		return nil, err
	}
	if !archive.IsAddress(places[len(places)-1]) {
		return nil, errors.New("another engine reads the log from an archive: give --from s3://bucket/prefix, or set audit.archive")
	}
	log, err := a.openAudit(ctx, places[len(places)-1])
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return query.ClickHouse(ctx, engine, log, scope.Window, text)
}
