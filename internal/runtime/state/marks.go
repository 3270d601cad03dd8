package state

import (
	"hash/crc32"
	"sync/atomic"
)

// marks is a table for cache invalidation, in memory that all the processes using a state file share.
// With no system call, it shows that a key is absent, or that a row which was read earlier is still current.
// Keys hash to slots, and each slot has two numbers that only increase.
//
// A writer raises them before it commits, while it holds the write lock.
// A commit is therefore never visible before its marks are, even if the writer is killed half-way.
// A mark can be too high, because the commit failed or because two keys share a slot. That only makes the reader query SQLite.
type marks struct {
	slots    *[markSlots]mark // nil where memory cannot be shared
	disabled atomic.Bool
}

const markSlots = 1 << 17

type mark struct {
	changed atomic.Int64 // the latest commit that wrote one of its keys
	until   atomic.Int64 // when the last of its keys expires
}

func (m *marks) slot(key string) *mark {
	return &m.slots[crc32.ChecksumIEEE([]byte(key))%markSlots]
}

func (m *marks) read(key string) (changed, until int64, ok bool) {
	if m.slots == nil || m.disabled.Load() {
		return 0, 0, false
	}
	slot := m.slot(key)
	changed, until = slot.changed.Load(), slot.until.Load()
	return changed, until, !m.disabled.Load() // This use of m also keeps the memory mapped until the loads above are done.
}

func (m *marks) raise(key string, commit, expires int64) {
	if m.slots != nil {
		slot := m.slot(key)
		raise(&slot.changed, commit)
		raise(&slot.until, expires)
	}
}

func raise(number *atomic.Int64, to int64) {
	for was := number.Load(); was < to && !number.CompareAndSwap(was, to); {
		was = number.Load()
	}
}

// disable makes every read go to SQLite.
// The memory stays mapped until the marks are garbage collected, so a Load that races with Close cannot fault.
func (m *marks) disable() { m.disabled.Store(true) }
