package audit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
)

const (
	dirMode  = 0o750
	fileMode = 0o640
)

// store is a place that holds a log: a folder or a bucket. Keys use slashes.
type store interface {
	Name(key string) string
	// List returns the size of each file whose folder name, followed by a slash, starts with prefix.
	List(ctx context.Context, prefix string) (map[string]int64, error)
	Open(ctx context.Context, key string, size int64) (archive.File, error)
	// Put stores a local file durably and atomically. It may move the file.
	Put(ctx context.Context, key, path string) error
	Read(ctx context.Context, key string) ([]byte, error)
	Write(ctx context.Context, key string, data []byte) error
	Remove(ctx context.Context, key string) error
	LockUpkeep(ctx context.Context) (release func(), err error)
}

func openStore(place string) (store, error) {
	if archive.IsAddress(place) {
		return archive.Open(place)
	}
	return folder(place), nil
}

// folder is a store on disk.
type folder string

const (
	upkeepLock  = "upkeep.lock"
	readersLock = "readers.lock"
)

func (f folder) Name(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

func (f folder) List(_ context.Context, prefix string) (map[string]int64, error) {
	sizes := map[string]int64{}
	dirs, err := os.ReadDir(string(f))
	for _, dir := range dirs {
		if dir.Type().IsRegular() || !strings.HasPrefix(dir.Name()+"/", prefix) {
			continue
		}
		files, err := os.ReadDir(f.Name(dir.Name()))
		if ignoreNotExist(err) != nil {
			return nil, err
		}
		for _, file := range files {
			key := dir.Name() + "/" + file.Name()
			if info, err := os.Stat(f.Name(key)); err == nil {
				sizes[key] = info.Size()
			} else if ignoreNotExist(err) != nil {
				return nil, err
			}
		}
	}
	return sizes, ignoreNotExist(err)
}

// ignoreNotExist drops the error for a missing file, because another process may remove a file at any time.
func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f folder) Open(_ context.Context, key string, _ int64) (archive.File, error) {
	return os.Open(f.Name(key))
}

func (f folder) Put(_ context.Context, key, path string) error {
	target := f.Name(key)
	if err := os.MkdirAll(filepath.Dir(target), dirMode); err != nil {
		return err
	}
	if err := os.Rename(path, target); err != nil {
		return err
	}
	return f.syncName(key)
}

func (f folder) syncName(key string) error {
	return errors.Join(syncDir(filepath.Dir(f.Name(key))), syncDir(string(f)))
}

func (f folder) Read(_ context.Context, key string) ([]byte, error) { return os.ReadFile(f.Name(key)) }

func (f folder) Write(ctx context.Context, key string, data []byte) error {
	scratch := f.scratch(filepath.Base(key))
	file, err := createFile(scratch)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return f.Put(ctx, key, scratch)
}

// scratch returns the path of a temporary file to write and then Put.
// The holder of a lock always uses the same names, so a file that a crash left behind is overwritten.
func (f folder) scratch(name string) string { return f.Name("tmp/" + name + ".tmp") }

func (f folder) Remove(_ context.Context, key string) error {
	return ignoreNotExist(os.Remove(f.Name(key)))
}

// tryLock takes an exclusive lock, which the system releases if the process dies.
func (f folder) tryLock(key string) (release func(), err error) {
	_ = os.MkdirAll(filepath.Dir(f.Name(key)), dirMode) // If it fails, so does the lock.
	lock := flock.New(f.Name(key), flock.SetPermissions(fileMode))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = archive.ErrBusy
	}
	return func() { _ = lock.Unlock() }, err
}

func (f folder) LockUpkeep(context.Context) (func(), error) { return f.tryLock(upkeepLock) }

// awaitReaders returns once no command is reading, and keeps them out until release.
func (f folder) awaitReaders(ctx context.Context) (release func() error, err error) {
	wait, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	lock := flock.New(f.Name(readersLock), flock.SetPermissions(fileMode))
	if _, err = lock.TryLockContext(wait, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		err = archive.ErrBusy
	}
	return lock.Close, err
}

// pin takes a shared lock that stops upkeep from removing sealed files until release is called.
// It writes nothing, so a copy of a log, or a log that is mounted read-only, can be read.
func (f folder) pin(ctx context.Context) (release func(), err error) {
	lock := flock.New(f.Name(readersLock), flock.SetFlag(os.O_RDONLY))
	_, err = lock.TryRLockContext(ctx, 5*time.Millisecond)
	return func() { _ = lock.Unlock() }, ignoreNotExist(err)
}

// createFile makes an empty file, and its folder if need be.
func createFile(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, fileMode)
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
