package telemetry

import (
	"slices"
	"sync"
)

// These label values are used when there is no real name to report. They are not valid tool names, so they cannot clash with one.
const (
	unknown = "(unknown)"
	none    = "(none)"
	other   = "(other)"
)

// maxNames limits how many distinct roles, and how many distinct models, become label values. Callers choose those names.
const maxNames = 32

// names limits a label's cardinality. It keeps the first maxNames values, and reports later ones as "(other)".
type names struct {
	mu   sync.Mutex
	seen []string
}

func (n *names) label(value string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case value == "":
		return none
	case slices.Contains(n.seen, value):
	case len(n.seen) == maxNames:
		return other
	default:
		n.seen = append(n.seen, value)
	}
	return value
}

// roleLabel picks one of a caller's roles, independent of their order, so that sums over the label count each call once.
// A role that the contract names does not count toward maxNames.
func (m *metrics) roleLabel(held, allowed []string) string {
	for _, role := range allowed {
		if slices.Contains(held, role) {
			return role
		}
	}
	if len(held) == 0 {
		return none
	}
	return m.roles.label(slices.Min(held))
}

// memo caches a value that every call would otherwise look up or format again, such as a metric's series.
// It never evicts, so the set of keys must be bounded.
type memo[K comparable, V any] struct {
	find  func(K) V
	mu    sync.RWMutex
	known map[K]V
}

func newMemo[K comparable, V any](find func(K) V) *memo[K, V] {
	return &memo[K, V]{find: find, known: map[K]V{}}
}

func (c *memo[K, V]) get(key K) V {
	c.mu.RLock()
	child, ok := c.known[key]
	c.mu.RUnlock()
	if !ok {
		child = c.find(key)
		c.mu.Lock()
		c.known[key] = child
		c.mu.Unlock()
	}
	return child
}
