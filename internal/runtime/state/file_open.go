package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
)

// fileVersion is the format version of the tables, the marks and the buckets.
// applicationID distinguishes state files from other SQLite databases.
const (
	fileVersion   = 1
	applicationID = 0x444f4757 // DOGW
)

const schema = `
CREATE TABLE entries (
	key     TEXT NOT NULL PRIMARY KEY,
	version INTEGER NOT NULL,
	expires INTEGER NOT NULL, -- microseconds since 1970
	listed  TEXT NOT NULL,    -- the index that lists it, or ''
	value   BLOB
);
CREATE INDEX by_expiry ON entries (expires);
CREATE INDEX by_list ON entries (listed, key) WHERE listed != '';
CREATE TABLE commits (latest INTEGER NOT NULL);
INSERT INTO commits VALUES (0);`

const (
	recentBytes = 16 << 20
	sweepEvery  = time.Minute
)

func openFile(path string, fsync bool) (*file, error) {
	f, err := connect(path, fsync)
	if err != nil {
		return nil, err
	}
	if err := f.markRows(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.syncNames()
	var ctx context.Context
	ctx, f.stopSweeping = context.WithCancel(context.Background())
	f.sweeping.Go(func() {
		for ctx.Err() == nil {
			_ = f.writer.sweep(ctx) // A lasting fault also fails commits, and those failures are reported.
			select {
			case <-ctx.Done():
			case <-time.After(sweepEvery):
			}
		}
	})
	return f, nil
}

// connect opens the database and the files beside it.
func connect(path string, fsync bool) (*file, error) {
	path, err := createPrivate(path)
	if err != nil {
		return nil, err
	}
	f := &file{alwaysFlush: fsync, stopSweeping: func() {}, recent: otter.Must(&otter.Options[string, row]{
		MaximumWeight: recentBytes,
		Weigher:       func(key string, r row) uint32 { return uint32(min(recentBytes, 150+len(key)+len(r.value))) },
	})}
	if f.writer, err = openWriter(path); err != nil {
		return nil, err
	}
	if f.readers, err = sql.Open("sqlite", dataSource(path, "busy_timeout(5000)", "query_only(1)")); err != nil {
		return nil, errors.Join(err, f.writer.close())
	}
	f.prepare = f.readers.Prepare
	f.readers.SetMaxOpenConns(4)
	f.readers.SetMaxIdleConns(4)
	if err := f.openSidecars(path); err != nil {
		return nil, errors.Join(err, f.readers.Close(), f.writer.close())
	}
	return f, nil
}

// openSidecars opens the marks, the buckets and the write-ahead log, which are next to the database.
func (f *file) openSidecars(path string) (err error) {
	err = f.writer.transact(context.Background(), func() (err error) {
		f.marks, err = mapMarks(path + "-marks")
		return err
	})
	if err != nil {
		return err
	}
	if f.buckets, err = openBuckets(path + "-buckets"); err != nil {
		return err
	}
	// SQLite holds no lock on its log, so a second descriptor is safe.
	if f.log, err = os.OpenFile(path+"-wal", os.O_WRONLY, 0); err == nil {
		f.flusher.sync = f.log.Sync
		err = f.presence.note(path, path+"-wal", path+"-shm", path+"-marks", path+"-buckets")
	}
	if err != nil {
		_, _ = f.log.Close(), f.buckets.file.Close()
	}
	return err
}

// syncNames flushes the folder, because a flushed file can still be lost if its directory entry is not on disk.
// Windows cannot flush a folder.
func (f *file) syncNames() {
	if folder, err := os.Open(filepath.Dir(f.log.Name())); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

var creating sync.Mutex

// createPrivate creates the file so that only its owner can read it. SQLite copies that mode to the files next to it.
// The returned path has its links resolved, so that every process finds the same marks.
func createPrivate(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Closing any descriptor of a file drops all of the process's POSIX locks on it.
	// So this must never open a file that already exists, or one that another goroutine is opening.
	creating.Lock()
	defer creating.Unlock()
	created, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = created.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func dataSource(path string, pragmas ...string) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: url.Values{"_pragma": pragmas}.Encode()}).String()
}

// setUp checks that the database is Dogwood's before it changes anything. It then creates the tables, unless another process has.
func (w *writer) setUp(ctx context.Context) error {
	var empty bool
	if err := whileBusy(ctx, func() (err error) { empty, err = w.identify(ctx); return err }); err != nil {
		return err
	}
	settings := "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608; PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON;"
	if empty {
		settings = "PRAGMA auto_vacuum = INCREMENTAL;" + settings
	}
	if err := whileBusy(ctx, func() error { return w.exec(settings) }); err != nil || !empty {
		return err
	}
	return w.transact(ctx, func() error {
		if empty, err := w.identify(ctx); err != nil || !empty {
			return err
		}
		return w.exec(fmt.Sprintf("%s PRAGMA application_id = %d; PRAGMA user_version = %d;", schema, applicationID, fileVersion))
	})
}

func (w *writer) identify(ctx context.Context) (empty bool, err error) {
	var id, version, tables int64
	err = w.conn.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables)
	switch {
	case err != nil:
		return false, err
	case id == 0 && tables == 0:
		return true, nil
	case id != applicationID:
		return false, errors.New("it is another program's database: set state.file to a path of its own")
	case version > fileVersion:
		return false, fmt.Errorf("it is in format version %d, and this dogwood reads up to %d: upgrade dogwood", version, fileVersion)
	}
	return false, nil
}

// markRows raises the marks for every row.
// They may be out of date, because they are not flushed together with the database, or they may have been deleted.
func (f *file) markRows() error {
	err := f.writer.transact(context.Background(), func() (err error) {
		// This raises the commit number above any that an earlier database left in the marks.
		_, err = f.writer.nextCommits(1, time.Now())
		return err
	})
	if err != nil {
		return err
	}
	found, err := f.readers.Query(`SELECT key, expires FROM entries WHERE expires > ?`, time.Now().UnixMicro())
	if err != nil {
		return err
	}
	defer found.Close()
	for found.Next() {
		var key string
		var expires int64
		if err := found.Scan(&key, &expires); err != nil {
			return err
		}
		f.marks.raise(key, 0, expires)
	}
	return found.Err()
}
