package evidence

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"filippo.io/age"
)

// ErrGone means that no file holds the evidence that was asked for.
var ErrGone = errors.New("it has expired, or was never written: see audit.evidence.keep and max_mb, and the gateway's log")

// maxWriteDelay is how long after a call a running gateway may still hold its evidence in memory.
const maxWriteDelay = 3 * time.Second

// Reader finds evidence by its digest. It is safe for concurrent use.
type Reader struct {
	stores []Store
	key    key
	noKey  error
	opened time.Time
	view   atomic.Pointer[view]
}

// view is one listing of the stores, with caches of what has been read from the listed files.
type view struct {
	taken   time.Time
	listing func() (map[string][]*storedFile, error) // by hour
	hours   cache[string, *index]
	files   cache[*storedFile, []byte]
	blocks  cache[location, map[digest][]byte]
}

type storedFile struct {
	store Store
	key   string
}

type location struct {
	file   *storedFile
	offset int
}

// index finds the blocks of one hour by the first bytes of their entries' digests.
type index struct {
	blocks  []location
	entries map[uint64]int32
	fault   error // set if a file of this hour could not be read in full
}

// NewReader returns a Reader that decrypts with the key in identityFile, or with the user's own key if that is empty.
// It is an error if a key was named and cannot be read. A missing default key is reported later, by Find.
func NewReader(ctx context.Context, stores []Store, identityFile string) (*Reader, error) {
	r := &Reader{stores: stores, opened: time.Now()}
	r.key, r.noKey = findKey(identityFile, false)
	if r.noKey != nil && cmp.Or(identityFile, os.Getenv(IdentityVariable)) != "" {
		return nil, fmt.Errorf("the key for evidence: %w", r.noKey)
	}
	if r.noKey != nil {
		r.noKey = fmt.Errorf("there is no key to open it (%w): give the gateway's with --identity FILE or %s", r.noKey, IdentityVariable)
	}
	r.view.Store(r.newView(ctx))
	return r, nil
}

func (r *Reader) newView(ctx context.Context) *view {
	return &view{taken: time.Now(), listing: sync.OnceValues(func() (map[string][]*storedFile, error) {
		byHour := map[string][]*storedFile{}
		for _, store := range r.stores {
			files, err := List(ctx, store)
			if err != nil {
				return nil, err
			}
			for _, f := range files {
				byHour[f.hour] = append(byHour[f.hour], &storedFile{store, f.Key})
			}
		}
		return byHour, nil
	})}
}

// Find returns the evidence of a call, given when the call began and ended.
// An error is worded as a clause that says why there is no evidence and what would help.
func (r *Reader) Find(ctx context.Context, began, ended time.Time, digestText string) ([]byte, error) {
	raw, err := base64.RawURLEncoding.DecodeString(digestText)
	if err != nil || len(raw) != len(digest{}) {
		return nil, errors.New("the record's digest of it is malformed")
	}
	if r.noKey != nil {
		return nil, r.noKey
	}
	for retries := 0; ; retries++ {
		v := r.view.Load()
		found, err := r.findIn(ctx, v, hourOf(began), digest(raw))
		_, otherKey := errors.AsType[otherKeyError](err)
		unwritten := err != nil && !otherKey && ended.After(r.opened.Add(-maxWriteDelay)) && v.taken.Before(r.opened.Add(maxWriteDelay))
		// A gateway renames a file when it is full, and removes it once it is archived.
		if moved := errors.Is(err, fs.ErrNotExist) && retries < 3; !moved && !unwritten || ctx.Err() != nil {
			return found, err
		}
		time.Sleep(time.Until(v.taken.Add(flushAfter / 4)))
		r.view.CompareAndSwap(v, r.newView(ctx))
	}
}

type otherKeyError struct{ from string }

func (e otherKeyError) Error() string {
	return "the key in " + e.from + " does not open it: give the gateway's with --identity FILE or " + IdentityVariable
}

func (r *Reader) findIn(ctx context.Context, v *view, hour string, d digest) ([]byte, error) {
	in, err := v.hours.get(hour, func() (*index, int, error) { return v.index(ctx, hour) })
	if err != nil {
		return nil, err
	}
	number, listed := in.entries[d.prefix()]
	if !listed {
		return nil, cmp.Or(in.fault, ErrGone)
	}
	at := in.blocks[number]
	found, err := v.blocks.get(at, func() (map[digest][]byte, int, error) {
		data, err := v.read(ctx, at.file)
		if err != nil {
			return nil, 0, err
		}
		b, _ := blockAt(data, at.offset) // If the file has changed, b is empty and opening it fails.
		found, size, err := b.open(r.key.identities)
		if _, other := errors.AsType[*age.NoIdentityMatchError](err); other {
			err = otherKeyError{r.key.from}
		} else if err != nil {
			err = fmt.Errorf("%s is damaged: %w", at.file.name(), err)
		}
		return found, size + 256, err
	})
	if err == nil && found[d] == nil {
		err = fmt.Errorf("%s was changed: it does not match the record's digest", at.file.name())
	}
	return found[d], err
}

func (f *storedFile) name() string { return f.store.Name(f.key) }

func (v *view) read(ctx context.Context, f *storedFile) ([]byte, error) {
	return v.files.get(f, func() ([]byte, int, error) {
		data, err := f.store.Read(ctx, f.key)
		return data, cap(data), err
	})
}

func (v *view) index(ctx context.Context, hour string) (in *index, size int, err error) {
	files, err := v.listing()
	in = &index{entries: map[uint64]int32{}}
	for _, f := range files[hour] {
		data, err := v.read(ctx, f)
		blocks, fault := blocksIn(data)
		if fault != nil {
			err = fmt.Errorf("%s %w", f.name(), fault)
		}
		in.fault = cmp.Or(in.fault, err)
		for _, b := range blocks {
			for prefix := range slices.Chunk(b.prefixes, 8) {
				in.entries[binary.LittleEndian.Uint64(prefix)] = int32(len(in.blocks))
			}
			in.blocks = append(in.blocks, location{f, b.offset})
		}
	}
	// The reported size is capped so that the indexes of two busy hours fit in the cache together.
	// Calls from both hours are mixed around the turn of an hour.
	return in, min(24*len(in.entries), cacheBytes/4), err
}
