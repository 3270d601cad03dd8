package audit

import (
	"iter"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// The results of package query are declared here, so that the packages which display them need not import DuckDB.

// Table is the answer to a query. Each cell is JSON, and no two columns have the same name.
type Table struct {
	Columns []string
	Rows    iter.Seq2[[]jsonvalue.Raw, error]
}

// Object writes a row as a JSON object, with the columns in order.
func (t *Table) Object(row []jsonvalue.Raw) jsonvalue.Raw {
	object := jsonvalue.Raw{'{'}
	for i, cell := range row {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(jsonvalue.AppendQuote(object, t.Columns[i]), ':'), cell...)
	}
	return append(object, '}')
}

// Stats sums up the calls of a period.
type Stats struct {
	From    trace.Millis `json:"from,omitzero"`
	To      trace.Millis `json:"to,omitzero"`
	Summary Summary      `json:"summary"`

	ByTool    []Usage `json:"by_tool"`
	ByVersion []Usage `json:"by_version"`
	ByAgent   []Usage `json:"by_agent"`
	// ByRole counts a call under each of its caller's roles.
	ByRole []Usage `json:"by_role"`

	Codes    []Tally `json:"codes"`
	Refusals []Tally `json:"refusals"`
	Observed []Tally `json:"observed"` // what enforcing would have stopped

	PerTrace []Spread     `json:"per_trace"`
	Heaviest []TraceUsage `json:"heaviest_traces"`

	Shadowed []Shadowed `json:"shadowed"`
	Canaries []Canary   `json:"canaries"`

	// Series holds the calls in each BucketMS of the period that had any.
	BucketMS int64    `json:"bucket_ms"`
	Series   []Bucket `json:"series"`
}

// Usage sums up some calls. Refused ones were denied, rejected or rate limited, and
// errors are permitted ones that failed. The percentiles are over calls that reached their
// tool, in milliseconds.
type Usage struct {
	Name    string   `json:"name,omitzero"`
	Version string   `json:"version,omitzero"`
	Calls   int      `json:"calls"`
	Refused int      `json:"refused"`
	Errors  int      `json:"errors"`
	P50     *float64 `json:"p50_ms"`
	P95     *float64 `json:"p95_ms"`
	P99     *float64 `json:"p99_ms"`
}

// Summary sums up a whole period.
type Summary struct {
	Usage
	Unknown    int     `json:"unknown_outcomes"`
	Traces     int     `json:"traces"`
	ModelSteps int     `json:"model_steps"`
	Tokens     int     `json:"tokens"`
	Cost       float64 `json:"cost"`
}

// Tally counts the calls with a code, or with a code and a deciding policy.
type Tally struct {
	Policy string `json:"policy,omitzero"`
	Code   string `json:"code"`
	Calls  int    `json:"calls"`
}

// Spread says how one measure varies between traces.
type Spread struct {
	Measure string  `json:"measure"`
	Mean    float64 `json:"mean"`
	P50     float64 `json:"p50"`
	P95     float64 `json:"p95"`
	P99     float64 `json:"p99"`
	Max     float64 `json:"max"`
}

// TraceUsage is what one trace used.
type TraceUsage struct {
	TraceID    string  `json:"trace_id"`
	Calls      int     `json:"calls"`
	ModelSteps int     `json:"model_steps"`
	Tokens     int     `json:"tokens"`
	Cost       float64 `json:"cost"`
}

// Shadowed is one of the commonest sets of arguments that a shadow tool would have been sent.
type Shadowed struct {
	Tool       string        `json:"tool_name"`
	ToolCalls  int           `json:"tool_calls"`
	Parameters jsonvalue.Raw `json:"parameters"`
	Calls      int           `json:"calls"`
}

// Canary is the use of one version of a tool that is being rolled out.
type Canary struct {
	Usage
	Track string `json:"track"` // stable or canary
}

// Bucket is the calls of a stretch of time.
type Bucket struct {
	Usage
	Start trace.Millis `json:"start"`
}
