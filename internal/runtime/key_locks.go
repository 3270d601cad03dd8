package runtime

import (
	"hash/maphash"
	"math/bits"
	"sync"
)

// keyLocks make the calls of one process take turns on state that they share, such as a session or a user's total, so
// that their commits do not keep conflicting. They are only an optimisation: the store's versions keep the state correct.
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

// lock takes the locks in ascending order, so that two calls cannot deadlock.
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
