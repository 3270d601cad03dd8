package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// pending is a change that waits for a transaction.
type pending struct {
	runtime.Change
	done  chan struct{}
	wake  context.CancelFunc // ends the caller's wait for the write lock
	err   error
	taken bool // its tokens have been taken
	rows  []row
}

// queue holds the changes that the next transaction will apply.
type queue struct {
	mu      sync.Mutex
	waiting []*pending
}

func (q *queue) add(p *pending) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, p)
}

func (q *queue) takeAll() (all []*pending) {
	q.mu.Lock()
	defer q.mu.Unlock()
	all, q.waiting = q.waiting, nil
	return all
}

// withdraw removes a change from the queue. It returns false if a transaction has already taken the change.
func (q *queue) withdraw(p *pending) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := slices.Index(q.waiting, p)
	if at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	return at >= 0
}

// Commit implements runtime.Store.
func (f *file) Commit(ctx context.Context, change runtime.Change) error {
	if len(change.Writes) == 0 {
		if err := f.presence.checkRecently(); err != nil {
			return err
		}
		return f.buckets.take(change.Buckets)
	}
	if err := cmp.Or(f.flusher.err(), f.presence.check()); err != nil {
		return err
	}
	if err := f.commitWithOthers(ctx, change); err != nil || !change.Durable && !f.alwaysFlush {
		return err
	}
	return f.flusher.flush()
}

// commitWithOthers is a group commit. Whichever caller gets the lock applies all the waiting changes in one transaction.
func (f *file) commitWithOthers(ctx context.Context, change runtime.Change) error {
	ctx, wake := context.WithCancel(ctx)
	defer wake()
	own := &pending{Change: change, done: make(chan struct{}), wake: wake}
	f.queue.add(own)
	var batch []*pending
	err := f.writer.transact(ctx, func() error {
		batch = f.queue.takeAll()
		return f.apply(batch)
	})
	for _, p := range batch {
		f.finish(p, err)
	}
	if f.queue.withdraw(own) {
		return err
	}
	<-own.done
	return own.err
}

// apply applies each change that has no conflict and no empty bucket.
// Each gets its own commit number, so that the marks can distinguish two changes that write the same key.
func (f *file) apply(batch []*pending) error {
	if len(batch) == 0 {
		return nil
	}
	now := time.Now()
	first, err := f.writer.nextCommits(len(batch), now)
	if err != nil {
		return err
	}
	for i, p := range batch {
		if p.err = f.writer.expect(p.Writes, now); p.err != nil {
			if !errors.Is(p.err, runtime.ErrConflict) {
				return p.err // SQLite may have rolled the transaction back.
			}
			continue
		}
		if p.err = f.buckets.take(p.Buckets); p.err != nil {
			continue
		}
		p.taken = true
		if p.rows, err = f.write(p.Writes, first+int64(i), now); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) write(writes []runtime.Put, commit int64, now time.Time) ([]row, error) {
	rows := make([]row, len(writes))
	for i, put := range writes {
		rows[i] = row{asOf: commit}
		if put.Value != nil {
			rows[i] = row{put.Version, slices.Clone(put.Value), never, commit}
			if put.TTL != 0 {
				rows[i].expires = now.Add(put.TTL).UnixMicro()
			}
		}
		f.marks.raise(put.Key, commit, rows[i].expires)
		if err := f.writer.put(put, rows[i].expires); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// finish reports a change's outcome to its caller, after the transaction has ended with err.
func (f *file) finish(p *pending, err error) {
	p.err = cmp.Or(err, p.err)
	for i, put := range p.Writes {
		if p.err == nil {
			f.recent.Set(put.Key, p.rows[i])
		} else if errors.Is(p.err, runtime.ErrConflict) {
			f.recent.Invalidate(put.Key) // The cached row may be wrong, because a clock that was set back can revive a row that was swept.
		}
	}
	if p.err != nil && p.taken {
		f.buckets.giveBack(p.Buckets)
	}
	close(p.done)
	p.wake()
}
