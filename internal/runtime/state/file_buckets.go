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
// They are kept outside SQLite because every call takes a token, and a transaction would cost more than the rest of a read-only call.
// The file is a hash table. A key's hash selects a group of slots, and the key may use any slot in that group that no live bucket holds.
type bucketFile struct {
	mu   sync.Mutex // The file lock does not exclude other goroutines of this process.
	file *os.File
	err  error // the first failure while the lock is held

	// group caches the group of slots that was read last. It is valid only while the lock is held.
	group   [groupSlots * slotBytes]byte
	groupAt int64 // the offset of group in the file, or -1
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

// find returns the offset of the key's slot in its group. If the key has none, it returns a free slot, or -1 if the group is full.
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
		// A bucket whose time is in the future was written before the clock was set back, and is ignored.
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
