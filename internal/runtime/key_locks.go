package runtime

import (
	"hash/maphash"
	"math/bits"
	"sync"
)

// keyLocks make the calls of one process take turns at the state that they share,
// such as a session or a user's total, so that they do not keep colliding. The
// store's versions keep the state right with or without them.
type keyLocks [64]sync.Mutex

// lockSet has a bit for each of the keyLocks.
type lockSet uint64

var lockSeed = maphash.MakeSeed()

func locksOf(writes []Put) (set lockSet) {
	for _, put := range writes {
		set |= 1 << (maphash.String(lockSeed, put.Key) % uint64(len(keyLocks{})))
	}
	return set
}

// lock takes the lowest first, so that two calls cannot each hold a lock that the other needs.
func (l *keyLocks) lock(set lockSet) {
	for ; set != 0; set &= set - 1 {
		l[bits.TrailingZeros64(uint64(set))].Lock()
	}
}

func (l *keyLocks) unlock(set lockSet) {
	for ; set != 0; set &= set - 1 {
		l[bits.TrailingZeros64(uint64(set))].Unlock()
	}
}
