package evidence

import "sync"

// cache keeps the most recently loaded values, up to cacheBytes.
// Evidence is read in about the order in which it was written, so the oldest value is evicted first.
type cache[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]*cached[V]
	order  []K
	bytes  int
}

type cached[V any] struct {
	once  sync.Once
	value V
	size  int
	err   error
}

const cacheBytes = 64 << 20

// get loads a value once, however many goroutines ask for it. Errors are cached too.
func (c *cache[K, V]) get(key K, load func() (value V, size int, err error)) (V, error) {
	c.mu.Lock()
	item := c.values[key]
	if item == nil {
		if item = new(cached[V]); c.values == nil {
			c.values = map[K]*cached[V]{}
		}
		c.values[key] = item
	}
	c.mu.Unlock()
	item.once.Do(func() {
		item.value, item.size, item.err = load()
		c.mu.Lock()
		defer c.mu.Unlock()
		for c.bytes += item.size; c.bytes > cacheBytes && len(c.order) > 0; c.order = c.order[1:] {
			c.bytes -= c.values[c.order[0]].size
			delete(c.values, c.order[0])
		}
		c.order = append(c.order, key)
	})
	return item.value, item.err
}
