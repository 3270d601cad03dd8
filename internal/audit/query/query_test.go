package query

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/audittest"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// write runs one gateway's life. A record whose status is UNKNOWN is an intent.
func write(options audit.Options, records ...*trace.Record) {
	l := must(audit.Open(options))
	add(l, records...)
	check(l.Close())
}

func add(l *audit.Log, records ...*trace.Record) {
	for _, r := range records {
		if r.ExecutionStatus == trace.Unknown {
			check(l.Intent(context.Background(), r))
		} else {
			check(l.Record(context.Background(), r))
		}
	}
}

func call(id, status string) *trace.Record {
	return &trace.Record{CallID: id, TraceID: "t", Timestamp: trace.At(noon), ToolName: "refund", ExecutionStatus: status}
}

func openDB(tb testing.TB, w audit.Window, places ...string) *DB {
	log := must(audit.OpenSource(tb.Context(), places, nil))
	tb.Cleanup(log.Close)
	db := must(Open(tb.Context(), log, w))
	tb.Cleanup(db.Close)
	return db
}

// text gives a table's rows as JSON objects, one after another.
func text(table *audit.Table, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var all []byte
	for row, err := range table.Rows {
		if err != nil {
			return "error: " + err.Error()
		}
		all = append(all, table.Object(row)...)
	}
	return string(all)
}

func wantAnswer(t *testing.T, db *DB, sql, want string) {
	t.Helper()
	if got := text(db.Select(t.Context(), sql)); got != want {
		t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

func tables(dir string) []string {
	return must(filepath.Glob(filepath.Join(dir, "date=*", "*.parquet")))
}

func TestTheViewHasOneRowACall(t *testing.T) {
	options := audit.Options{Dir: filepath.Join(t.TempDir(), "it's [a] log*?")}
	write(options, call("sealed", trace.Success), call("late", trace.Unknown), call("lost", trace.Unknown), call("live", trace.Unknown))
	write(options, call("late", trace.Failure))
	l := must(audit.Open(options))
	defer l.Close()
	add(l, call("live", trace.Success), call("running", trace.Unknown))
	wantAnswer(t, openDB(t, audit.Window{}, options.Dir),
		"SELECT string_agg(call_id || ' ' || execution_status, ', ' ORDER BY call_id) AS s FROM audit WHERE kind = 'call'",
		`{"s":"late FAILURE, live SUCCESS, lost UNKNOWN, running UNKNOWN, sealed SUCCESS"}`)
}

func TestColumnsAreEasyToQuery(t *testing.T) {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("../testdata/frozen/v1")))
	db := openDB(t, audit.Window{}, dir)
	for sql, want := range map[string]string{
		"SELECT roles, context_tags, budget_used.repeats, needs_confirmation, timestamp FROM audit WHERE 'a' IN roles AND context_tags['app'] = 'web';": `{"roles":["b","a"],"context_tags":{"app":"web","语言":""},"repeats":5,"needs_confirmation":false,"timestamp":"2026-01-31T12:00:00.000Z"}`,
		"SELECT roles, context_tags, budget_used, needs_confirmation, seq FROM audit WHERE kind = 'model'":                                              `{"roles":null,"context_tags":null,"budget_used":null,"needs_confirmation":null,"seq":null}`,
		"SELECT parameters, parameters->>'card' AS card FROM audit WHERE call_id = 'c'":                                                                 `{"parameters":"{\"amount\":19.90,\"card\":\"***\"}","card":"***"}`,
		"FROM audit SELECT timestamp::DATE AS day, sum(seq) AS n WHERE timestamp >= '2026-01-31 12:00' GROUP BY 1 -- done":                              `{"day":"2026-01-31","n":3}`,
		`SELECT '{"n":12345678901234567890123}'::JSON AS j, 1.50 AS j, 'nan'::DOUBLE AS x, INTERVAL 90 SECOND AS i; -- it's`:                            `{"j":{"n":12345678901234567890123},"j_1":1.5,"x":"NaN","i":"00:01:30"}`,
		"SELECT role FROM audit, unnest(roles) r(role) ORDER BY 1":                                                                                      `{"role":"a"}{"role":"b"}`,
		"SELECT count(*) AS n FROM (DESCRIBE audit)":                                                                                                    fmt.Sprintf(`{"n":%d}`, len(table.Columns())),
	} {
		wantAnswer(t, db, sql, want)
	}
}

