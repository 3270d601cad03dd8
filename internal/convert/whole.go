package convert

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// WriteWhole streams to a file that appears complete or not at all, and makes
// its folder. (renameio can stream only on Unix.)
func WriteWhole(name string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	mode := os.FileMode(0o644)
	if info, err := os.Stat(name); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("write %s: it is not a regular file", name)
		}
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	pending, err := os.OpenFile(filepath.Join(filepath.Dir(name), ".import-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("write %s: %w", name, errors.Unwrap(err))
	}
	if err = write(pending); err == nil {
		err = pending.Sync()
	}
	if closing := pending.Close(); err == nil {
		err = closing
	}
	if err == nil {
		err = os.Rename(pending.Name(), name)
	}
	if err != nil {
		_ = os.Remove(pending.Name()) // The first error is the one to tell.
	}
	return err
}
