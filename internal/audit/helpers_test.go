package audit

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

// call is the nth call of a log in which a trace has two calls and a session two traces.
func call(n int) *trace.Record {
	return &trace.Record{
		V: 1, TraceID: fmt.Sprint("t", n/2), SessionID: fmt.Sprint("s", n/4), CallID: fmt.Sprint("c", n),
		Timestamp: trace.At(noon) + trace.Millis(n), UserID: "u1", ToolName: "refund", Code: "OK",
		Parameters: jsonvalue.Raw(fmt.Sprintf(`{"amount":%d}`, n)), ExecutionStatus: trace.Success,
	}
}

func calls(from, to int) (records []*trace.Record) {
	for n := from; n < to; n++ {
		records = append(records, call(n))
	}
	return records
}

func unknown(r *trace.Record) *trace.Record {
	r.ExecutionStatus = trace.Unknown
	return r
}

// must fails the test that it is called in, by a panic that names the error.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openLog(tb testing.TB, options Options, changes ...func(*tuning)) *Log {
	tb.Helper()
	tuned := defaultTuning
	tuned.tick = 5 * time.Millisecond
	for _, change := range changes {
		change(&tuned)
	}
	l := must(open(options, tuned))
	tb.Cleanup(func() { _ = l.Close() })
	return l
}

func record(l *Log, records ...*trace.Record) {
	for _, r := range records {
		check(l.Record(context.Background(), r))
	}
}

// run is one gateway's life: it leaves one more sealed file. It does no upkeep.
func run(tb testing.TB, dir string, records ...*trace.Record) {
	tb.Helper()
	l := openLog(tb, Options{Dir: dir}, noUpkeep)
	record(l, records...)
	check(l.Close())
}

func noUpkeep(t *tuning) { t.upkeepEvery = 0 }

// crash leaves a log's files as the death of its process would.
func crash(l *Log) {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.stop()
	l.workers.Wait()
	for _, s := range l.segments {
		s.File.Close()
	}
	l.chain.release()
}

func collect(records Records) (all []*trace.Record, err error) {
	for r, err := range records {
		if err != nil {
			return all, err
		}
		all = append(all, r)
	}
	return all, nil
}

func tryRead(places ...string) ([]*trace.Record, error) {
	s, err := OpenSource(context.Background(), places, nil)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return collect(s.Within(context.Background(), Window{}))
}

func readAll(places ...string) []*trace.Record { return must(tryRead(places...)) }

func verify(head string, places ...string) *Verdict {
	s := must(OpenSource(context.Background(), places, nil))
	defer s.Close()
	return must(s.Verify(context.Background(), head))
}

func wantSound(tb testing.TB, places ...string) string {
	tb.Helper()
	verdict := verify("", places...)
	if !verdict.OK {
		tb.Fatalf("verify found %+v", verdict.Problems)
	}
	return verdict.Head
}

func wantRecords(tb interface {
	Helper()
	Fatalf(string, ...any)
}, got, want []*trace.Record) {
	tb.Helper()
	if len(got) != len(want) {
		tb.Fatalf("got %d records, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			tb.Fatalf("record %d:\n got %+v\nwant %+v", i, got[i], want[i])
		}
	}
}

func tablesIn(dir string) []string {
	return must(filepath.Glob(filepath.Join(dir, "date=*", "*.parquet")))
}

func journalsIn(dir string) []string {
	return must(filepath.Glob(filepath.Join(dir, "journal", "*.journal")))
}

func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("it never happened that %s", what)
		}
	}
}