func TestFilesOfBothFormatsAreOneView(t *testing.T) {
	options := audit.Options{Dir: t.TempDir()}
	check(os.CopyFS(options.Dir, os.DirFS("../testdata/frozen/v1")))
	write(options, &trace.Record{V: 2, ToolName: "refund", Stage: "policy", Ending: "refused", MaskedPlaces: []string{"/parameters/card"}})
	wantAnswer(t, openDB(t, audit.Window{}, options.Dir), "SELECT v, stage, ending, masked_places, count(*) AS n FROM audit GROUP BY ALL ORDER BY v",
		`{"v":1,"stage":null,"ending":null,"masked_places":null,"n":4}{"v":2,"stage":"policy","ending":"refused","masked_places":["/parameters/card"],"n":1}`)
}

func TestAnEmptyLogIsAnEmptyView(t *testing.T) {
	db := openDB(t, audit.Window{}, filepath.Join(t.TempDir(), "absent"))
	wantAnswer(t, db, "SELECT count(tool_name) AS n FROM audit", `{"n":0}`)
	if stats := must(db.Stats(t.Context())); stats.Summary.Calls != 0 || stats.Summary.P50 != nil {
		t.Errorf("the summary is %+v", stats.Summary)
	}
}

func TestAQueryCanOnlyReadTheLog(t *testing.T) {
	dir, other := t.TempDir(), filepath.Join(t.TempDir(), "other.csv")
	check(os.WriteFile(other, []byte("private\n"), 0o600))
	write(audit.Options{Dir: dir}, call("a", trace.Success))
	file := tables(dir)[0]
	before := must(os.ReadFile(file))
	db := openDB(t, audit.Window{}, dir)
	for sql, want := range map[string]string{
		"COPY (SELECT 1) TO " + literal(file):                  "only one SELECT",
		"SELECT 1; COPY (SELECT 1) TO " + literal(file):        "only one SELECT",
		"EXPLAIN ANALYZE COPY audit TO " + literal(file):       "only one SELECT",
		"FROM query(" + literal("DROP VIEW audit") + ")":       "query is not available",
		"SELECT 1; SELECT 2":                                   "only one SELECT",
		"DROP VIEW audit":                                      "only one SELECT",
		"SET enable_external_access = true":                    "only one SELECT",
		"":                                                     "only one SELECT",
		"FROM read_text(" + literal(other) + ")":               "no other file",
		"FROM " + literal(other):                               "no other file",
		"FROM glob(" + literal(filepath.Dir(other)+"/*") + ")": "no other file",
		"SELECT (FROM Enable_Logging(storage = 'file', storage_path = " + literal(filepath.Dir(other)) + "))": "not available",
		"SELEC 1":                "syntax error",
		"SELECT tool FROM audit": "tool_name",
	} {
		if got := text(db.Select(t.Context(), sql)); !strings.HasPrefix(got, "error") || !strings.Contains(got, want) {
			t.Errorf("%s gave %s", sql, got)
		}
	}
	if _, err := db.Sessions(t.Context(), "true); DROP VIEW audit; SELECT (1"); err == nil {
		t.Error("a condition held a second statement")
	}
	wantAnswer(t, db, "SELECT count(*) AS n FROM audit", `{"n":1}`)
	if !bytes.Equal(before, must(os.ReadFile(file))) || len(must(os.ReadDir(filepath.Dir(other)))) != 1 {
		t.Error("a query wrote a file")
	}
}

