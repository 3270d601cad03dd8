package state

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// flusher makes commits durable by flushing SQLite's write-ahead log. If SQLite did the flush, it would hold the write lock throughout.
// This way later commits continue during a flush, and all the waiting callers share the next one.
type flusher struct {
	sync func() error
	// failed is never cleared, because a flush that follows a failed one can succeed without having saved anything.
	failed atomic.Pointer[error]

	running sync.Mutex
	mu      sync.Mutex
	next    chan struct{} // belongs to the flush that has not begun yet, and is closed when that flush ends
}

// flush returns once all that was committed before it is on disk.
func (f *flusher) flush() error {
	f.mu.Lock()
	first := f.next == nil
	if first {
		f.next = make(chan struct{})
	}
	done := f.next
	f.mu.Unlock()
	if first {
		f.run()
		close(done)
	}
	<-done
	return f.err()
}

func (f *flusher) run() {
	f.running.Lock()
	defer f.running.Unlock()
	f.mu.Lock()
	f.next = nil
	f.mu.Unlock()
	if err := f.sync(); err != nil {
		f.failed.Store(new(fmt.Errorf("%w: %w", ErrNotFlushed, err)))
	}
}

func (f *flusher) err() error {
	if failed := f.failed.Load(); failed != nil {
		return *failed
	}
	return nil
}
