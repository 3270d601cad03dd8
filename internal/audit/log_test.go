package audit

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

var errDiskFull = errors.New("no space left on device")

// disk makes journals whose writes and flushes a test can count, hold up and fail.
type disk struct {
	full, flushFails atomic.Bool
	flushes          atomic.Int64
	flushGate        sync.RWMutex
	readGate         sync.RWMutex
}

type diskFile struct {
	journal.File
	*disk
}

func (d *disk) tune(t *tuning) {
	t.create = func(path string) (journal.File, error) {
		file, err := createJournal(path)
		return diskFile{file, d}, err
	}
}

func (f diskFile) Write(p []byte) (int, error) {
	if f.full.Load() {
		n, _ := f.File.Write(p[:len(p)/2])
		return n, errDiskFull
	}
	return f.File.Write(p)
}

func (f diskFile) Sync() error {
	f.flushGate.RLock()
	defer f.flushGate.RUnlock()
	if f.flushes.Add(1); f.flushFails.Load() {
		return errDiskFull
	}
	return f.File.Sync()
}

func (f diskFile) ReadAt(p []byte, at int64) (int, error) {
	f.readGate.RLock()
	defer f.readGate.RUnlock()
	return f.File.ReadAt(p, at)
}

func TestAnIntentIsUnknownUntilItsOutcomeFollows(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir})
	check(l.Intent(t.Context(), call(0)))
	check(l.Intent(t.Context(), call(1)))
	wantRecords(t, readAll(dir), []*trace.Record{unknown(call(0)), unknown(call(1))})
	record(l, call(1))
	if l.Backlog() != 2 {
		t.Errorf("the backlog is %d, want 2 calls", l.Backlog())
	}
	want := []*trace.Record{call(1), unknown(call(0))}
	wantRecords(t, readAll(dir), want)
	check(l.Close())
	wantRecords(t, readAll(dir), want)
	if rows := verify("", dir).Rows; rows != 2 || l.Backlog() != 0 {
		t.Errorf("%d rows were sealed and %d wait, want 2 and 0", rows, l.Backlog())
	}
}

func TestAnOutcomeReplacesAnIntentWhereverEachIs(t *testing.T) {
	for _, name := range []string{"same chain", "another gateway"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			first := openLog(t, Options{Dir: dir}, noUpkeep)
			check(first.Intent(t.Context(), call(0)))
			if name == "same chain" {
				check(first.Close())
			}
			second := openLog(t, Options{Dir: dir}, noUpkeep)
			record(second, call(0))
			for _, next := range []func() error{
				first.Close, second.Close,
				func() error { _, err := Compact(t.Context(), []string{dir}, Options{}); return err },
				func() error { return nil },
			} {
				wantRecords(t, readAll(dir), calls(0, 1))
				s := must(OpenSource(t.Context(), []string{dir}, nil))
				wantRecords(t, must(collect(s.Trace(t.Context(), "t0"))), calls(0, 1))
				s.Close()
				wantSound(t, dir)
				check(next())
			}
		})
	}
}

func TestACallInFlightAtRotationLeavesOneRow(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir}, noUpkeep, func(t *tuning) { t.rotateBytes = 1 })
	check(l.Intent(t.Context(), call(0)))
	record(l, call(1), call(0))
	check(l.Close())
	if v := verify("", dir); v.Rows != 2 || v.Files != 2 {
		t.Errorf("%d rows in %d files, want 2 in 2", v.Rows, v.Files)
	}
}

func TestJournalsAreSealedInTimeIntoTheirDays(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir}, func(t *tuning) { t.rotateAfter, t.linger = 10*time.Millisecond, 10*time.Millisecond })
	tomorrow := call(1)
	tomorrow.Timestamp += dayMillis
	check(l.Intent(t.Context(), call(0)))
	record(l, tomorrow)
	eventually(t, "all was sealed", func() bool { return len(journalsIn(dir)) == 0 })
	files := tablesIn(dir)
	if len(files) != 2 || !strings.Contains(files[0], "date=2026-01-31") || !strings.Contains(files[1], "date=2026-02-01") {
		t.Errorf("the files are %v", files)
	}
	if limit := defaultTuning.rotateAfter + defaultTuning.linger; limit > 50*time.Second {
		t.Errorf("a record may wait %s to be sealed", limit)
	}
}