func TestADamagedFileIsNamed(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut":   func(data []byte) []byte { return data[:len(data)/2] },
		"empty": func([]byte) []byte { return nil },
		"one letter in a page": func(data []byte) []byte {
			return bytes.Replace(data, []byte("refund"), []byte("refunD"), 1)
		},
	} {
		dir := t.TempDir()
		write(audit.Options{Dir: dir}, call("a", trace.Success))
		write(audit.Options{Dir: dir}, call("b", trace.Success))
		file := tables(dir)[1]
		check(os.WriteFile(file, damage(must(os.ReadFile(file))), 0o600))
		log := must(audit.OpenSource(t.Context(), []string{dir}, nil))
		db, err := Open(t.Context(), log, audit.Window{})
		got := fmt.Sprint(err)
		if err == nil {
			got = text(db.Select(t.Context(), "SELECT tool_name FROM audit"))
			db.Close()
		}
		log.Close()
		if !strings.Contains(got, file) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestStatsAgreeWithTheRecords(t *testing.T) {
	dir := t.TempDir()
	records := slices.Collect(audittest.Traffic(3000, noon, 72*time.Hour))
	write(audit.Options{Dir: dir}, records...)
	window := audit.Window{Since: noon.Add(-30 * time.Hour), Until: noon.Add(-time.Hour)}
	stats := must(openDB(t, window, dir).Stats(t.Context()))

	outcomes, roles, traces := map[audit.Outcome]int{}, map[string]int{}, map[string]int{}
	var took []float64
	for _, r := range records {
		if at := r.Timestamp.Time(); at.Before(window.Since) || !at.Before(window.Until) {
			continue
		}
		outcomes[audit.OutcomeOf(r)]++
		traces[r.TraceID] += int(r.InputTokens + r.OutputTokens)
		if r.IsModel() {
			continue
		}
		for _, role := range r.Roles {
			roles[role]++
		}
		if !r.Denied() {
			took = append(took, r.ExecutionDurationMS)
		}
	}
	slices.Sort(took)
	sum, inSeries, most := stats.Summary, 0, 0
	for _, bucket := range stats.Series {
		inSeries += bucket.Calls
	}
	for _, tokens := range traces {
		most = max(most, tokens)
	}
	calls := outcomes[audit.OutcomeOK] + outcomes[audit.OutcomeRefused] + outcomes[audit.OutcomeError]
	got := []int{sum.Calls, inSeries, sum.Refused, stats.Refusals[0].Calls, sum.Errors, sum.ModelSteps, sum.Traces, stats.ByRole[1].Calls, int(stats.PerTrace[2].Max)}
	want := []int{calls, calls, outcomes[audit.OutcomeRefused], outcomes[audit.OutcomeRefused], outcomes[audit.OutcomeError], outcomes[audit.OutcomeModel], len(traces), roles["customer_service"], most}
	if !slices.Equal(got, want) || slices.Contains(want, 0) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
	if at := (len(took) - 1) * 95 / 100; *sum.P95 < took[at] || *sum.P95 > took[at+1] {
		t.Errorf("p95 is %g, want about %g", *sum.P95, took[at])
	}
}

func TestAConditionPicksWholeSessions(t *testing.T) {
	dir := t.TempDir()
	write(audit.Options{Dir: dir},
		&trace.Record{CallID: "1", SessionID: "s", UserID: "u1"},
		&trace.Record{CallID: "2", SessionID: "s", UserID: "u2"},
		&trace.Record{CallID: "3", SessionID: "s", UserID: "u1", Parameters: jsonvalue.Raw(`{"amount":900}`)})
	var ids []string
	for r, err := range must(openDB(t, audit.Window{}, dir).Sessions(t.Context(), "(parameters->>'amount')::INT > 500 -- large")) {
		ids = append(ids, must(r, err).CallID)
	}
	if !slices.Equal(ids, []string{"1", "3"}) {
		t.Errorf("got calls %v", ids)
	}
}
