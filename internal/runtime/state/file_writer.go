package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// lockTimeout bounds the wait for another process's transaction.
const lockTimeout = 10 * time.Second

// writer is the one connection through which a process changes the file.
type writer struct {
	db         *sql.DB
	conn       *sql.Conn
	turn       chan struct{} // held while conn is in use
	statements map[string]*sql.Stmt
}

func openWriter(path string) (*writer, error) {
	db, err := sql.Open("sqlite", dataSource(path))
	if err != nil {
		return nil, err
	}
	w := &writer{db: db, turn: make(chan struct{}, 1), statements: map[string]*sql.Stmt{}}
	if w.conn, err = db.Conn(context.Background()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if err := w.setUp(context.Background()); err != nil {
		if code := resultCode(err); code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_CORRUPT {
			err = fmt.Errorf("%w: restore it, or move it away to start without its approvals, totals and request ids", err)
		}
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *writer) close() error {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	for _, statement := range w.statements {
		_ = statement.Close() // Closing the connection reports any error that matters.
	}
	return errors.Join(w.conn.Close(), w.db.Close())
}

// transact runs change with the file's write lock held. Cancelling ctx ends only the wait for the lock.
// A transaction that has begun runs to its end, so its outcome is always known.
func (w *writer) transact(ctx context.Context, change func() error) error {
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-waiting.Done():
		return fmt.Errorf("%w: %w", ErrLocked, waiting.Err())
	}
	if err := whileBusy(waiting, func() error { return w.exec("BEGIN IMMEDIATE") }); err != nil {
		return fmt.Errorf("lock the state file: %w", err)
	}
	err := change()
	if err == nil {
		err = w.exec("COMMIT")
	}
	if err != nil {
		_ = w.exec("ROLLBACK") // After some errors SQLite has rolled back by itself.
	}
	return err
}

// whileBusy retries while another process has the file locked. SQLite's own busy handler is not enough.
// It ignores ctx, and it backs off so far that a busy process starves it.
// It also does not cover the switch to WAL mode, where processes that create the file together collide.
func whileBusy(ctx context.Context, try func() error) error {
	for start := time.Now(); ; {
		err := try()
		if code := resultCode(err); code != sqlite3.SQLITE_BUSY && code != sqlite3.SQLITE_PROTOCOL {
			return err
		}
		if ctx.Err() != nil || time.Since(start) > lockTimeout {
			return errors.Join(ErrLocked, ctx.Err())
		}
		time.Sleep(rand.N(time.Millisecond))
	}
}

func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff // without the extended part
	}
	return 0
}

func (w *writer) prepared(query string) (*sql.Stmt, error) {
	if statement := w.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := w.conn.PrepareContext(context.Background(), query)
	if err == nil {
		w.statements[query] = statement
	}
	return statement, err
}

func (w *writer) exec(query string, arguments ...any) error {
	statement, err := w.prepared(query)
	if err == nil {
		_, err = statement.Exec(arguments...)
	}
	return err
}

// number runs a query for one number, which is 0 if there is no row.
func (w *writer) number(query string, arguments ...any) (n int64, err error) {
	statement, err := w.prepared(query)
	if err != nil {
		return 0, err
	}
	if err := statement.QueryRow(arguments...).Scan(&n); !errors.Is(err, sql.ErrNoRows) {
		return n, err
	}
	return 0, nil
}

func (w *writer) expect(writes []runtime.Put, now time.Time) error {
	for _, put := range writes {
		version, err := w.number(`SELECT version FROM entries WHERE key = ? AND expires > ?`, put.Key, now.UnixMicro())
		if err != nil {
			return err
		}
		if version != put.Expect {
			return runtime.ErrConflict
		}
	}
	return nil
}

// nextCommits reserves commit numbers for the changes of the open transaction, and returns the first. The numbers always increase.
// They follow the clock, so that they keep increasing even if the file is deleted and replaced.
func (w *writer) nextCommits(count int, now time.Time) (int64, error) {
	latest, err := w.number(`SELECT latest FROM commits`)
	if err != nil {
		return 0, err
	}
	first := max(latest+1, now.UnixMicro())
	return first, w.exec(`UPDATE commits SET latest = ?`, first+int64(count)-1)
}

func (w *writer) put(put runtime.Put, expires int64) error {
	if put.Value == nil {
		return w.exec(`DELETE FROM entries WHERE key = ?`, put.Key)
	}
	return w.exec(`INSERT INTO entries (key, version, expires, listed, value) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET version = excluded.version, expires = excluded.expires, listed = excluded.listed, value = excluded.value`,
		put.Key, put.Version, expires, put.Index, put.Value)
}

// sweep deletes expired rows and frees their pages. It works in short transactions, so that calls can run between them.
func (w *writer) sweep(ctx context.Context) error {
	const step = 500
	for more := true; more && ctx.Err() == nil; time.Sleep(time.Millisecond) {
		err := w.transact(ctx, func() error {
			err := w.exec(`DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries WHERE expires <= ? LIMIT ?)`, time.Now().UnixMicro(), step)
			if err != nil {
				return err
			}
			deleted, err := w.number(`SELECT changes()`)
			if more = deleted == step; err != nil || deleted == 0 {
				return err
			}
			return w.exec(`PRAGMA incremental_vacuum`)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
