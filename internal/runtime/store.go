package runtime

import (
	"context"
	"errors"
	"time"
)

// Store keeps the state that outlives a call. It is a map with an atomic compare-and-swap over several keys, plus token buckets.
// Only the engine interprets the values, so every store leads to the same decisions.
type Store interface {
	// Load reads the keys as of one moment, in one round trip. The result has an
	// entry for each key, in order.
	Load(ctx context.Context, keys []string) ([]Entry, error)
	// Commit applies a change atomically, in one round trip. It returns ErrConflict if a key is not at its expected version,
	// and otherwise a *Limited if a bucket is empty. Once it returns nil, the writes survive a crash of the process.
	Commit(ctx context.Context, change Change) error
	// List returns the live entries that were written with this Index.
	List(ctx context.Context, index string) ([]Entry, error)
}

// Entry is a stored value. An absent or expired key has version 0.
type Entry struct {
	Key     string
	Version int64
	Value   []byte // not to be changed
}

// Change is one atomic step.
type Change struct {
	Writes  []Put
	Buckets []Bucket // one token is taken from each
	Durable bool     // a tool is about to act, so the change must also survive a loss of power
}

// Put replaces the value of a key, or deletes it if Value is nil.
type Put struct {
	Key     string
	Expect  int64 // the version that was loaded
	Version int64 // the new version: random, positive and under 2^53
	Value   []byte
	TTL     time.Duration // 0: for ever
	Index   string        // makes the entry visible to List; a key keeps one index
}

// Bucket is a token bucket, which starts full.
type Bucket struct {
	Key   string
	Rate  float64 // tokens per second
	Burst float64
}

// ErrConflict means that a key changed since it was loaded.
var ErrConflict = errors.New("the state changed")

// Limited means that a bucket is empty.
type Limited struct {
	Key        string        // the key of the empty bucket that takes longest to refill
	RetryAfter time.Duration // the time until that bucket has a token
}

func (l *Limited) Error() string { return "the rate limit is reached" }
