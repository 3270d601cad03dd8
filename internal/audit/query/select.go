package query

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Select runs one SELECT. Its rows can be read once.
func (d *DB) Select(ctx context.Context, text string) (*audit.Table, error) {
	if err := d.checkSelect(ctx, text); err != nil {
		return nil, err
	}
	return d.table(ctx, text)
}

func (d *DB) table(ctx context.Context, text string) (*audit.Table, error) {
	rows, err := d.db.QueryContext(ctx, text)
	if err != nil {
		return nil, d.explain(ctx, err)
	}
	columns, err := rows.ColumnTypes()
	if err != nil {
		rows.Close()
		return nil, err
	}
	var names, types, casts []string
	for i, c := range columns {
		names, types = append(names, c.Name()), append(types, c.DatabaseTypeName())
		casts = append(casts, "#"+strconv.Itoa(i+1))
		if slices.Contains(asText, types[i]) {
			casts[i] += "::VARCHAR"
		}
	}
	if slices.ContainsFunc(types, func(name string) bool { return slices.Contains(asText, name) }) {
		rows.Close()
		if rows, err = d.db.QueryContext(ctx, "SELECT "+strings.Join(casts, ", ")+" FROM query("+literal(text)+")"); err != nil {
			return nil, d.explain(ctx, err)
		}
	}
	return &audit.Table{Columns: uniqueNames(names), Rows: func(yield func([]jsonvalue.Raw, error) bool) {
		defer rows.Close()
		for rows.Next() {
			if row, err := readRow(rows, types); !yield(row, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, d.explain(ctx, err))
		}
	}}, nil
}

// asText lists the types that DuckDB is asked to write itself: the driver would
// round the long numbers in JSON, and has no text for the others.
var asText = []string{"JSON", "UUID", "INTERVAL", "TIME", "TIMETZ", "BLOB"}

// uniqueNames adds a number to each repeated column name, because the names become the keys of a JSON object.
func uniqueNames(names []string) []string {
	for i, name := range names {
		for n := 1; slices.Contains(names[:i], names[i]); n++ {
			names[i] = fmt.Sprintf("%s_%d", name, n)
		}
	}
	return names
}

func readRow(rows *sql.Rows, types []string) ([]jsonvalue.Raw, error) {
	values, targets := make([]any, len(types)), make([]any, len(types))
	for i := range values {
		targets[i] = &values[i]
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, err
	}
	row := make([]jsonvalue.Raw, len(values))
	for i, value := range values {
		if text, ok := value.(string); ok && types[i] == "JSON" && jsonvalue.Raw(text).IsValid() {
			row[i] = jsonvalue.Raw(text)
		} else if day, ok := value.(time.Time); ok && types[i] == "DATE" {
			row[i] = jsonvalue.Quote(day.Format(time.DateOnly))
		} else {
			row[i] = jsonvalue.Encode(toJSONValue(value))
		}
	}
	return row, nil
}

// toJSONValue converts a value from the DuckDB driver to a JSON value.
func toJSONValue(value any) any {
	switch v := value.(type) {
	case nil, bool, string:
		return v
	case int8, int16, int32, int64, uint8, uint16, uint32, uint64, *big.Int, duckdb.Decimal:
		return jsonvalue.Number(fmt.Sprint(v))
	case float32:
		return toJSONValue(float64(v))
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v)
		}
		text, _ := json.Marshal(v) // any finite number can be written
		return jsonvalue.Number(text)
	case time.Time:
		return v.UTC().Format("2006-01-02T15:04:05.000Z")
	case []any:
		for i, item := range v {
			v[i] = toJSONValue(item)
		}
		return v
	case map[string]any:
		for key, item := range v {
			v[key] = toJSONValue(item)
		}
		return v
	case duckdb.OrderedMap:
		object, items := jsonvalue.Object{}, v.Values()
		for i, key := range v.Keys() {
			object[fmt.Sprint(toJSONValue(key))] = toJSONValue(items[i])
		}
		return object
	case duckdb.Union:
		return toJSONValue(v.Value)
	default:
		return fmt.Sprint(v)
	}
}

// queryInto runs one of this package's own queries and stores its rows, by column name, in a slice of structs.
func queryInto[T any](ctx context.Context, d *DB, slice *[]T, text string) error {
	table, err := d.table(ctx, text)
	if err != nil {
		return err
	}
	for row, err := range table.Rows {
		if err != nil {
			return err
		}
		var item T
		if err := json.Unmarshal(table.Object(row), &item); err != nil {
			return err
		}
		*slice = append(*slice, item)
	}
	return nil
}
