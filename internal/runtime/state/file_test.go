package state

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// TestChildProcess is the body of the processes that other tests start. It prints
// each count that it has committed.
func TestChildProcess(t *testing.T) {
	dir := os.Getenv("STATE_TEST_DIR")
	if dir == "" {
		t.Skip("only other tests run it")
	}
	limit, _ := strconv.Atoi(os.Getenv("STATE_TEST_LIMIT"))
	store := open(t, settings.State{}, dir)
	for {
		count, err := increment(t, store, limit)
		if must(t, err); count == 0 {
			return
		}
		fmt.Println("committed", count)
	}
}

func child(t *testing.T, dir string, limit int) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChildProcess$")
	command.Env = append(os.Environ(), "STATE_TEST_DIR="+dir, "STATE_TEST_LIMIT="+strconv.Itoa(limit), "GORACE=atexit_sleep_ms=0")
	return command
}

func TestProcessesCreateAndShareOneFile(t *testing.T) {
	for range 3 {
		dir := t.TempDir()
		var children [6]*exec.Cmd
		var outputs [6]bytes.Buffer
		for i := range children {
			children[i] = child(t, dir, 100)
			children[i].Stdout = &outputs[i]
			must(t, children[i].Start())
		}
		commits := 0
		for i, command := range children {
			if err := command.Wait(); err != nil {
				t.Fatalf("%v: %s", err, &outputs[i])
			}
			commits += strings.Count(outputs[i].String(), "committed")
		}
		if commits != 100 {
			t.Fatalf("%d commits passed a cap of 100", commits)
		}
	}
}

func TestCommitsAreSeenAtOnceAndOutliveAKill(t *testing.T) {
	dir := t.TempDir()
	for _, watched := range []bool{true, false} { // Unwatched, the next to open has to recover the log.
		var watcher Store
		if watched {
			watcher = open(t, settings.State{}, dir)
		}
		command := child(t, dir, math.MaxInt32)
		output, err := command.StdoutPipe()
		must(t, err)
		must(t, command.Start())
		told := 0
		check := func() {
			if seen, _ := strconv.Atoi(string(load(t, watcher, "left").Value)); seen < told {
				t.Fatalf("loaded %d after %d was committed", seen, told)
			}
		}
		for lines, n := bufio.NewScanner(output), 1; lines.Scan(); n++ {
			told, err = strconv.Atoi(strings.TrimPrefix(lines.Text(), "committed "))
			if must(t, err); watched {
				check()
			}
			if n == 100 {
				must(t, command.Process.Kill())
			}
		}
		if err := command.Wait(); err == nil || told < 100 {
			t.Fatalf("the child ended by itself after %d commits", told)
		}
		if !watched {
			watcher = open(t, settings.State{}, dir)
		}
		check()
		_, err = increment(t, watcher, math.MaxInt32)
		must(t, errors.Join(err, watcher.Close()))
	}
}

func TestAMarkWithoutItsCommitChangesNothing(t *testing.T) {
	dir := t.TempDir()
	reader, writer := open(t, settings.State{}, dir), open(t, settings.State{}, dir).(*file)
	must(t, writer.Commit(t.Context(), writes(runtime.Put{Key: "k", Version: 1, Value: []byte("old")})))
	died := errors.New("died before the commit")
	err := writer.writer.transact(t.Context(), func() error {
		_, err := writer.write([]runtime.Put{{Key: "k", Version: 2, Value: []byte("lost")}}, time.Now().UnixMicro(), time.Now())
		if must(t, err); load(t, reader, "k").Version != 1 {
			t.Error("an open transaction is visible")
		}
		return died
	})
	if !errors.Is(err, died) || load(t, reader, "k").Version != 1 {
		t.Fatalf("after %v, the key is %v", err, load(t, reader, "k"))
	}
	must(t, writer.Commit(t.Context(), writes(runtime.Put{Key: "k", Expect: 1, Version: 3, Value: []byte("new")})))
	if got := load(t, reader, "k"); string(got.Value) != "new" {
		t.Errorf("loaded %s", got.Value)
	}
}

func TestALinkToTheFileSharesItsMarks(t *testing.T) {
	dir := t.TempDir()
	direct := open(t, settings.State{File: "real #1?.db"}, dir)
	must(t, os.Symlink(filepath.Join(dir, "real #1?.db"), filepath.Join(dir, "link.db")))
	linked := open(t, settings.State{File: "link.db", Fsync: true}, dir)
	must(t, linked.Commit(t.Context(), writes(runtime.Put{Key: "k", Version: 1, Value: []byte("x")})))
	if load(t, direct, "k").Version != 1 {
		t.Error("a write through the link is not seen")
	}
}

