package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// file is the embedded store: one SQLite database that any number of processes
// on a machine share.
type file struct {
	readers *sql.DB
	prepare func(query string) (*sql.Stmt, error) // for loads
	loads   sync.Map                              // of *sql.Stmt, by the number of keys
	writer  *writer
	marks   *marks
	recent  *otter.Cache[string, row]

	buckets  *bucketFile
	presence presence
	queue    queue

	log         *os.File // SQLite's write-ahead log
	flusher     flusher
	alwaysFlush bool

	stopSweeping context.CancelFunc
	sweeping     sync.WaitGroup
	closing      sync.Once
}

// row is the value of a key as of one commit.
type row struct {
	version int64
	value   []byte
	expires int64 // in microseconds since 1970
	asOf    int64 // the commit's number
}

const never = math.MaxInt64

func (r row) entry(key string, now int64) runtime.Entry {
	if r.expires <= now {
		return runtime.Entry{Key: key}
	}
	return runtime.Entry{Key: key, Version: r.version, Value: r.value}
}

// Load implements runtime.Store.
func (f *file) Load(ctx context.Context, keys []string) ([]runtime.Entry, error) {
	if err := f.presence.checkRecently(); err != nil {
		return nil, err
	}
	now := time.Now().UnixMicro()
	entries := make([]runtime.Entry, len(keys))
	if len(keys) == 0 || f.loadRecent(keys, entries, now) {
		return entries, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	rows, err := f.query(keys)
	if err != nil {
		return nil, fmt.Errorf("read the state file: %w", err)
	}
	for i, key := range keys {
		f.recent.Set(key, rows[i])
		entries[i] = rows[i].entry(key, now)
	}
	return entries, nil
}

// loadRecent answers from the cache, without SQLite, if the marks show that every cached row is current.
// It takes all the rows before it reads any mark, so all of them were current at the moment when the first mark was read.
func (f *file) loadRecent(keys []string, entries []runtime.Entry, now int64) bool {
	asOf := make([]int64, 0, 8)
	for i, key := range keys {
		known, _ := f.recent.GetIfPresent(key)
		entries[i], asOf = known.entry(key, now), append(asOf, known.asOf)
	}
	for i, key := range keys {
		changed, until, ok := f.marks.read(key)
		switch {
		case !ok:
			return false
		case until <= now:
			entries[i] = runtime.Entry{Key: key}
		case asOf[i] == 0 || changed > asOf[i]:
			return false
		}
	}
	return true
}

// query reads the keys and the latest commit's number in one statement, and so in one snapshot.
func (f *file) query(keys []string) ([]row, error) {
	statement, ok := f.loads.Load(len(keys))
	if !ok {
		prepared, err := f.prepare(`SELECT latest, key, version, value, expires FROM commits
			LEFT JOIN entries ON key IN (?` + strings.Repeat(",?", len(keys)-1) + `)`)
		if err != nil {
			return nil, err
		}
		if statement, ok = f.loads.LoadOrStore(len(keys), prepared); ok {
			_ = prepared.Close()
		}
	}
	arguments := make([]any, len(keys))
	for i, key := range keys {
		arguments[i] = key
	}
	found, err := statement.(*sql.Stmt).Query(arguments...)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	rows := make([]row, len(keys))
	for found.Next() {
		var (
			latest           int64
			key              sql.NullString
			version, expires sql.NullInt64
			value            []byte
		)
		if err := found.Scan(&latest, &key, &version, &value, &expires); err != nil {
			return nil, err
		}
		for i := range rows {
			if rows[i].asOf = latest; key.Valid && keys[i] == key.String {
				rows[i] = row{version.Int64, notNil(value), expires.Int64, latest}
			}
		}
	}
	return rows, found.Err()
}

// notNil turns nil into an empty value, because nil would mean that the key is deleted.
func notNil(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}

// List implements runtime.Store. Entries come in key order.
func (f *file) List(ctx context.Context, index string) ([]runtime.Entry, error) {
	if err := f.presence.checkRecently(); err != nil {
		return nil, err
	}
	found, err := f.readers.QueryContext(ctx, `SELECT key, version, value FROM entries
		WHERE listed = ? AND listed != '' AND expires > ? ORDER BY key`, index, time.Now().UnixMicro())
	if err != nil {
		return nil, fmt.Errorf("read the state file: %w", err)
	}
	defer found.Close()
	var entries []runtime.Entry
	for found.Next() {
		var entry runtime.Entry
		if err := found.Scan(&entry.Key, &entry.Version, &entry.Value); err != nil {
			return nil, fmt.Errorf("read the state file: %w", err)
		}
		entry.Value = notNil(entry.Value)
		entries = append(entries, entry)
	}
	return entries, found.Err()
}

// Close implements Store.
func (f *file) Close() (err error) {
	f.closing.Do(func() {
		f.stopSweeping()
		f.sweeping.Wait()
		f.marks.disable()
		err = errors.Join(f.log.Close(), f.buckets.file.Close(), f.readers.Close(), f.writer.close())
	})
	return err
}
