package replay

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// update replaces a trace file in one step, by renaming a full copy over it.
type update struct {
	file      traceFile
	target    string // the path with symbolic links resolved, so that the rename does not replace a link
	original  os.FileInfo
	temporary string
}

func newUpdate(file traceFile) (*update, error) {
	u := &update{file: file}
	var err error
	if u.target, err = filepath.EvalSymlinks(file.path); err == nil {
		u.original, err = os.Stat(u.target)
	}
	if file.path == "-" || err != nil || !u.original.Mode().IsRegular() {
		return nil, fmt.Errorf("--update rewrites files, and %s is not one", file.path)
	}
	return u, nil
}

func (u *update) write(t *textFile, patches map[int]patch) error {
	file, err := os.CreateTemp(filepath.Dir(u.target), ".dogwood-update-*")
	if err != nil {
		return err
	}
	defer file.Close()
	u.temporary = file.Name()
	out := bufio.NewWriter(file)
	for line, err := range lines(u.file.name, t.reader(), trace.MaxLine) {
		if fields, patched := patches[line.number]; patched && err == nil {
			if line.text = fields.apply(line.text); len(line.text) > trace.MaxLine {
				err = fmt.Errorf("line %d would pass the limit of 16 MiB", line.number)
			}
		}
		if err != nil {
			return err
		}
		_, _ = out.Write(line.text) // Flush returns the first error.
	}
	return errors.Join(out.Flush(), file.Chmod(u.original.Mode().Perm()), file.Sync())
}

func (u *update) commit() error {
	now, err := os.Stat(u.target)
	if err != nil {
		return err
	}
	if now.Size() != u.original.Size() || !now.ModTime().Equal(u.original.ModTime()) {
		return errors.New("the file changed while it was replayed, and is left as it is")
	}
	return os.Rename(u.temporary, u.target)
}

func (u *update) discard() { _ = os.Remove(u.temporary) } // It is gone if it was committed.
