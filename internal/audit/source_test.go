package audit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

func TestLookUpsGiveWholeSessionsAndNoOthers(t *testing.T) {
	testenv.Seed(t, 25)
	root := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		dir := must(os.MkdirTemp(root, ""))
		pick := func(values ...string) string { return rapid.SampledFrom(values).Draw(rt, "value") }
		logs := []*Log{openLog(t, Options{Dir: dir}, noUpkeep), openLog(t, Options{Dir: dir}, noUpkeep)}
		var all []*trace.Record
		for n := range rapid.IntRange(1, 30).Draw(rt, "calls") {
			r := call(n)
			r.Timestamp += trace.Millis(n/8) * dayMillis
			r.TenantID, r.UserID, r.SessionID, r.TraceID = pick("", "acme"), pick("u1", "u2"), pick("", "a", "b"), pick("", "a", "c", "d")
			l := logs[rapid.IntRange(0, 1).Draw(rt, "gateway")]
			if pick("outcome", "outcome", "outcome", "intent") == "intent" {
				check(l.Intent(t.Context(), unknown(r)))
			} else {
				record(l, r)
			}
			all = append(all, r)
		}
		check(logs[0].Close())
		defer crash(logs[1])
		s := must(OpenSource(t.Context(), []string{dir}, nil))
		defer s.Close()
		same := func(got Records, touches func(*trace.Record) bool) {
			want := slices.DeleteFunc(slices.Clone(all), func(r *trace.Record) bool {
				return !slices.ContainsFunc(all, func(other *trace.Record) bool { return touches(other) && SessionOf(other) == SessionOf(r) })
			})
			records := must(collect(got))
			slices.SortFunc(records, func(a, b *trace.Record) int { return int(a.Timestamp - b.Timestamp) })
			wantRecords(rt, records, want)
		}
		for _, id := range []string{"a", "b", "c"} {
			same(s.Trace(t.Context(), id), func(r *trace.Record) bool { return r.TraceID == id })
		}
		for _, id := range []string{rapid.SampledFrom(all).Draw(rt, "call").CallID, "a"} {
			same(s.Call(t.Context(), id), func(r *trace.Record) bool { return r.CallID == id })
		}
		since := rapid.SampledFrom(all).Draw(rt, "since").Timestamp
		same(s.Within(t.Context(), Window{Since: since.Time()}), func(r *trace.Record) bool { return r.Timestamp >= since })
		same(s.Session(t.Context(), "b"), func(r *trace.Record) bool { return r.SessionID == "b" })
		before := Window{Until: since.Time()}
		same(s.OfUsers(t.Context(), before, []string{"u2"}), func(r *trace.Record) bool { return r.Timestamp < since && r.UserID == "u2" })
		same(s.OfTenants(t.Context(), before, []string{""}), func(r *trace.Record) bool { return r.Timestamp < since && r.TenantID == "" })
	})
}

func TestALookUpSeeksWithinALargeFile(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir}, noUpkeep)
	const groupRows = 1 << 16
	var want []*trace.Record
	for n := range groupRows + 9000 {
		r := call(n)
		r.Roles = []string{"a", "b"}[:n%2+1]
		if n%8191 == 8190 || n == groupRows-1 || n == groupRows {
			r.SessionID, r.TraceID = "long", fmt.Sprint("long", n)
			want = append(want, r)
		}
		record(l, r)
	}
	check(l.Close())
	s := must(OpenSource(t.Context(), []string{dir}, nil))
	defer s.Close()
	wantRecords(t, must(collect(s.Trace(t.Context(), "long8190"))), want)
	if len(s.tables[s.chains[0].parts[0]].Groups) != 2 {
		t.Error("the file does not have two row groups")
	}
}

func TestGatewaysAreInterleavedByTime(t *testing.T) {
	dir := t.TempDir()
	logs := []*Log{openLog(t, Options{Dir: dir}), openLog(t, Options{Dir: dir}), openLog(t, Options{Dir: dir})}
	for n, gateway := range []int{2, 2, 0, 2, 0, 1, 0, 1} {
		record(logs[gateway], call(n))
	}
	check(logs[0].Close())
	check(logs[1].Close())
	wantRecords(t, readAll(dir), calls(0, 8))
}

