// Package audit keeps the log of calls: a journal that is sealed into Parquet
// files, chained by hash, merged as they age and optionally moved to an archive.
// A Log writes it and a Source reads it. Any number of processes may do both in
// one folder.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/evidence"
	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

const (
	// maxUnsealed is how many journals may wait to be sealed before callers are made to wait.
	maxUnsealed = 8
	// maxHeld limits the bytes of records that are kept in memory while the disk cannot be written.
	maxHeld = 32 << 20
	// minFree is the disk space reserved for the records of calls that have already begun.
	minFree = 128 << 10
)

var errClosed = errors.New("the audit log is closed")

// Log writes records. Its methods are safe for concurrent use.
type Log struct {
	options  Options
	tuning   tuning
	dir      folder
	chain    *chain
	archive  store
	evidence *evidence.Writer // nil if it is off

	mu        sync.Mutex
	changed   sync.Cond
	segments  []*segment // not yet sealed, oldest first
	last      int64      // the newest journal's number
	held      []*pending
	heldBytes int
	dropped   int // records of refused calls that did not fit in maxHeld
	writeErr  error
	sealErr   error
	spaceErr  error
	goneErr   error
	relocked  func() // releases the lock that watchFolder took after the folder was deleted
	closed    bool

	unready atomic.Pointer[error]
	backlog atomic.Int64

	sealNow, uploadNow chan struct{}
	stop               context.CancelFunc
	workers            sync.WaitGroup
}

// pending is an encoded record that has not been written to a journal yet.
type pending struct {
	entry table.Entry // set only during encoding
	frame []byte

	callID  string
	at      trace.Millis
	intent  bool
	refused bool // it came through Hold, so it is the first to be dropped when memory runs out
}

var pendings = sync.Pool{New: func() any { return &pending{frame: make([]byte, journal.FrameHeader, 1024)} }}

func (l *Log) newPending(r *trace.Record, intent bool) *pending {
	p := pendings.Get().(*pending)
	p.entry = table.Entry{Record: *r, Intent: intent}
	if intent {
		p.entry.ExecutionStatus = trace.Unknown
	}
	p.entry.Evidence = l.sealEvidence(r)
	p.frame = table.Encode(p.frame[:journal.FrameHeader], &p.entry)
	p.entry = table.Entry{}
	p.callID, p.at, p.intent, p.refused = r.CallID, r.Timestamp, intent, false
	const year10000 = 253_402_300_800_000
	if p.at <= 0 || p.at >= year10000 {
		p.at = trace.At(time.Now())
	}
	return p
}

func (p *pending) free() {
	if cap(p.frame) <= 64<<10 {
		pendings.Put(p)
	}
}

// Intent records that a tool is about to run, and returns once the record is on disk.
// The call shows as UNKNOWN until any gateway writes a Record with the same call id. After an error, the tool must not run.
func (l *Log) Intent(_ context.Context, r *trace.Record) error {
	if r.CallID == "" {
		return errors.New("an intent needs a call id")
	}
	p := l.newPending(r, true)
	defer p.free()
	l.mu.Lock()
	l.awaitRoom(false)
	s, err := l.write(p)
	if err != nil {
		l.mu.Unlock()
		return err
	}
	end := s.size
	l.mu.Unlock()
	err = s.Sync(end, func() error { return l.dir.syncName(s.key) })
	if gone := l.watchFolder(); gone != nil {
		return gone
	}
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		s.finished = true
		return l.fail(err)
	}
	return nil
}

// Record returns once the operating system has the record. It waits while sealing is behind, even if ctx is cancelled.
// If the write fails, the error is returned, and the record is kept in memory and written when the disk recovers.
// The caller must not send it again.
func (l *Log) Record(_ context.Context, r *trace.Record) error {
	p := l.newPending(r, false)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.awaitRoom(true)
	_, err := l.write(p)
	if err == nil || l.closed {
		p.free()
		return err
	}
	l.hold(p)
	return err
}

// Hold keeps the record of a call that was refused because Ready failed, and writes it when the log recovers. It never waits.
// Above maxHeld, the record is dropped and counted.
func (l *Log) Hold(r *trace.Record) {
	p := l.newPending(r, false)
	p.frame, p.refused = slices.Clone(p.frame), true // A pooled frame may be far larger than its record.
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.hold(p)
	}
}

// Ready returns why records cannot be written now, or nil. The log recovers by
// itself, unless its folder was removed.
func (l *Log) Ready() error {
	_ = l.watchFolder() // unreadyBecause returns its error too.
	return l.unreadyBecause()
}

func (l *Log) unreadyBecause() error {
	if err := l.unready.Load(); err != nil {
		return *err
	}
	return nil
}

// Backlog counts the records that are not yet sealed into Parquet.
func (l *Log) Backlog() int { return int(l.backlog.Load()) }

// Close seals the journal and, with an archive, tries briefly to upload what is left.
// The next gateway to use the folder finishes whatever remains.
func (l *Log) Close() error {
	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		return nil
	}
	l.closed = true
	l.publishHealth()
	l.mu.Unlock()
	l.stop()
	l.workers.Wait()
	defer l.chain.release()
	if l.relocked != nil {
		defer l.relocked()
	}
	if l.evidence != nil {
		l.evidence.Flush()
	}

	ctx := context.Background()
	// Sealing first may free the disk space that the held records need.
	_ = l.sealDue(ctx, true)
	l.resume()
	l.mu.Lock()
	l.reportDropped()
	l.mu.Unlock()
	err := l.sealDue(ctx, true)
	for _, s := range l.segments {
		s.File.Close()
	}
	if len(l.held) > 0 {
		err = errors.Join(err, fmt.Errorf("%d audit records could not be written: %w", len(l.held), l.writeErr))
	}
	if l.archive != nil {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		if err := l.chain.upload(ctx, l.archive); err != nil {
			l.options.Logger.Warn("audit files stay in the folder until the next start", "error", err)
		}
	}
	return err
}
