// Package query answers SQL over the audit log: with DuckDB in this process, or
// with a ClickHouse server that reads the archive.
package query

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// DB is DuckDB with one view, audit. It can read the log's files and nothing else.
type DB struct {
	db      *sql.DB
	log     *audit.Source
	window  audit.Window
	scratch string
}

// Open makes the view over a window of the log, which must stay open until Close.
func Open(ctx context.Context, log *audit.Source, window audit.Window) (*DB, error) {
	scratch, err := os.MkdirTemp("", "dogwood-query-")
	if err != nil {
		return nil, err
	}
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false", nil)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	d := &DB{sql.OpenDB(connector), log, window, scratch}
	if err := d.confine(ctx); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *DB) confine(ctx context.Context) error {
	files, err := d.log.Files(ctx, d.window, d.scratch)
	if err != nil {
		return err
	}
	// read_parquet treats paths as globs, and a folder's name may contain glob characters.
	escape := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")
	patterns := make([]string, len(files.Paths))
	allowed := files.Paths
	for i, path := range files.Paths {
		if patterns[i] = escape.Replace(path); patterns[i] != path {
			allowed = append(allowed, patterns[i])
		}
	}
	_, err = d.db.ExecContext(ctx, fmt.Sprintf(`
		SET GLOBAL TimeZone = 'UTC';
		SET GLOBAL temp_directory = %s;
		SET GLOBAL allowed_paths = [%s];
		SET GLOBAL enable_external_access = false;
		SET GLOBAL lock_configuration = true;
		CREATE VIEW audit AS SELECT %s
		FROM read_parquet([%s], hive_partitioning = false, union_by_name = %t)
		WHERE %s IS NULL%s`,
		literal(filepath.Join(d.scratch, "spill")), literals(allowed), viewColumns(), literals(patterns), files.Mixed,
		table.IntentColumn, within(d.window, "epoch_ms(%d)::TIMESTAMPTZ")))
	return d.explain(ctx, err)
}

// Close removes what was written for the view.
func (d *DB) Close() {
	d.db.Close()
	_ = os.RemoveAll(d.scratch) // The system cleans its temporary folder if this fails.
}

// viewColumns lists the Record's fields. Only kind has its default filled in, so
// that kind = 'call' finds every call.
func viewColumns() string {
	var names []string
	for _, c := range table.Columns() {
		name := `"` + c.Name + `"`
		if c.Name == "kind" {
			name = fmt.Sprintf("coalesce(%s, %s) AS %[1]s", name, literal(trace.KindCall))
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// within returns the SQL conditions for a window, each starting with AND.
// The pattern is a format string that turns milliseconds into the engine's timestamp.
func within(w audit.Window, pattern string) (conditions string) {
	if !w.Since.IsZero() {
		conditions += ` AND "timestamp" >= ` + fmt.Sprintf(pattern, w.Since.UnixMilli())
	}
	if !w.Until.IsZero() {
		conditions += ` AND "timestamp" < ` + fmt.Sprintf(pattern, w.Until.UnixMilli())
	}
	return conditions
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func literals(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(text)
	}
	return strings.Join(quoted, ", ")
}

// explain improves an error from DuckDB.
// If the query is not at fault and a file of the log is damaged, it returns an error that names that file.
func (d *DB) explain(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*duckdb.Error](err)
	if !ok || ctx.Err() != nil {
		return err
	}
	switch failure.Type {
	case duckdb.ErrorTypePermission:
		return errOtherFile
	case duckdb.ErrorTypeParser, duckdb.ErrorTypeBinder, duckdb.ErrorTypeCatalog, duckdb.ErrorTypeConversion:
		return err
	}
	if damage := d.log.Diagnose(ctx, d.window); damage != nil {
		return damage
	}
	return err
}

// Sessions gives all the records of each session in which a row meets a condition.
func (d *DB) Sessions(ctx context.Context, where string) (audit.Records, error) {
	text := `SELECT DISTINCT tenant_id AS "Tenant", user_id AS "User", coalesce(session_id, trace_id) AS "ID" FROM audit WHERE (` + "\n" + where + "\n)"
	if err := d.checkSelect(ctx, text); err != nil {
		return nil, err
	}
	var sessions []audit.Session
	if err := queryInto(ctx, d, &sessions, text); err != nil {
		return nil, err
	}
	return d.log.Sessions(ctx, sessions), nil
}
