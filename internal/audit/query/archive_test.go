package query

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/minio/minio-go/v7"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/audittest"
	"github.com/dogwood-cli/dogwood/internal/audit/evidence"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// network stands between Dogwood and the S3 server, to watch it and to fail.
type network struct {
	down, garbles atomic.Bool
	refused       atomic.Int64
	// touched holds the days of the files that were read, and bulk those of which
	// more than a footer or a filter was.
	touched, bulk sync.Map
}

func newNetwork(t *testing.T) *network {
	n := &network{}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(os.Getenv("AWS_ENDPOINT_URL"))))
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method == http.MethodGet && r.StatusCode < 300 && strings.HasSuffix(r.Request.URL.Path, ".parquet") {
			day := filepath.Base(filepath.Dir(r.Request.URL.Path))
			if n.touched.Store(day, true); r.ContentLength > 10<<10 {
				n.bulk.Store(day, true)
			}
			if n.garbles.Load() {
				r.Body.Close()
				r.Body = io.NopCloser(bytes.NewReader(make([]byte, r.ContentLength)))
			}
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n.down.Load() {
			n.refused.Add(1)
			http.Error(w, "down", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	return n
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func verdict(t *testing.T, head string, places ...string) *audit.Verdict {
	log := must(audit.OpenSource(t.Context(), places, nil))
	defer log.Close()
	return must(log.Verify(t.Context(), head))
}

func archived(t *testing.T, s3 *minio.Client, prefix string) (files []minio.ObjectInfo) {
	for found := range s3.ListObjectsIter(t.Context(), audittest.Bucket, minio.ListObjectsOptions{Prefix: prefix + "/date=", Recursive: true}) {
		files = append(files, must(found, found.Err))
	}
	return files
}

func TestArchive(t *testing.T) {
	s3 := audittest.S3(t)
	for name, test := range map[string]func(*testing.T, *minio.Client){
		"an outage loses nothing":                     testOutage,
		"a file stays until its copy is verified":     testUnverifiedCopy,
		"evidence follows the log, and expires there": testEvidence,
		"readers fetch only what they need":           testFetching,
		"verify, compact and retention cover it":      testUpkeep,
		"ClickHouse and DuckDB give the same answers": testEngines,
	} {
		t.Run(name, func(t *testing.T) { test(t, s3) })
	}
}

func testOutage(t *testing.T, _ *minio.Client) {
	n := newNetwork(t)
	n.down.Store(true)
	options := audit.Options{Dir: t.TempDir(), Archive: "s3://logs/outage"}
	write(options, call("a", trace.Success))
	l := must(audit.Open(options))
	defer l.Close()
	refused := n.refused.Load()
	add(l, call("b", trace.Success))
	eventually(t, "an upload was tried again", func() bool { return n.refused.Load() > refused })
	if l.Ready() != nil || len(tables(options.Dir)) != 1 {
		t.Fatalf("during the outage: %v, files %v", l.Ready(), tables(options.Dir))
	}
	n.down.Store(false)
	eventually(t, "the file was moved", func() bool { return len(tables(options.Dir)) == 0 })
	if both := verdict(t, "", options.Dir, options.Archive); !both.OK || both.Rows != 2 {
		t.Errorf("folder and archive gave %+v", both)
	}
	if local := verdict(t, "", options.Dir); !local.OK || local.Rows != 1 || !strings.Contains(fmt.Sprint(local.Notes), options.Archive) {
		t.Errorf("the folder alone gave %+v", local)
	}
}

func testUnverifiedCopy(t *testing.T, _ *minio.Client) {
	n := newNetwork(t)
	n.garbles.Store(true)
	options := audit.Options{Dir: t.TempDir(), Archive: "s3://logs/garbled"}
	write(options, call("a", trace.Success))
	if len(tables(options.Dir)) != 1 {
		t.Fatal("a file was removed whose copy differs")
	}
	n.garbles.Store(false)
	write(options)
	if v := verdict(t, "", options.Archive); len(tables(options.Dir)) != 0 || !v.OK || v.Rows != 1 {
		t.Errorf("files %v, verdict %+v", tables(options.Dir), v)
	}
}

func testEvidence(t *testing.T, _ *minio.Client) {
	t.Setenv(evidence.IdentityVariable, must(age.GenerateX25519Identity()).String())
	options := audit.Options{Dir: t.TempDir(), Archive: "s3://logs/evidence", Evidence: settings.Evidence{On: true, Keep: time.Hour, MaxBytes: 1 << 20}}
	r := call("a", trace.Success)
	r.Unsealed = &trace.Evidence{Result: []byte(`{"status":"paid"}`)}
	write(audit.Options{Dir: options.Dir, Archive: options.Archive, Evidence: settings.Evidence{On: true, MaxBytes: 1 << 20}}, r)
	result := func() string {
		log := must(audit.OpenSource(t.Context(), []string{options.Archive}, nil))
		defer log.Close()
		r := must(log.Timeline(t.Context(), "t")).Steps[0]
		if err := must(log.Evidence(t.Context(), "")).Open(t.Context(), r); err != nil {
			return err.Error()
		}
		return string(r.Unsealed.Result)
	}
	if got, left := result(), must(os.ReadDir(filepath.Join(options.Dir, "evidence"))); got != `{"status":"paid"}` || len(left) > 0 {
		t.Errorf("the archive has %s, and the folder %v", got, left)
	}
	must(audit.Compact(t.Context(), []string{options.Archive}, options))
	if got := result(); !strings.Contains(got, "expired") || !verdict(t, "", options.Archive).OK {
		t.Errorf("after it expired: %s", got)
	}
}

// spread sends traffic through three gateways, each with a folder of its own. A
// refund's intent goes through one and its outcome through the next.
func spread(t *testing.T, place string, records []*trace.Record) {
	var logs []*audit.Log
	for range 3 {
		logs = append(logs, must(audit.Open(audit.Options{Dir: t.TempDir(), Archive: place, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})))
	}
	for i, r := range records {
		if r.RequestID != "" && i%10 == 0 {
			check(logs[(i+1)%3].Intent(t.Context(), r))
		}
		add(logs[i%3], r)
	}
	for _, l := range logs {
		check(l.Close())
	}
}

func testFetching(t *testing.T, _ *minio.Client) {
	const place = "s3://logs/fetch"
	records := slices.Collect(audittest.Traffic(12_000, noon, 4*24*time.Hour))
	spread(t, place, records)
	n := newNetwork(t)
	steps := 0
	log := must(audit.OpenSource(t.Context(), []string{place}, func(int, int) { steps++ }))
	defer log.Close()
	var got []*trace.Record
	for r, err := range log.Trace(t.Context(), records[6_000].TraceID) {
		got = append(got, must(r, err))
	}
	want := slices.DeleteFunc(slices.Clone(records), func(r *trace.Record) bool { return r.SessionID != records[6_000].SessionID })
	if !reflect.DeepEqual(got, want) || len(want) < 4 || steps == 0 {
		t.Errorf("got %d records, want the session's %d in order; progress was shown %d times", len(got), len(want), steps)
	}
	var days []any
	for day := range n.bulk.Range {
		days = append(days, day)
	}
	if fmt.Sprint(days) != "[date=2026-01-29]" {
		t.Errorf("a trace of January 29 fetched rows of %v", days)
	}

	n.touched.Clear()
	wantAnswer(t, openDB(t, audit.Window{Since: noon.Add(-8 * time.Hour)}, place), "SELECT count(*) AS n FROM audit", `{"n":1000}`)
	for day := range n.touched.Range {
		if day != "date=2026-01-31" {
			t.Errorf("a query of the last hours read %s", day)
		}
	}
}

func testUpkeep(t *testing.T, s3 *minio.Client) {
	const place = "s3://logs/upkeep"
	for range 2 {
		options := audit.Options{Dir: t.TempDir(), Archive: place}
		for _, at := range []time.Time{noon, noon, time.Now(), time.Now()} {
			write(options, &trace.Record{ToolName: "refund", Timestamp: trace.At(at)})
		}
	}
	before := verdict(t, "", place)
	if !before.OK || len(before.Chains) != 2 || before.Files != 8 {
		t.Fatalf("the verdict is %+v", before)
	}
	done := must(audit.Compact(t.Context(), []string{place}, audit.Options{Retention: 24 * time.Hour}))
	files := archived(t, s3, "upkeep")
	if after := verdict(t, before.Head, place); !after.OK || after.Head != before.Head || done.Expired != 4 || len(files) != 2 {
		t.Fatalf("compact did %+v and left %d files: %+v", done, len(files), after)
	}
	check(s3.RemoveObject(t.Context(), audittest.Bucket, files[1].Key, minio.RemoveObjectOptions{}))
	if v := verdict(t, "", place); v.OK {
		t.Error("a gateway's only file was removed unseen")
	}
}

func testEngines(t *testing.T, s3 *minio.Client) {
	const place = "s3://logs/engines"
	engine := audittest.ClickHouse(t)
	records := slices.Collect(audittest.Traffic(2000, noon, 30*time.Hour))
	spread(t, place, records)
	// One gateway leaves a merged file beside those that it replaces, as during a merge.
	options := audit.Options{Dir: t.TempDir(), Archive: place}
	check(os.CopyFS(options.Dir, os.DirFS("../testdata/frozen/v1-definitions"))) // Its file lacks the newer columns.
	write(options, call("lost", trace.Unknown))
	write(options, call("kept", trace.Success))
	small := map[string][]byte{}
	for _, file := range archived(t, s3, "engines") {
		small[file.Key] = must(io.ReadAll(must(s3.GetObject(t.Context(), audittest.Bucket, file.Key, minio.GetObjectOptions{}))))
	}
	must(audit.Compact(t.Context(), []string{place}, audit.Options{}))
	for key, data := range small {
		must(s3.PutObject(t.Context(), audittest.Bucket, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{}))
	}

	log := must(audit.OpenSource(t.Context(), []string{place}, nil))
	defer log.Close()
	const counts = "SELECT kind, execution_status, count(*) AS n, count(DISTINCT call_id) AS ids FROM audit GROUP BY 1, 2 ORDER BY 1, 2;"
	for _, window := range []audit.Window{{}, {Since: noon.Add(-5 * time.Hour)}, {Since: noon.AddDate(2, 0, 0)}} {
		db := openDB(t, window, place)
		wantAnswer(t, db, counts, text(ClickHouse(t.Context(), engine, log, window, counts)))
	}
	db := openDB(t, audit.Window{}, place)
	wantAnswer(t, db, "SELECT count(*) AS n FROM audit", `{"n":2003}`)
	const endings = "SELECT v, ending, count(*) AS n, sum(coalesce(length(masked_places), 0)) AS masked FROM audit GROUP BY 1, 2 ORDER BY 1, 2"
	wantAnswer(t, db, endings, text(ClickHouse(t.Context(), engine, log, audit.Window{}, endings)))
	const values = "SELECT timestamp, roles, parameters, needs_confirmation, cost, budget_used.calls AS used FROM audit WHERE seq = 3 ORDER BY call_id LIMIT 20"
	wantAnswer(t, db, values, text(ClickHouse(t.Context(), engine, log, audit.Window{}, values)))
	const none = "SELECT * FROM audit LIMIT 0"
	theirs, ours := must(ClickHouse(t.Context(), engine, log, audit.Window{}, none)), must(db.Select(t.Context(), none))
	if text(theirs, nil)+text(ours, nil) != "" || !slices.Equal(theirs.Columns, ours.Columns) {
		t.Errorf("ClickHouse has the columns %v, and DuckDB %v", theirs.Columns, ours.Columns)
	}
	for _, sql := range []string{"DROP TABLE audit", "SELECT nothing FROM audit", "SELECT (1"} {
		if got := text(ClickHouse(t.Context(), engine, log, audit.Window{}, sql)); !strings.HasPrefix(got, "error") || strings.Contains(got, os.Getenv("AWS_SECRET_ACCESS_KEY")) {
			t.Errorf("%s gave %s", sql, got)
		}
	}

	// The printed definitions rely on the server's own credentials, here its environment.
	for statement := range strings.SplitSeq(strings.TrimSuffix(ClickHouseSchema(must(archive.Parse(place))), ";\n"), ";\n") {
		must(post(t.Context(), must(url.Parse(engine)), statement)).Close()
	}
	address := must(url.Parse(engine + "?default_format=JSONCompactEachRowWithNames&output_format_json_quote_64bit_integers=0"))
	wantAnswer(t, db, counts, text(readTable(must(post(t.Context(), address, counts)))))
}
