package query

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// ClickHouse runs one SELECT through a server's HTTP interface. The query sees the log's archive as the table audit.
// The server reads the files; this process only lists them. The caller must read the table's rows exactly once.
func ClickHouse(ctx context.Context, server string, log *audit.Source, window audit.Window, text string) (*audit.Table, error) {
	address, err := url.Parse(server)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the engine must be the address of ClickHouse's HTTP interface, such as http://127.0.0.1:8123")
	}
	bucket, keys, err := log.Archived(window)
	if err != nil {
		return nil, err
	}
	// The query is wrapped as a subquery, where anything but a SELECT is a syntax error.
	statement := fmt.Sprintf("WITH stored AS (SELECT * FROM %s), audit AS (%s)\nSELECT * FROM (\n%s\n)",
		storedFiles(bucket, keys), oneRowPerCall(within(window, "fromUnixTimestamp64Milli(toInt64(%d))")), strings.TrimRight(text, "; \t\r\n"))

	settings := address.Query()
	for name, value := range map[string]string{
		"readonly": "2", "wait_end_of_query": "1", "max_query_size": strconv.Itoa(len(statement) + 1<<18),
		"default_format": "JSONCompactEachRowWithNames", "date_time_output_format": "iso",
		"output_format_json_quote_64bit_integers": "0", "output_format_json_escape_forward_slashes": "0",
	} {
		settings.Set(name, value)
	}
	address.RawQuery = settings.Encode()
	body, err := post(ctx, address, statement)
	if err != nil {
		return nil, fmt.Errorf("ClickHouse at %s: %w", address.Host, err)
	}
	return readTable(body)
}

// storedFiles returns a table function that names each file. If a file is merged away in the meantime, the query then fails.
// With a glob, its rows could be missed or counted twice.
func storedFiles(bucket archive.Address, keys []string) string {
	structure := clickHouseText(definitions(clickHouseTypes, ", "))
	if len(keys) == 0 {
		return "null(" + structure + ")"
	}
	files := keys[0]
	if len(keys) > 1 {
		files = "{" + strings.Join(keys, ",") + "}"
	}
	arguments := []string{clickHouseText(bucket.URL() + files)}
	if os.Getenv("AWS_ACCESS_KEY_ID") != "" {
		for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
			if value := os.Getenv(name); value != "" {
				arguments = append(arguments, clickHouseText(value))
			}
		}
	}
	return "s3(" + strings.Join(arguments, ", ") + ", 'Parquet', " + structure + ")"
}

func post(ctx context.Context, address *url.URL, statement string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), strings.NewReader(statement))
	if err != nil {
		return nil, err
	}
	// The statement may contain AWS keys, so it must not follow a redirect to another server.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the address, which may hold a password
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // Even a partial body is the best explanation that there is.
	message := string(bytes.TrimSpace(said))
	for _, name := range []string{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		if secret := os.Getenv(name); secret != "" {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	// After these words ClickHouse repeats the whole statement, most of which is the view's definition.
	message, _, _ = strings.Cut(message, " in scope WITH ")
	return nil, fmt.Errorf("%s: %.1000s", response.Status, message)
}

func readTable(body io.ReadCloser) (*audit.Table, error) {
	decoder := jsontext.NewDecoder(body, jsontext.AllowInvalidUTF8(true))
	var names []string
	if err := json.UnmarshalDecode(decoder, &names); err != nil {
		body.Close()
		return nil, fmt.Errorf("the engine did not answer as ClickHouse does: %w", err)
	}
	return &audit.Table{Columns: uniqueNames(names), Rows: func(yield func([]jsonvalue.Raw, error) bool) {
		defer body.Close()
		for {
			var row []jsonvalue.Raw
			err := json.UnmarshalDecode(decoder, &row)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil || len(row) != len(names) {
				yield(nil, errors.Join(errors.New("ClickHouse's answer broke off"), err))
				return
			}
			if !yield(row, nil) {
				return
			}
		}
	}}, nil
}