func TestUnchangedKeysAndBucketsDoNotTouchSQLite(t *testing.T) {
	if goruntime.GOOS == "windows" {
		t.Skip("there are no marks on Windows")
	}
	dir := t.TempDir()
	open(t, settings.State{}, dir) // The last to close would remove SQLite's log.
	store := open(t, settings.State{}, dir).(*file)
	must(t, store.Commit(t.Context(), writes(runtime.Put{Key: "k", Version: 1, Value: []byte("x")})))
	must(t, errors.Join(store.readers.Close(), store.writer.close()))
	entries, err := store.Load(t.Context(), []string{"k", "never seen"})
	if must(t, err); entries[0].Version != 1 || entries[1].Version != 0 {
		t.Errorf("loaded %v", entries)
	}
	must(t, store.Commit(t.Context(), runtime.Change{Buckets: []runtime.Bucket{{Key: "b", Rate: 1, Burst: 1}}}))
}

func TestAWaitForTheLockEndsWithItsContext(t *testing.T) {
	dir := t.TempDir()
	holder, waiter := open(t, settings.State{}, dir).(*file), open(t, settings.State{}, dir)
	must(t, holder.writer.transact(t.Context(), func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if err := waiter.Commit(ctx, writes(runtime.Put{Key: "k", Version: 1, Value: []byte("x")})); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		return nil
	}))
}

func TestAFullFileRefusesTheCommitAndSpendsNoToken(t *testing.T) {
	store := open(t, settings.State{}, t.TempDir()).(*file)
	must(t, store.writer.transact(t.Context(), func() error { return store.writer.exec("PRAGMA max_page_count = 20") }))
	change := runtime.Change{Writes: []runtime.Put{{Key: "k", Version: 1, Value: make([]byte, 1<<20)}}, Buckets: []runtime.Bucket{{Key: "b", Rate: 0.001, Burst: 1}}}
	if err := store.Commit(t.Context(), change); err == nil || !strings.Contains(err.Error(), "full") || load(t, store, "k").Version != 0 {
		t.Fatalf("got %v", err)
	}
	change.Writes[0].Value = []byte("small")
	must(t, store.Commit(t.Context(), change))
}

func TestSweepingGivesTheDiskBack(t *testing.T) {
	dir := t.TempDir()
	store := open(t, settings.State{}, dir).(*file)
	change := writes(runtime.Put{Key: "kept", Version: 1, Value: []byte("x")})
	for i := range 1200 {
		change.Writes = append(change.Writes, runtime.Put{Key: strconv.Itoa(i), Version: 1, Value: make([]byte, 2000), TTL: time.Nanosecond})
	}
	must(t, store.Commit(t.Context(), change))
	must(t, errors.Join(store.writer.sweep(t.Context()), store.Close()))
	info, err := os.Stat(filepath.Join(dir, settings.DefaultStateFile))
	if must(t, err); info.Size() > 64<<10 {
		t.Errorf("one small row takes %d bytes", info.Size())
	}
	if load(t, open(t, settings.State{}, dir), "kept").Version != 1 {
		t.Error("a live row was swept")
	}
}

func TestOnlyTheOwnerCanReadTheFiles(t *testing.T) {
	if goruntime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	dir := t.TempDir()
	open(t, settings.State{}, dir)
	for _, suffix := range []string{"", "-wal", "-shm", "-marks", "-buckets"} {
		info, err := os.Stat(filepath.Join(dir, settings.DefaultStateFile+suffix))
		if must(t, err); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
	}
}

// frozen is what the fixtures of format version 1 hold.
var frozen = []runtime.Entry{
	{Key: "approval:1", Version: 9007199254740991, Value: []byte(`{"status":"pending"}`)},
	{Key: "session:1", Version: 7, Value: []byte("line one\nline two")},
}

func holdsFrozen(t *testing.T, store Store) {
	t.Helper()
	if got, err := store.Load(t.Context(), []string{"approval:1", "session:1"}); err != nil || !same(got, frozen) {
		t.Errorf("loaded %v, %v", got, err)
	}
	if got, err := store.List(t.Context(), "approvals acme"); err != nil || !same(got, frozen[:1]) {
		t.Errorf("listed %v, %v", got, err)
	}
	must(t, store.Commit(t.Context(), writes(runtime.Put{Key: "session:1", Expect: 7})))
}

func TestAFrozenFileOpensWithoutItsMarks(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/frozen")))
	holdsFrozen(t, open(t, settings.State{File: "state-v1.db"}, dir))
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	for want, script := range map[string]string{
		"upgrade dogwood":            fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = 2", applicationID),
		"another program's database": "CREATE TABLE notes (text)",
		"not a database":             "",
	} {
		path := filepath.Join(t.TempDir(), "state.db")
		if script == "" {
			must(t, os.WriteFile(path, bytes.Repeat([]byte("some notes\n"), 100), 0o600))
		} else {
			db, err := sql.Open("sqlite", path)
			must(t, err)
			_, err = db.Exec(script)
			must(t, errors.Join(err, db.Close()))
		}
		before, _ := os.ReadFile(path)
		if _, err := Open(settings.State{File: path}, ""); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q and the path", err, want)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the file was changed", want)
		}
	}
}