func TestIntentsWaitForTheDiskAndShareAFlush(t *testing.T) {
	var d disk
	l := openLog(t, Options{Dir: t.TempDir()}, d.tune)
	d.flushGate.Lock()
	var returned atomic.Int64
	var callers sync.WaitGroup
	for n := range 50 {
		callers.Go(func() {
			check(l.Intent(t.Context(), call(n)))
			returned.Add(1)
		})
	}
	eventually(t, "all were written", func() bool { return l.Backlog() == 50 })
	if returned.Load() > 0 {
		t.Error("an intent returned before it was flushed")
	}
	d.flushGate.Unlock()
	callers.Wait()
	if d.flushes.Load() > 2 {
		t.Errorf("50 intents took %d flushes", d.flushes.Load())
	}
}

func TestAFullDiskRefusesCallsAndLosesNothing(t *testing.T) {
	var d disk
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir}, d.tune)
	record(l, call(0))
	d.full.Store(true)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{l.Record(cancelled, call(1)), l.Record(cancelled, call(2)), l.Intent(t.Context(), call(99)), l.Ready()} {
		if !errors.Is(err, errDiskFull) {
			t.Errorf("got %v, want the disk's error", err)
		}
	}
	wantSound(t, dir)
	d.full.Store(false)
	eventually(t, "the log recovered", func() bool { return l.Ready() == nil })
	check(l.Record(cancelled, call(3)))
	check(l.Close())
	wantRecords(t, readAll(dir), calls(0, 4))
	wantSound(t, dir)
}

func TestCallsAreRefusedJustBeforeTheDiskIsFull(t *testing.T) {
	var free atomic.Uint64
	l := openLog(t, Options{Dir: t.TempDir()}, func(t *tuning) {
		t.freeSpace = func(string) (uint64, bool) { return free.Load(), true }
	})
	if l.Ready() == nil {
		t.Error("the log is ready")
	}
	l.Hold(call(1))
	record(l, call(0)) // one that had begun
	l.resume()
	wantRecords(t, readAll(l.options.Dir), calls(0, 1))
	free.Store(minFree)
	eventually(t, "the refusal was written", func() bool { return len(readAll(l.options.Dir)) == 2 })
	check(l.Ready())
}

func TestRefusalsAreHeldWithinTheBoundAndGiveWayToOutcomes(t *testing.T) {
	var d disk
	var logged strings.Builder
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir, Logger: slog.New(slog.NewTextHandler(&logged, nil))}, d.tune, noUpkeep)
	d.full.Store(true)
	_ = l.Record(t.Context(), call(0))
	l.mu.Lock()
	l.heldBytes = maxHeld - 25_000 // which leaves room for two
	l.mu.Unlock()
	large := calls(1, 5)
	for _, r := range large {
		r.Message = strings.Repeat("x", 10_000)
	}
	for _, r := range large[:3] {
		l.Hold(r)
	}
	_ = l.Record(t.Context(), large[3])
	d.full.Store(false)
	check(l.Close())
	wantRecords(t, readAll(dir), []*trace.Record{call(0), large[0], large[3]})
	if !strings.Contains(logged.String(), `have no record" calls=2`) {
		t.Error(logged.String())
	}
}

func TestAFailedFlushRefusesTheCall(t *testing.T) {
	var d disk
	l := openLog(t, Options{Dir: t.TempDir()}, d.tune)
	d.flushFails.Store(true)
	if l.Intent(t.Context(), call(0)) == nil || l.Ready() == nil {
		t.Fatal("an intent that is not on disk was accepted")
	}
	d.flushFails.Store(false)
	eventually(t, "the log recovered", func() bool { return l.Ready() == nil })
	check(l.Intent(t.Context(), call(1)))
}

func TestCloseSaysWhatItCouldNotWrite(t *testing.T) {
	var d disk
	l := openLog(t, Options{Dir: t.TempDir()}, d.tune)
	d.full.Store(true)
	_ = l.Record(t.Context(), call(0))
	if err := l.Close(); err == nil || !strings.Contains(err.Error(), "1 audit records could not be written") {
		t.Errorf("Close gave %v", err)
	}
	if l.Ready() == nil || l.Record(t.Context(), call(1)) == nil {
		t.Error("a closed log took a record")
	}
}

