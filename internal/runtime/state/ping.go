package state

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// Problem is an error that contains no path or address, so it can be shown to unauthenticated callers.
type Problem string

func (p Problem) Error() string { return string(p) }

// The problems of the embedded file.
const (
	ErrGone       Problem = "the state file was deleted or replaced, with its totals, approvals and request ids; put it back, or restart every gateway to go on without them"
	ErrLocked     Problem = "the state file is locked by another process"
	ErrNotFlushed Problem = "the state file could not be flushed to disk; mend the disk and restart the gateway"
)

// Ping returns an error if a store cannot be used now. It performs every operation that a call does, on a key
// of its own, because a store that is locked, full or missing a permission would still pass a simpler check.
func Ping(ctx context.Context, store runtime.Store) error {
	put := runtime.Put{Key: "ping:" + rand.Text(), Version: 1, Value: []byte{}, TTL: time.Minute, Index: "ping"}
	if _, err := store.Load(ctx, []string{put.Key}); err != nil {
		return err
	}
	roomy := runtime.Bucket{Key: "ping", Rate: 1e9, Burst: 1e9}
	if err := store.Commit(ctx, runtime.Change{Writes: []runtime.Put{put}, Buckets: []runtime.Bucket{roomy}}); err != nil {
		return err
	}
	if _, err := store.List(ctx, put.Index); err != nil {
		return err
	}
	return store.Commit(ctx, runtime.Change{Writes: []runtime.Put{{Key: put.Key, Expect: put.Version}}})
}
