// Package state holds the stores behind the engine: one in memory for tests and
// replay, an embedded file for one machine, and Valkey or Redis for many.
package state

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// Memory is a store that lives as long as its value. It starts no goroutine and
// needs no closing.
type Memory struct {
	now func() time.Time

	mu      sync.RWMutex
	entries expiring[stored]
	buckets buckets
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
	if err := m.buckets.take(change.Buckets, now); err != nil {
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
