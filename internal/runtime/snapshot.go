package runtime

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// snapshot holds some of the store's entries as of one moment, and a pending change that is based on them.
type snapshot struct {
	engine  *Engine
	keys    []string
	entries []Entry
	change  Change
	// stale is true if a key was read that had not been loaded. The key has been added to keys, for the next load.
	stale bool
	err   error // the first entry that could not be read
	// unanswered is true if the last commit returned an error but may have been applied.
	unanswered bool
	// contested holds the locks for the keys of the last commit that had a conflict.
	contested lockSet
}

func (e *Engine) snapshotOf(key string) *snapshot {
	return &snapshot{engine: e, keys: append(make([]string, 0, 6), key)}
}

var errDamaged = errors.New("a stored entry is damaged")

func (s *snapshot) want(key string) {
	if !slices.Contains(s.keys, key) {
		s.keys = append(s.keys, key)
	}
}

func (s *snapshot) load(ctx context.Context) (err error) {
	s.change, s.stale, s.err = Change{}, false, nil
	s.entries, err = s.engine.options.Store.Load(ctx, s.keys)
	return err
}

// forget makes the next update start with a load.
func (s *snapshot) forget() { s.entries, s.unanswered = nil, false }

func (s *snapshot) entry(key string) Entry {
	if at := slices.Index(s.keys, key); at >= 0 && at < len(s.entries) {
		return s.entries[at]
	}
	s.want(key)
	s.stale = true
	return Entry{Key: key}
}

// add includes a newly generated key, which cannot be in the store and so needs no load.
func (s *snapshot) add(key string) {
	at := len(s.entries)
	s.keys, s.entries = slices.Insert(s.keys, at, key), append(s.entries, Entry{Key: key})
}

// read decodes an entry into value, and reports whether there is one.
func (s *snapshot) read(key string, value any) bool {
	stored := s.entry(key).Value
	if stored != nil {
		s.fail(json.Unmarshal(stored, value))
	}
	return stored != nil
}

func (s *snapshot) fail(err error) {
	if err != nil && s.err == nil {
		s.err = errDamaged // The decoder's own error may quote the entry.
	}
}

// readError returns an error if a read was stale or damaged, in which case no decision may rest on the snapshot.
func (s *snapshot) readError() error {
	if s.stale {
		return ErrConflict
	}
	return s.err
}

// put adds a write to the change; a nil value deletes.
func (s *snapshot) put(key string, value []byte, ttl time.Duration) *Put {
	s.change.Writes = append(s.change.Writes, Put{Key: key, Expect: s.entry(key).Version, Version: 1 + rand.Int64N(1<<53-1), Value: value, TTL: ttl})
	return &s.change.Writes[len(s.change.Writes)-1]
}

// commit applies the pending change.
// The snapshot then holds what was written, so a later change needs no new load unless someone else has written since.
func (s *snapshot) commit(ctx context.Context) error {
	change := s.change
	s.change = Change{}
	if err := s.readError(); err != nil || len(change.Writes)+len(change.Buckets) == 0 {
		return err
	}
	if err := s.engine.options.Store.Commit(ctx, change); err != nil {
		if s.unanswered = !errors.Is(err, ErrConflict); !s.unanswered {
			s.contested = locksOf(change.Writes)
		}
		return err
	}
	for _, put := range change.Writes {
		written := Entry{Key: put.Key}
		if put.Value != nil {
			written.Version, written.Value = put.Version, put.Value
		}
		if at := slices.Index(s.keys, put.Key); at >= 0 {
			s.entries[at] = written
		}
	}
	return nil
}

// update calls build and commits the change. After a conflict it loads the entries again and repeats.
func (s *snapshot) update(ctx context.Context, build func() error) error {
	for attempt := 0; ; attempt++ {
		if attempt > 0 || s.entries == nil {
			if err := errors.Join(backOff(ctx, attempt), s.load(ctx)); err != nil {
				return err
			}
		}
		if err := build(); err != nil && !s.stale {
			return err
		}
		if err := s.commit(ctx); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// backOff pauses after repeated conflicts, so that gateways do not keep colliding.
func backOff(ctx context.Context, attempt int) error {
	if attempt < 3 {
		return ctx.Err()
	}
	return sleep(ctx, rand.N(time.Duration(min(attempt, 20))*500*time.Microsecond))
}

func sleep(ctx context.Context, duration time.Duration) error {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}
