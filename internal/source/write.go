package source

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// CreateFile writes a new file and makes its folder. The error is fs.ErrExist if
// something has the name, even a link that leads nowhere.
func CreateFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("make the folder of %s: %s", path, err.Error()) // Not wrapped, as it can be fs.ErrExist too.
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path)) // A second run would keep the half that was written.
	}
	return nil
}

// ReplaceText writes a user's file again from text whose lines end in \n. A file that had Windows line ends keeps
// them, or it would differ on every line.
func ReplaceText(path, text string) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return ReplaceFile(path, []byte(text))
}

// ReplaceFile is WriteWhole for bytes that are at hand.
func ReplaceFile(path string, data []byte) error {
	return WriteWhole(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteWhole streams to a file that appears complete or not at all, and makes its
// folder. It keeps the mode of a file that it replaces, and any link that leads to it.
func WriteWhole(name string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	old, missing := os.Stat(name)
	if missing == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("write %s: it is not a regular file", name)
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	pending, err := os.OpenFile(filepath.Join(filepath.Dir(name), ".dogwood-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("write %s: %w", name, errors.Unwrap(err))
	}
	if missing == nil {
		_ = pending.Chmod(old.Mode().Perm()) // Some file systems have no modes.
	}
	if err = cmp.Or(write(pending), pending.Sync(), pending.Close()); err == nil {
		err = os.Rename(pending.Name(), name)
	}
	if err != nil {
		_ = os.Remove(pending.Name()) // The first error is the one to report.
	}
	return err
}
