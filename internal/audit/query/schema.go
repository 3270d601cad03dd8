package query

import (
	"fmt"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// definitions writes the stored columns as name and type.
func definitions(types map[table.Type]string, separator string) string {
	var lines []string
	for _, c := range append(table.Columns(), table.Column{Name: table.IntentColumn, Type: table.Boolean}) {
		lines = append(lines, `"`+c.Name+`" `+types[c.Type])
	}
	return strings.Join(lines, separator)
}

func budgetType(wrapper, member string) string {
	return wrapper + "(" + strings.Join(table.BudgetFields[:], " "+member+", ") + " " + member + ")"
}

var clickHouseTypes = map[table.Type]string{
	table.Text: "Nullable(String)", table.Integer: "Nullable(Int64)", table.Float: "Nullable(Float64)",
	table.Boolean: "Nullable(Bool)", table.Timestamp: "Nullable(DateTime64(3, 'UTC'))",
	table.TextList: "Array(String)", table.TextMap: "Map(String, String)", table.Budget: budgetType("Tuple", "Nullable(Int64)"),
}

var trinoTypes = map[table.Type]string{
	table.Text: "varchar", table.Integer: "bigint", table.Float: "double", table.Boolean: "boolean", table.Timestamp: "timestamp(3)",
	table.TextList: "array(varchar)", table.TextMap: "map(varchar, varchar)", table.Budget: budgetType("row", "bigint"),
}

// oneRowPerCall returns a SELECT over stored that gives each outcome, and each intent that has no outcome.
// Each of the conditions must start with AND.
func oneRowPerCall(conditions string) string {
	return fmt.Sprintf(`SELECT %[1]s
FROM (
    SELECT *, 1 AS copy FROM stored WHERE %[2]s IS NULL
    UNION ALL
    SELECT *, row_number() OVER (PARTITION BY call_id) AS copy FROM stored
    WHERE %[2]s AND call_id NOT IN (
        SELECT call_id FROM stored
        WHERE %[2]s IS NULL AND call_id IN (SELECT call_id FROM stored WHERE %[2]s))
) AS one_each
WHERE copy = 1%[3]s`, viewColumns(), table.IntentColumn, conditions)
}

// clickHouseText writes a string for ClickHouse, where a backslash escapes.
func clickHouseText(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}

// unreplaced returns a SELECT of the file names that no merged file replaces. files is a query with the
// column name, and extract is the engine's function for extracting a group of a regular expression.
func unreplaced(files, extract string) string {
	const name = `'([0-9a-f]+)-([0-9]+)-([0-9]+)[.]parquet$'`
	return fmt.Sprintf(`
        -- While files are merged, the old ones and the new one are both there.
        SELECT name FROM (
            SELECT name, stop, max(stop) OVER (PARTITION BY chain ORDER BY start, stop DESC
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS covered
            FROM (
                SELECT name, %[2]s(name, %[3]s, 1) AS chain,
                    CAST(%[2]s(name, %[3]s, 2) AS bigint) AS start,
                    CAST(%[2]s(name, %[3]s, 3) AS bigint) AS stop
                FROM (%[1]s) AS files) AS ranges) AS ordered
        WHERE stop > coalesce(covered, 0)`, files, extract, name)
}

// ClickHouseSchema defines a table over the archive's files, and the view audit.
func ClickHouseSchema(bucket archive.Address) string {
	files := clickHouseText(bucket.URL() + "date=*/*.parquet")
	return fmt.Sprintf(`-- The server needs its own credentials for this address.
CREATE TABLE audit_files (
    %s
) ENGINE = S3(%s, 'Parquet') SETTINGS use_hive_partitioning = 0;

CREATE VIEW audit AS
WITH stored AS (
    SELECT * FROM audit_files WHERE _file IN (%s))
%s;
`, definitions(clickHouseTypes, ",\n    "), files,
		unreplaced("SELECT _file AS name FROM s3("+files+", 'One')", "regexpExtract"), oneRowPerCall(""))
}

// TrinoSchema is ClickHouseSchema for a catalog of Trino's Hive connector.
func TrinoSchema(bucket archive.Address) string {
	return fmt.Sprintf(`CREATE TABLE audit_files (
    %s,
    "date" varchar
) WITH (external_location = %s, format = 'PARQUET', partitioned_by = ARRAY['date']);

-- Run this each day, with your schema's name, so that Trino finds the new folder.
CALL system.sync_partition_metadata('default', 'audit_files', 'FULL');

CREATE VIEW audit AS
WITH stored AS (
    SELECT * FROM audit_files WHERE "$path" IN (%s))
%s;
`, definitions(trinoTypes, ",\n    "), literal("s3://"+bucket.Bucket+"/"+bucket.Prefix),
		unreplaced(`SELECT DISTINCT "$path" AS name FROM audit_files`, "regexp_extract"), oneRowPerCall(""))
}
