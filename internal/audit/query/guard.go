package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

var (
	errNotSelect = errors.New("only one SELECT can be run on the audit log")
	errOtherFile = errors.New("a query can read the view audit and no other file")
)

// tableFunctions lists the allowed table functions, which only generate rows.
// Others read files, run SQL from a string or change the database. For example, enable_logging can abort the process.
var tableFunctions = []string{"generate_series", "json_each", "json_tree", "range", "unnest"}

// checkSelect uses DuckDB's own parser to check that the text is one SELECT.
// The list of allowed paths is not enough, because COPY could overwrite any file that a query may read.
func (d *DB) checkSelect(ctx context.Context, text string) error {
	if strings.ContainsRune(text, 0) {
		return errors.New("the query holds a NUL character")
	}
	var answer string
	if err := d.db.QueryRowContext(ctx, `SELECT json_serialize_sql(?::VARCHAR)::VARCHAR`, text).Scan(&answer); err != nil {
		return err
	}
	var parsed struct {
		ErrorType  string `json:"error_type"`
		Message    string `json:"error_message"`
		Statements []any  `json:"statements"`
	}
	if err := json.Unmarshal([]byte(answer), &parsed); err != nil {
		return err
	}
	switch {
	case parsed.ErrorType == "parser":
		return errors.New(parsed.Message)
	case len(parsed.Statements) != 1:
		return errNotSelect
	}
	return checkTableFunctions(parsed.Statements)
}

func checkTableFunctions(node any) error {
	children, _ := node.([]any)
	if object, ok := node.(map[string]any); ok {
		function, _ := object["function"].(map[string]any)
		name, _ := function["function_name"].(string)
		if object["type"] == "TABLE_FUNCTION" && !slices.Contains(tableFunctions, strings.ToLower(name)) {
			return fmt.Errorf("%s is not available: %w; its table functions are %s", name, errOtherFile, strings.Join(tableFunctions, ", "))
		}
		children = slices.Collect(maps.Values(object))
	}
	for _, child := range children {
		if err := checkTableFunctions(child); err != nil {
			return err
		}
	}
	return nil
}
