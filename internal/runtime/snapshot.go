package runtime

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// digest hashes a list of texts; no two lists give the same input.
func digest(parts ...string) string {
	input := make([]byte, 0, 256)
	for _, part := range parts {
		input = append(binary.AppendUvarint(input, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(input)
	return base64.RawURLEncoding.EncodeToString(sum[:24])
}

// key names an entry that belongs to one user of one tenant, so that naming
// another's session, request or approval gives nothing.
func (c Caller) key(kind string, parts ...string) string {
	return kind + ":" + digest(append([]string{c.Tenant, c.User}, parts...)...)
}

func encode(value any) []byte {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("runtime: encode %T: %v", value, err)) // The stored types are all ours.
	}
	return data
}

// snapshot is some of the store's entries as of one moment, and the change that
// is being built on them.
type snapshot struct {
	store   Store
	keys    []string
	entries []Entry
	change  Change
	// stale means that a key was read that had not been loaded; it is in keys now.
	stale bool
	err   error // the first entry that could not be read
	// unanswered means that the last commit failed, and may yet have been made.
	unanswered bool
}

var errDamaged = errors.New("a stored entry is damaged")

func (s *snapshot) want(key string) {
	if !slices.Contains(s.keys, key) {
		s.keys = append(s.keys, key)
	}
}

func (s *snapshot) load(ctx context.Context) (err error) {
	s.change, s.stale, s.err = Change{}, false, nil
	s.entries, err = s.store.Load(ctx, s.keys)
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

// read decodes an entry into value, and reports whether there is one.
func (s *snapshot) read(key string, value any) bool {
	stored := s.entry(key).Value
	if stored != nil {
		s.fail(json.Unmarshal(stored, value))
	}
	return stored != nil
}

func (s *snapshot) session(key string) *Session {
	session, err := decodeSession(s.entry(key).Value)
	s.fail(err)
	return session
}

func (s *snapshot) fail(err error) {
	if err != nil && s.err == nil {
		s.err = errDamaged // The cause may quote the entry.
	}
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
	switch {
	case s.err != nil:
		return s.err
	case s.stale:
		return ErrConflict
	case len(change.Writes)+len(change.Buckets) == 0:
		return nil
	}
	if err := s.store.Commit(ctx, change); err != nil {
		s.unanswered = !errors.Is(err, ErrConflict)
		return err
	}
	for _, put := range change.Writes {
		written := Entry{Key: put.Key}
		if put.Value != nil {
			written.Version, written.Value = put.Version, put.Value
		}
		s.entries[slices.Index(s.keys, put.Key)] = written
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
