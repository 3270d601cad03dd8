package traces

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/wording"
)

var traceExtensions = []string{".json", ".jsonl", ".ndjson"}

// ImportFolder imports the JSON and JSON Lines files at any depth of a folder, apart
// from the one named skip. Files in no known format are left out with a warning.
func (im *Importer) ImportFolder(ctx context.Context, dir, skip string) error {
	skipped, _ := os.Stat(skip) // It need not exist.
	var unknown []string
	before := im.summary.Files
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains(traceExtensions, strings.ToLower(filepath.Ext(name))) {
			return err
		}
		name = filepath.Join(dir, name)
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || os.SameFile(info, skipped) {
			return err
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err = im.read(ctx, name, file); errors.Is(err, errUnknownFormat) {
			unknown, err = append(unknown, name), nil
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case im.summary.Files == before:
		return fmt.Errorf("the folder %s has no .json or .jsonl file in a known format: dogwood imports %s", dir, Formats)
	case len(unknown) > 0:
		im.warn(dir, "left out files in no known format: "+wording.Some(unknown))
	}
	return nil
}
