package runtime

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// snapshot is some of the store's entries as of one moment, and the change that
// is being built on them.
type snapshot struct {
	engine  *Engine
	keys    []string
	entries []Entry
	change  Change
	// stale means that a key was read that had not been loaded; it is in keys now.
	stale bool
	err   error // the first entry that could not be read
	// unanswered means that the last commit failed, and may yet have been made.
	unanswered bool
	// contested covers the writes of the last commit that met a conflict.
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

// add includes a key that has just been made up, and so needs no load.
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
		s.err = errDamaged // The cause may quote the entry.
	}
}

// trouble says why nothing can be concluded from what was read.
func (s *snapshot) trouble() error {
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

// commit makes the change. The snapshot then holds what was written, so that a
// later change needs no new load unless someone else has written since.
func (s *snapshot) commit(ctx context.Context) error {
	change := s.change
	s.change = Change{}
	if err := s.trouble(); err != nil || len(change.Writes)+len(change.Buckets) == 0 {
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

// update builds a change and commits it, again on fresh entries after each conflict.
func (s *snapshot) update(ctx context.Context, build func() error) error {
	for attempt := 0; ; attempt++ {
		if attempt > 0 || s.entries == nil {
			if err := errors.Join(giveWay(ctx, attempt), s.load(ctx)); err != nil {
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

// giveWay pauses after repeated conflicts, so that gateways do not keep colliding.
func giveWay(ctx context.Context, attempt int) error {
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