func TestCallersWaitWhileSealingIsBehind(t *testing.T) {
	var d disk
	dir := t.TempDir()
	d.readGate.Lock()
	l := openLog(t, Options{Dir: dir}, d.tune, noUpkeep, func(t *tuning) { t.rotateBytes = 1 })
	var caller sync.WaitGroup
	caller.Go(func() { record(l, calls(0, 2*maxUnsealed)...) })
	eventually(t, "the journals piled up", func() bool { return l.Backlog() > maxUnsealed })
	time.Sleep(20 * time.Millisecond)
	if l.Backlog() != maxUnsealed+1 {
		t.Errorf("%d journals wait, want %d", l.Backlog(), maxUnsealed+1)
	}
	d.readGate.Unlock()
	caller.Wait()
	wantRecords(t, readAll(dir), calls(0, 2*maxUnsealed))
}

func TestCallsAreRefusedWhileSealingKeepsFailing(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir}, noUpkeep, func(t *tuning) { t.rotateBytes = 1 })
	obstacle := filepath.Join(dir, "date=2026-01-31")
	check(os.WriteFile(obstacle, nil, fileMode))
	record(l, calls(0, maxUnsealed+2)...)
	if l.Ready() == nil {
		t.Error("the log is ready")
	}
	check(os.Remove(obstacle))
	eventually(t, "the log recovered", func() bool { return l.Ready() == nil })
	wantRecords(t, readAll(dir), calls(0, maxUnsealed+2))
}

func TestOpenSealsTheJournalsOfDeadGatewaysOnly(t *testing.T) {
	dir := t.TempDir()
	var logs []*Log
	for n := range 3 {
		logs = append(logs, openLog(t, Options{Dir: dir}, noUpkeep))
		record(logs[n], call(n))
	}
	crash(logs[0])
	crash(logs[1])
	openLog(t, Options{Dir: dir}, noUpkeep)
	if v := verify("", dir); len(journalsIn(dir)) != 1 || len(tablesIn(dir)) != 2 || len(v.Chains) != 3 || !v.OK {
		t.Errorf("journals %v, files %v, verdict %+v", journalsIn(dir), tablesIn(dir), v)
	}
	wantRecords(t, readAll(dir), calls(0, 3))
}

func TestASealThatWasCutShortIsFinishedOnce(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir}, noUpkeep)
	record(l, call(0))
	before := map[string][]byte{}
	for _, path := range []string{journalsIn(dir)[0], l.dir.Name(stateKey(l.chain.id))} {
		before[path] = must(os.ReadFile(path))
	}
	check(l.Close())
	for path, data := range before {
		check(os.WriteFile(path, data, fileMode))
	}
	wantRecords(t, readAll(dir), calls(0, 1))
	run(t, dir, call(1))
	wantRecords(t, readAll(dir), calls(0, 2))
	if wantSound(t, dir); len(journalsIn(dir)) > 0 {
		t.Error("the journal is still there")
	}
}

func TestALogWhoseFolderIsTakenAwayRefusesCallsAndKeepsWhatItStillHas(t *testing.T) {
	for name, takeAway := range map[string]func(dir string){
		"deleted": func(dir string) { check(errors.Join(os.Rename(dir, dir+".old"), os.RemoveAll(dir+".old"))) },
		"moved":   func(dir string) { check(os.Rename(dir, dir+".old")) },
		"replaced by a copy": func(dir string) {
			check(errors.Join(os.Rename(dir, dir+".old"), os.CopyFS(dir, os.DirFS(dir+".old"))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "audit")
			l := openLog(t, Options{Dir: dir}, noUpkeep)
			l.stop() // Only a call may notice, and nothing races with takeAway.
			l.workers.Wait()
			record(l, call(0))
			takeAway(dir)
			for _, err := range []error{l.Intent(t.Context(), call(1)), l.Ready()} {
				if err == nil || !strings.Contains(err.Error(), dir+" was deleted or replaced") {
					t.Errorf("got %v", err)
				}
			}
			record(l, call(1)) // Its refusal.
			check(l.Close())
			wantRecords(t, readAll(dir), calls(0, 2))
		})
	}
}

func TestADeletedJournalIsSealedAtOnce(t *testing.T) {
	dir := t.TempDir()
	l := openLog(t, Options{Dir: dir}, noUpkeep)
	record(l, call(0))
	check(os.RemoveAll(filepath.Join(dir, journalDir)))
	eventually(t, "it was sealed", func() bool { return l.Backlog() == 0 })
	record(l, call(1))
	wantRecords(t, readAll(dir), calls(0, 2))
	wantSound(t, dir)
}
