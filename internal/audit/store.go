package audit

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	dirMode  = 0o750
	fileMode = 0o640
)

// store is a place that holds a log: a folder or a bucket. Keys use slashes.
type store interface {
	// name is how a key is shown to people.
	name(key string) string
	// list returns the files in the folders whose name and slash start with prefix.
	list(ctx context.Context, prefix string) ([]object, error)
	open(ctx context.Context, o object) (readerAtCloser, error)
	// put stores a local file for good, in one step. It may move the file.
	put(ctx context.Context, key, path string) error
	read(ctx context.Context, key string) ([]byte, error)
	write(ctx context.Context, key string, data []byte) error
	remove(ctx context.Context, key string) error
	// lockUpkeep lets one process at a time merge and expire; others get errBusy.
	lockUpkeep(ctx context.Context) (release func(), err error)
	// withoutReaders runs a change that removes sealed files.
	withoutReaders(ctx context.Context, change func() error) error
}

type object struct {
	key  string
	size int64
}

type readerAtCloser interface {
	io.ReaderAt
	io.Closer
}

var errBusy = errors.New("another process is using the log; try again when it is done")

// folder is a store on disk.
type folder string

const (
	upkeepLock  = "upkeep.lock"
	readersLock = "readers.lock"
)

func (f folder) name(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

func (f folder) list(_ context.Context, prefix string) ([]object, error) {
	dirs, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var objects []object
	for _, dir := range dirs {
		if strings.HasPrefix(dir.Name()+"/", prefix) {
			more, err := f.listIn(dir.Name())
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		}
	}
	return objects, nil
}

func (f folder) listIn(dir string) ([]object, error) {
	entries, err := os.ReadDir(f.name(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var objects []object
	for _, entry := range entries {
		key := dir + "/" + entry.Name()
		info, err := os.Stat(f.name(key))
		if err == nil {
			objects = append(objects, object{key, info.Size()})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return objects, nil
}

func (f folder) open(_ context.Context, o object) (readerAtCloser, error) {
	return os.Open(f.name(o.key))
}

func (f folder) put(_ context.Context, key, path string) error {
	target := f.name(key)
	if err := os.MkdirAll(filepath.Dir(target), dirMode); err != nil {
		return err
	}
	if err := os.Rename(path, target); err != nil {
		return err
	}
	return errors.Join(syncDir(filepath.Dir(target)), syncDir(string(f)))
}

func (f folder) read(_ context.Context, key string) ([]byte, error) { return os.ReadFile(f.name(key)) }

func (f folder) write(ctx context.Context, key string, data []byte) error {
	scratch := f.scratch(filepath.Base(key))
	if err := writeSynced(scratch, data); err != nil {
		return err
	}
	return f.put(ctx, key, scratch)
}

// scratch is where a file is written before it is put. The holder of a lock
// always uses the same names, so what a crash leaves is overwritten.
func (f folder) scratch(name string) string { return f.name("tmp/" + name + ".tmp") }

func (f folder) remove(_ context.Context, key string) error {
	if err := os.Remove(f.name(key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// tryLock takes an exclusive lock, which the system releases if the process dies.
func (f folder) tryLock(key string) (release func(), err error) {
	lock := flock.New(f.name(key), flock.SetPermissions(fileMode))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = errBusy
	}
	return func() { _ = lock.Unlock() }, err
}

func (f folder) lockUpkeep(context.Context) (func(), error) { return f.tryLock(upkeepLock) }

func (f folder) withoutReaders(ctx context.Context, change func() error) error {
	wait, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	lock := flock.New(f.name(readersLock), flock.SetPermissions(fileMode))
	if _, err := lock.TryLockContext(wait, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return errBusy
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// pin keeps every sealed file in place until release. It writes nothing, so a
// copy of a log, or one that is mounted read-only, can be read.
func (f folder) pin(ctx context.Context) (release func(), err error) {
	lock := flock.New(f.name(readersLock), flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

func writeSynced(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // folders cannot be flushed there
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