func TestReadersSeeEachCallOnceWhileFilesAreSealedAndMerged(t *testing.T) {
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	var written [2]atomic.Int64
	for g := range written {
		l := openLog(t, Options{Dir: dir}, func(t *tuning) { t.rotateBytes, t.upkeepEvery = 600, 3*time.Millisecond })
		workers.Go(func() {
			for n := 0; n < 600 && ctx.Err() == nil; n++ {
				r := call(2*n + g)
				if n%2 == 0 {
					check(l.Intent(ctx, r))
				}
				record(l, r)
				written[g].Add(1)
				time.Sleep(200 * time.Microsecond)
			}
		})
	}
	workers.Go(func() {
		for ctx.Err() == nil {
			_, _ = Compact(ctx, []string{dir}, Options{})
			time.Sleep(5 * time.Millisecond)
		}
	})
	merged := func() bool {
		return slices.ContainsFunc(tablesIn(dir), func(path string) bool {
			m := tableName.FindStringSubmatch("date=2026-01-31/" + filepath.Base(path))
			return number(m[4])-number(m[3]) > 8
		})
	}
	for round := 0; round < 15 || !merged(); round++ {
		floor := [...]int64{written[0].Load(), written[1].Load()}
		seen := map[string]int{}
		for _, r := range readAll(dir) {
			if seen[r.CallID]++; seen[r.CallID] > 1 {
				t.Fatalf("%s came twice", r.CallID)
			}
		}
		for g, count := range floor {
			for n := range int(count) {
				if id := call(2*n + g).CallID; seen[id] == 0 {
					t.Fatalf("%s was missed", id)
				}
			}
		}
		wantSound(t, dir)
		time.Sleep(12 * time.Millisecond) // a merge waits for a moment without readers
	}
}

func TestAMergeThatWasCutShortIsFinishedOnlyIfItsFileIsSound(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, call(0))
	run(t, dir, call(1))
	small := map[string][]byte{}
	for _, path := range tablesIn(dir) {
		small[path] = must(os.ReadFile(path))
	}
	must(Compact(t.Context(), []string{dir}, Options{}))
	merged := tablesIn(dir)[0]
	sound := must(os.ReadFile(merged))
	for path, data := range small {
		check(os.WriteFile(path, data, fileMode))
	}
	wantRecords(t, readAll(dir), calls(0, 2))

	check(os.Truncate(merged, 100))
	if _, err := Compact(t.Context(), []string{dir}, Options{}); err == nil || len(tablesIn(dir)) != 3 {
		t.Fatalf("compact gave %v and left %v", err, tablesIn(dir))
	}
	check(os.WriteFile(merged, sound, fileMode))
	must(Compact(t.Context(), []string{dir}, Options{}))
	if wantSound(t, dir); len(tablesIn(dir)) != 1 {
		t.Errorf("compact left %v", tablesIn(dir))
	}
}

func TestAGatewayMergesAndExpiresByItself(t *testing.T) {
	dir := fiveDays(t)
	l := openLog(t, Options{Dir: dir, Retention: 60 * time.Hour})
	// Today's two files are not yet worth a merge.
	eventually(t, "the log was tidied", func() bool { return len(tablesIn(dir)) == 4 })
	check(l.Close())
	v := verify("", dir)
	if !v.OK || v.Rows != 18 || !strings.Contains(fmt.Sprint(v.Notes), "retention removed the first 12 rows") {
		t.Errorf("the verdict is %+v", v)
	}
}

func TestAChainContinuesAfterAllOfItHasExpired(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, call(0))
	must(Compact(t.Context(), []string{dir}, Options{Retention: time.Hour}))
	head := wantSound(t, dir)
	run(t, dir, call(1))
	wantRecords(t, readAll(dir), calls(1, 2))
	if v := verify(head, dir); !v.OK || len(v.Chains) != 1 {
		t.Errorf("the verdict is %+v", v)
	}
}

func TestReadersWarnOfAMissingFileAndWriteNothing(t *testing.T) {
	dir := t.TempDir()
	if got := readAll(filepath.Join(dir, "absent")); len(got) > 0 || len(must(os.ReadDir(dir))) > 0 {
		t.Error("reading an absent log found or made something")
	}
	run(t, dir, call(0))
	run(t, dir, call(1))
	gone := tablesIn(dir)[0]
	check(os.Remove(gone))
	s := must(OpenSource(t.Context(), []string{dir}, nil))
	defer s.Close()
	if warnings := fmt.Sprint(s.Warnings()); !strings.Contains(warnings, filepath.Base(gone)) {
		t.Errorf("the warnings are %s", warnings)
	}
}
