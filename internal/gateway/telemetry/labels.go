package telemetry

import (
	"slices"
	"sync"
)

// Labels that stand for what has no name of its own. No tool can be named like them.
const (
	unknown = "(unknown)"
	none    = "(none)"
	other   = "(other)"
)

// maxNames is how many roles, and how many models, callers can turn into labels.
const maxNames = 32

// names lets the first maxNames values through.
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

// roleLabel picks one of a caller's roles, whatever their order, so that sums
// over the label count each call once. A role that the contract names is never crowded out.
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

// children remembers what every call would look up or format again, such as a vector's member. Its keys must be bounded.
type children[K comparable, V any] struct {
	find  func(K) V
	mu    sync.RWMutex
	known map[K]V
}

func remember[K comparable, V any](find func(K) V) *children[K, V] {
	return &children[K, V]{find: find, known: map[K]V{}}
}

func (c *children[K, V]) get(key K) V {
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
