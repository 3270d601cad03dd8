package state

import (
	"maps"
	"time"
)

// expiring is a map whose items run out. Writes pay for dropping the dead ones,
// so it stays within about twice its live size with no goroutine. The zero value
// is empty. Its user does the locking.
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
