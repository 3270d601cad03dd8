package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// bucketFile holds the token buckets of every process that shares a state file.
// Every call takes a token, and a SQLite transaction would cost more than the rest
// of a read. The file is a hash table: a key's hash picks a group of slots, and
// the key has any slot in the group that no live bucket holds.
type bucketFile struct {
	mu   sync.Mutex // The file's lock does not keep out this process's other goroutines.
	file *os.File
	err  error // the first failure while the lock is held

	// The group that was read last, which is still true while the lock is held.
	group   [groupSlots * slotBytes]byte
	groupAt int64 // its offset, or -1
}

// A slot is four numbers of eight bytes: the key's hash, the tokens, when they were
// counted, and when the bucket will be full.
const (
	slotBytes  = 32
	groupSlots = 16
	groups     = 1 << 16
)

var errNoSlot = errors.New("too many rate limits are in use at once; keep the state in Valkey")

func openBuckets(path string) (*bucketFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	return &bucketFile{file: file}, err
}

func (b *bucketFile) take(wanted []runtime.Bucket) error {
	if len(wanted) == 0 {
		return nil
	}
	return b.locked(func(now time.Time) error { return takeTokens(b, wanted, now) })
}

func (b *bucketFile) giveBack(taken []runtime.Bucket) {
	_ = b.locked(func(now time.Time) error { // At worst the tokens stay spent.
		addTokens(b, taken, 1, now)
		return nil
	})
}

func (b *bucketFile) locked(change func(now time.Time) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := lockFile(b.file); err != nil {
		return fmt.Errorf("lock %s: %w", b.file.Name(), err)
	}
	defer unlockFile(b.file)
	b.err, b.groupAt = nil, -1
	err := change(time.Now())
	return cmp.Or(b.err, err)
}

// find returns the offset in the group of the key's slot, else of a free one, else -1.
func (b *bucketFile) find(key string, now time.Time) (id uint64, offset int, live bool) {
	hash := sha256.Sum256([]byte(key))
	id = binary.LittleEndian.Uint64(hash[:])
	if at := int64(binary.LittleEndian.Uint32(hash[8:])%groups) * int64(len(b.group)); at != b.groupAt {
		b.groupAt, b.group = at, [len(b.group)]byte{}
		if _, err := b.file.ReadAt(b.group[:], at); err != nil && !errors.Is(err, io.EOF) {
			b.err = cmp.Or(b.err, err)
		}
	}
	offset = -1
	for slot := 0; slot < len(b.group); slot += slotBytes {
		// A bucket that was counted in the future is from before the clock was set back.
		counted, full := int64(b.number(slot, 2)), int64(b.number(slot, 3))
		live = counted <= now.UnixNano() && now.UnixNano() < full
		if b.number(slot, 0) == id {
			return id, slot, live
		} else if !live && offset < 0 {
			offset = slot
		}
	}
	return id, offset, false
}

func (b *bucketFile) number(slot, index int) uint64 {
	return binary.LittleEndian.Uint64(b.group[slot+8*index:])
}

func (b *bucketFile) get(key string, now time.Time) (level, bool) {
	_, slot, live := b.find(key, now)
	if !live {
		return level{}, false
	}
	return level{math.Float64frombits(b.number(slot, 1)), time.Unix(0, int64(b.number(slot, 2)))}, true
}

func (b *bucketFile) set(key string, value level, now time.Time, ttl time.Duration) {
	id, slot, _ := b.find(key, now)
	if slot < 0 {
		b.err = cmp.Or(b.err, errNoSlot)
	}
	if b.err != nil {
		return
	}
	for i, number := range [...]uint64{id, math.Float64bits(value.tokens), uint64(value.at.UnixNano()), uint64(now.Add(ttl).UnixNano())} {
		binary.LittleEndian.PutUint64(b.group[slot+8*i:], number)
	}
	_, b.err = b.file.WriteAt(b.group[slot:slot+slotBytes], b.groupAt+int64(slot))
}
