package query

import (
	"cmp"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/audit/audittest"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

var (
	sizes   = flag.String("audit.records", "100000", "the sizes of the logs in BenchmarkLog, such as 1000000,10000000")
	keepDir = flag.String("audit.keep", "", "a folder in which BenchmarkLog keeps its logs, and finds them on a later run")
)

// BenchmarkLog measures a month's log that the real writer made. Each operation
// starts from nothing, as a command does.
func BenchmarkLog(b *testing.B) {
	for size := range strings.SplitSeq(*sizes, ",") {
		b.Run(size, func(b *testing.B) { benchmarkLog(b, must(strconv.Atoi(size))) })
	}
}

// monthsLog returns a log of count records, and the id of a trace in the middle of it.
// The id goes in a file beside the log, which also marks it as complete.
func monthsLog(b *testing.B, count int) (dir, wanted string) {
	dir = filepath.Join(cmp.Or(*keepDir, b.TempDir()), strconv.Itoa(count))
	if id, err := os.ReadFile(dir + ".trace"); err == nil {
		return dir, string(id)
	}
	check(os.RemoveAll(dir))
	l := must(audit.Open(audit.Options{Dir: dir}))
	n := 0
	for r := range audittest.Traffic(count, noon, 30*24*time.Hour) {
		// Few have an intent, because each waits for the disk and most leave no row.
		if r.RequestID != "" && n%1000 == 0 {
			check(l.Intent(b.Context(), r))
		}
		check(l.Record(b.Context(), r))
		if n++; n >= count/2 && wanted == "" && r.ToolName != "" {
			wanted = r.TraceID
		}
	}
	check(l.Close())
	check(os.WriteFile(dir+".trace", []byte(wanted), 0o600))
	return dir, wanted
}

func benchmarkLog(b *testing.B, count int) {
	dir, wanted := monthsLog(b, count)
	var size int64
	for _, file := range tables(dir) {
		size += must(os.Stat(file)).Size()
	}

	dogwood := func(sql string) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				log := must(audit.OpenSource(b.Context(), []string{dir}, nil))
				db := must(Open(b.Context(), log, audit.Window{}))
				if answer := text(db.Select(b.Context(), sql)); !strings.HasPrefix(answer, "{") {
					b.Fatal(answer)
				}
				db.Close()
				log.Close()
			}
		}
	}
	plainDuckDB := func(text string) func(*testing.B) {
		text = strings.Replace(text, "FROM audit", "FROM read_parquet("+literal(filepath.Join(dir, "date=*", "*.parquet"))+")", 1)
		return func(b *testing.B) {
			for b.Loop() {
				db := must(sql.Open("duckdb", ""))
				rows := must(db.Query(text))
				for rows.Next() {
				}
				check(rows.Err())
				db.Close()
			}
		}
	}
	const groupBy = "SELECT tool_name, code, count(*), avg(execution_duration_ms) FROM audit GROUP BY ALL"
	b.Run("group-by/dogwood", dogwood(groupBy))
	b.Run("group-by/plain-duckdb", plainDuckDB(groupBy))
	b.Run("trace/dogwood", func(b *testing.B) {
		for b.Loop() {
			log := must(audit.OpenSource(b.Context(), []string{dir}, nil))
			must(log.Timeline(b.Context(), wanted))
			log.Close()
		}
		b.ReportMetric(float64(size)/float64(count), "bytes/record")
	})
	b.Run("trace/plain-duckdb", plainDuckDB(fmt.Sprintf(
		"WITH a AS NOT MATERIALIZED (SELECT * FROM audit) SELECT * FROM a WHERE session_id IN (SELECT session_id FROM a WHERE trace_id = %s)", literal(wanted))))
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			log := must(audit.OpenSource(b.Context(), []string{dir}, nil))
			if v := must(log.Verify(b.Context(), "")); !v.OK || v.Rows < int64(count) {
				b.Fatalf("%+v", v)
			}
			log.Close()
		}
	})
}

// BenchmarkRecord measures what a call pays, without and with sealing, beside
// appending the same record to a file as a line of JSON.
func BenchmarkRecord(b *testing.B) {
	var records []*trace.Record
	for r := range audittest.Traffic(50_000, noon, time.Minute) {
		records = append(records, r)
	}
	for _, name := range []string{"journal", "sealed"} {
		b.Run(name, func(b *testing.B) {
			l := must(audit.Open(audit.Options{Dir: b.TempDir()}))
			b.ReportAllocs()
			b.ResetTimer()
			for n := range b.N {
				check(l.Record(b.Context(), records[n%len(records)]))
			}
			if name == "journal" {
				b.StopTimer()
			}
			check(l.Close())
		})
	}
	b.Run("json-lines", func(b *testing.B) {
		file := must(os.Create(filepath.Join(b.TempDir(), "log")))
		defer file.Close()
		b.ReportAllocs()
		for n := 0; b.Loop(); n++ {
			must(file.Write(append(must(records[n%len(records)].Marshal()), '\n')))
		}
	})
}
