// Package state holds the stores behind the engine: one in memory for tests and
// replay, an embedded file for one machine, and Valkey or Redis for many.
package state

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// Memory is an in-memory store. It starts no goroutine and needs no closing.
type Memory struct {
	now func() time.Time

	mu      sync.RWMutex
	entries expiring[stored]
	buckets expiring[level]
}

type stored struct {
	version int64
	value   []byte
	index   string
}

// NewMemory returns an empty store whose entries expire by the given clock.
func NewMemory(now func() time.Time) *Memory { return &Memory{now: now} }

// Load implements runtime.Store.
func (m *Memory) Load(_ context.Context, keys []string) ([]runtime.Entry, error) {
	entries := make([]runtime.Entry, len(keys))
	m.mu.RLock()
	defer m.mu.RUnlock()
	now := m.now()
	for i, key := range keys {
		found, _ := m.entries.get(key, now)
		entries[i] = runtime.Entry{Key: key, Version: found.version, Value: found.value}
	}
	return entries, nil
}

// Commit implements runtime.Store.
func (m *Memory) Commit(_ context.Context, change runtime.Change) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now()
	for _, put := range change.Writes {
		if found, _ := m.entries.get(put.Key, now); found.version != put.Expect {
			return runtime.ErrConflict
		}
	}
	if err := takeTokens(&m.buckets, change.Buckets, now); err != nil {
		return err
	}
	for _, put := range change.Writes {
		if put.Value == nil {
			delete(m.entries.items, put.Key)
			continue
		}
		m.entries.set(put.Key, stored{put.Version, slices.Clone(put.Value), put.Index}, now, put.TTL)
	}
	return nil
}

// List implements runtime.Store. Entries come in key order.
func (m *Memory) List(_ context.Context, index string) ([]runtime.Entry, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	now := m.now()
	var entries []runtime.Entry
	for key, item := range m.entries.items {
		if index != "" && item.value.index == index && item.live(now) {
			entries = append(entries, runtime.Entry{Key: key, Version: item.value.version, Value: item.value.value})
		}
	}
	sortByKey(entries)
	return entries, nil
}

func sortByKey(entries []runtime.Entry) {
	slices.SortFunc(entries, func(a, b runtime.Entry) int { return strings.Compare(a.Key, b.Key) })
}

// expiring is a map whose items expire. Writes remove the expired items from time to time, so it stays within
// about twice its live size without a goroutine. The zero value is empty. The caller does the locking.
type expiring[V any] struct {
	items   map[string]timed[V]
	sweepAt int // the size at which the next sweep is due
}

type timed[V any] struct {
	value   V
	expires time.Time // zero: never
}

func (t timed[V]) live(now time.Time) bool { return t.expires.IsZero() || now.Before(t.expires) }

func (e *expiring[V]) get(key string, now time.Time) (value V, ok bool) {
	if item, ok := e.items[key]; ok && item.live(now) {
		return item.value, true
	}
	return value, false
}

// set keeps a value for ttl, or for ever if that is 0.
func (e *expiring[V]) set(key string, value V, now time.Time, ttl time.Duration) {
	if e.items == nil {
		e.items = map[string]timed[V]{}
	}
	if len(e.items) >= e.sweepAt {
		maps.DeleteFunc(e.items, func(_ string, item timed[V]) bool { return !item.live(now) })
		e.sweepAt = 2*len(e.items) + 64
	}
	item := timed[V]{value: value}
	if ttl != 0 {
		item.expires = now.Add(ttl)
	}
	e.items[key] = item
}
