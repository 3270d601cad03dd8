package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/query"
	"github.com/dogwood-cli/dogwood/internal/report"
)

func newAudit(a *app) *cobra.Command {
	return group("audit", "Read, check and tidy the log of calls",
		"  dogwood audit trace 4bf92f3577b34da6a3ce929d0e0e4736\n  dogwood audit stats --since 24h",
		newAuditTrace(a), newAuditStats(a), newAuditQuery(a), newAuditExport(a),
		newAuditVerify(a), newAuditCompact(a), newAuditSchema(a))
}

// auditScope is the part of the log that a command reads.
type auditScope struct {
	from string
	audit.Window
}

func auditScopeFlags(cmd *cobra.Command) *auditScope {
	scope := &auditScope{}
	auditFromFlag(cmd, &scope.from)
	cmd.Flags().Var(timeFlag{&scope.Since}, "since", "only from this time on: 24h, 7d, 2026-01-31 or RFC 3339")
	cmd.Flags().Var(timeFlag{&scope.Until}, "until", "only before this time")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !scope.Until.IsZero() && !scope.Since.Before(scope.Until) {
			return errors.New("--since must be earlier than --until")
		}
		return nil
	}
	return scope
}

// withAuditDB runs work with a database in which the view named audit holds the log.
func (a *app) withAuditDB(ctx context.Context, scope *auditScope, work func(*audit.Source, *query.DB) error) error {
	log, err := a.openAudit(ctx, scope.from)
	if err != nil {
		return err
	}
	defer log.Close()
	db, err := query.Open(ctx, log, scope.Window)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(log, db)
}

func newAuditVerify(a *app) *cobra.Command {
	var from, head string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Find records and files that were edited, removed or reordered",
		Long: `Verify follows each gateway's hash chain, and prints a digest called the head. Keep it where
the gateways cannot change it. Pass it to --head later, to detect a log that was rewritten or cut short.`,
		Example: "  dogwood audit verify\n  dogwood audit verify --head \"$(cat /mnt/safe/head)\"",
		Args:    cobra.NoArgs,
	}
	auditFromFlag(cmd, &from)
	cmd.Flags().StringVar(&head, "head", "", "a `digest` from an earlier run, which must still be in the log")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("head") && strings.TrimSpace(head) == "" {
			return errors.New("--head is empty: give the digest that an earlier verify printed")
		}
		log, err := a.openAuditQuietly(cmd.Context(), from)
		if err != nil {
			return err
		}
		defer log.Close()
		verdict, err := log.Verify(cmd.Context(), head)
		if err != nil {
			return err
		}
		if format.name == "json" {
			err = a.printer().JSON(verdict)
		} else {
			err = report.AuditVerdict(a.printer(), verdict)
		}
		if err != nil {
			return err
		}
		return foundUnless(verdict.OK)
	}
	return cmd
}

func newAuditCompact(a *app) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Merge small files, and seal the journals that crashed gateways left",
		Long: `Gateways do this by themselves. You can safely run it while they work, and the head does not change.
Without --from, it also removes expired evidence and the files that are past audit.retention.`,
		Example: "  dogwood audit compact\n  dogwood audit compact --from s3://logs/dogwood",
		Args:    cobra.NoArgs,
	}
	auditFromFlag(cmd, &from)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		places, kept, err := a.auditPlaces(from)
		if err != nil {
			return err
		}
		done, err := audit.Compact(cmd.Context(), places, kept)
		if err != nil {
			return err
		}
		if format.name == "json" {
			return a.printer().JSON(done)
		}
		return report.AuditTidied(a.printer(), done)
	}
	return cmd
}

func newAuditSchema(a *app) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:       "schema clickhouse|trino",
		Short:     "Print the table and view that let another engine read the archive",
		Example:   "  dogwood audit schema clickhouse --from s3://logs/dogwood | clickhouse-client",
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"clickhouse", "trino"},
	}
	auditFromFlag(cmd, &from)
	format := formatFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		define := map[string]func(archive.Address) string{"clickhouse": query.ClickHouseSchema, "trino": query.TrinoSchema}[strings.ToLower(args[0])]
		if define == nil {
			return fmt.Errorf("there is no schema for %q: use clickhouse or trino", args[0])
		}
		places, _, err := a.auditPlaces(from)
		if err != nil {
			return err
		}
		place := places[len(places)-1]
		if !archive.IsAddress(place) {
			place = "s3://BUCKET/PREFIX"
			report.AuditWarnings(report.NewPrinter(a.Err), []string{"there is no archive: replace BUCKET/PREFIX, or give --from s3://bucket/prefix"})
		}
		address, err := archive.Parse(place)
		if err != nil {
			return err
		}
		p := a.printer()
		if format.name == "json" {
			return p.JSON(map[string]string{"sql": define(address)})
		}
		p.Linef("%s", strings.TrimSpace(define(address)))
		return p.Flush()
	}
	return cmd
}
