package state

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func reservation(key string) runtime.Change {
	return runtime.Change{Writes: []runtime.Put{{Key: key, Version: 1, Value: []byte("x")}}, Durable: true}
}

func TestADurableChangeWaitsForAFlushThatBeganAfterIt(t *testing.T) {
	store := open(t, settings.State{}, t.TempDir()).(*file)
	const callers = 16
	var flushes atomic.Int64
	var onDisk sync.Map
	store.flusher.sync = func() error {
		if flushes.Add(1) == 1 { // A slow first flush lets every other caller join the second.
			for last := 0; last < callers; time.Sleep(time.Millisecond) {
				_ = store.readers.QueryRow(`SELECT count(*) FROM entries WHERE key != 'plain'`).Scan(&last)
			}
		}
		for i := range callers {
			if key := strconv.Itoa(i); load(t, store, key).Version != 0 {
				onDisk.Store(key, true)
			}
		}
		return store.log.Sync()
	}
	must(t, store.Commit(t.Context(), writes(reservation("plain").Writes...)))
	if flushes.Load() != 0 {
		t.Error("a change that is not durable was flushed")
	}
	var running sync.WaitGroup
	for i := range callers {
		running.Go(func() {
			err := store.Commit(t.Context(), reservation(strconv.Itoa(i)))
			if _, flushed := onDisk.Load(strconv.Itoa(i)); err != nil || !flushed {
				t.Errorf("change %d returned %v, and flushed is %v", i, err, flushed)
			}
		})
	}
	if running.Wait(); flushes.Load() >= callers {
		t.Errorf("%d changes took %d flushes", callers, flushes.Load())
	}
}

func TestNoWriteFollowsAFailedFlush(t *testing.T) {
	store := open(t, settings.State{}, t.TempDir()).(*file)
	store.flusher.sync = func() error { return errors.New("input/output error") }
	first := store.Commit(t.Context(), reservation("a"))
	store.flusher.sync = store.log.Sync
	for _, err := range []error{first, store.Commit(t.Context(), reservation("b")), Ping(t.Context(), store)} {
		if !errors.Is(err, ErrNotFlushed) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAStoreWhoseFileIsGoneRefusesUntilItIsBack(t *testing.T) {
	if goruntime.GOOS == "windows" {
		t.Skip("Windows does not let an open file go")
	}
	for _, suffix := range []string{"", "-wal", "-shm", "-marks", "-buckets"} {
		dir := t.TempDir()
		store, path := open(t, settings.State{}, dir), filepath.Join(dir, settings.DefaultStateFile+suffix)
		must(t, store.Commit(t.Context(), reservation("before")))
		refuses := func(how string) {
			committed := store.Commit(t.Context(), reservation("during"))
			_, loaded := store.Load(t.Context(), []string{"before"})
			_, listed := store.List(t.Context(), "approvals")
			for _, err := range []error{committed, loaded, listed, Ping(t.Context(), store)} {
				if !errors.Is(err, ErrGone) {
					t.Errorf("state.db%s %s: got %v", suffix, how, err)
				}
			}
		}
		must(t, os.Rename(path, path+".away"))
		refuses("is gone")
		must(t, os.WriteFile(path, []byte("another"), 0o600))
		refuses("was replaced")
		must(t, os.Rename(path+".away", path))
		must(t, store.Commit(t.Context(), reservation("during")))
	}
}

func TestPingFailsWhileTheFileIsLocked(t *testing.T) {
	dir := t.TempDir()
	store := open(t, settings.State{}, dir)
	other, err := sql.Open("sqlite", filepath.Join(dir, settings.DefaultStateFile)+"?_pragma=busy_timeout(5000)")
	must(t, err)
	_, err = other.Exec("BEGIN IMMEDIATE")
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := Ping(ctx, store); !errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
	must(t, other.Close())
	must(t, Ping(t.Context(), store))
}

func TestGatewaysOnOneFileShareEachBucket(t *testing.T) {
	dir := t.TempDir()
	const users = 500
	var passed atomic.Int64
	var running sync.WaitGroup
	for range 3 {
		store := open(t, settings.State{}, dir)
		running.Go(func() {
			for call := range 2 * users {
				err := store.Commit(t.Context(), runtime.Change{Buckets: []runtime.Bucket{{Key: strconv.Itoa(call / 2), Rate: 1e-6, Burst: 2}}})
				if err == nil {
					passed.Add(1)
				} else if !errors.As(err, new(*runtime.Limited)) {
					t.Error(err)
				}
			}
		})
	}
	if running.Wait(); passed.Load() != 2*users {
		t.Errorf("%d calls of %d users passed a burst of 2 each", passed.Load(), users)
	}
}
