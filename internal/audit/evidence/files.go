package evidence

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// Evidence is filed under the hour, in UTC, in which its call began:
//
//	evidence/HOUR-open_CHAIN.sealed     what the holder of a chain appends to
//	evidence/HOUR-TIME_CHAIN.sealed     finished at TIME, and never changed again
//
// So names sort from the oldest file to the newest.
const (
	prefix     = "evidence/"
	hourLayout = "2006-01-02T15"
	// fileBytes is the size at which a file is finished. Readers load whole files, and expiry frees this much at a time.
	fileBytes = 4 << 20
)

var fileName = lazy.Regexp(`^evidence/(\d{4}-\d\d-\d\dT\d\d)-(open|\d+)_\w+\.sealed$`)

func hourOf(at time.Time) string { return at.UTC().Format(hourLayout) }

// Store is a folder or an archive that holds an audit log.
type Store interface {
	Name(key string) string
	List(ctx context.Context, prefix string) (map[string]int64, error)
	Read(ctx context.Context, key string) ([]byte, error)
	Remove(ctx context.Context, key string) error
}

// File is a file of evidence in a store.
type File struct {
	Key  string
	Size int64
	// Finished is true once nothing more can be appended.
	Finished bool
	hour     string
}

// List returns a store's files, oldest first.
func List(ctx context.Context, store Store) (files []File, err error) {
	sizes, err := store.List(ctx, prefix)
	for key, size := range sizes {
		if m := fileName.FindStringSubmatch(key); m != nil {
			files = append(files, File{key, size, m[2] != "open", m[1]})
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Key, b.Key) })
	return files, err
}

// Expire removes the files that are older than keep, and then the oldest until the
// rest fit in maxBytes. It returns how many it removed.
func Expire(ctx context.Context, store Store, keep time.Duration, maxBytes int64) (removed int, err error) {
	files, err := List(ctx, store)
	var total int64
	for _, f := range files {
		total += f.Size
	}
	limit := time.Now().Add(-keep)
	for _, f := range files {
		// A local file's modification time is more exact than the hour in its name.
		info, unknown := os.Stat(store.Name(f.Key))
		if err == nil && (total > maxBytes || f.hour < hourOf(limit) || unknown == nil && info.ModTime().Before(limit)) {
			err = store.Remove(ctx, f.Key)
			total, removed = total-f.Size, removed+1
		}
	}
	return removed, err
}

// Appender appends to the unfinished evidence files of one chain. The caller must hold the chain's lock.
// It keeps no file open between writes, so a short-lived process can append to the file that the previous one started.
type Appender struct {
	Dir, Chain string // the log's folder, and the chain's id
	mu         sync.Mutex
}

// add appends a block, and reports whether that finished the file.
func (a *Appender) add(hour string, block []byte, limit int64) (finished bool, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	// MkdirAll would recreate a log folder that has been deleted, which evidence alone must not do.
	if err := os.Mkdir(filepath.Join(a.Dir, prefix), 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
		return false, err
	}
	name := a.openName(hour)
	file, err := os.OpenFile(filepath.Join(a.Dir, prefix, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return false, err
	}
	_, err = file.Write(block)
	size, _ := file.Seek(0, io.SeekEnd)
	if err := errors.Join(err, file.Close()); err != nil || size < limit {
		return false, err
	}
	return true, a.finish(name)
}

// Finish finishes the chain's open files, so that they can be archived.
func (a *Appender) Finish() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	names, err := fs.Glob(os.DirFS(filepath.Join(a.Dir, prefix)), a.openName("*"))
	for _, name := range names {
		err = errors.Join(err, a.finish(name))
	}
	return err
}

func (a *Appender) openName(hour string) string { return hour + "-open_" + a.Chain + ".sealed" }

func (a *Appender) finish(name string) error {
	finished := strings.Replace(name, "open", strconv.FormatInt(time.Now().UnixNano(), 10), 1)
	return os.Rename(filepath.Join(a.Dir, prefix, name), filepath.Join(a.Dir, prefix, finished))
}
