package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// files holds the files that an OpenAPI document is split over. Each is read once, when an operation first needs it,
// so a bad file affects only the operations that refer to it.
type files struct {
	dir     string // of the first file; "" if the document did not come from one
	byPath  map[string]parsed
	paths   map[*source.File]string
	outside []string // the files read that are not under dir
}

type parsed struct {
	root *source.Node
	err  error
}

func newFiles(path string, root *source.Node) *files {
	f := &files{byPath: map[string]parsed{}, paths: map[*source.File]string{}}
	if absolute, err := filepath.Abs(path); path != "" && err == nil {
		f.dir, f.byPath[absolute], f.paths[root.Pos.File] = filepath.Dir(absolute), parsed{root: root}, absolute
	}
	return f
}

// open returns the document that a reference names, seen from the file that holds
// it.
func (f *files) open(name string, from *source.File) (*source.Node, error) {
	address, err := url.Parse(name)
	switch {
	case err != nil:
		return nil, errors.New("that is not a path")
	case address.Scheme != "" || address.Host != "":
		return nil, errors.New("a URL is never fetched: save the file beside the document, and refer to it by a relative path")
	case strings.HasPrefix(address.Path, "/"):
		return nil, errors.New("only a relative path is followed")
	case f.dir == "":
		return nil, errors.New("this document has no folder to look in: give its file's path")
	}
	path := filepath.Join(filepath.Dir(f.paths[from]), filepath.FromSlash(address.Path))
	found, known := f.byPath[path]
	if !known {
		found.root, found.err = f.parse(path)
		f.byPath[path] = found
	}
	return found.root, found.err
}

func (f *files) parse(path string) (*source.Node, error) {
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))) {
		return nil, errors.New("only .json, .yaml and .yml files are read")
	}
	// Opening a pipe or a device could wait for ever.
	if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s", path)
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	documents, err := source.ReadForeign(path, file)
	if problems, ok := errors.AsType[source.Diagnostics](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", path, problems[0].Line, problems[0].Message)
	} else if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s does not hold exactly one document", path)
	}
	f.paths[documents[0].Pos.File] = path
	f.noteIfOutside(path)
	return documents[0], nil
}

// noteIfOutside records a file outside the document's folder, for a warning. A document from a stranger could
// otherwise silently copy one of the user's files into a contract, which a model will read.
func (f *files) noteIfOutside(path string) {
	dir, _ := filepath.EvalSymlinks(f.dir)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if relative, err := filepath.Rel(dir, path); err != nil || !filepath.IsLocal(relative) {
		f.outside = append(f.outside, path)
	}
}

// rootOf returns the document of a file that was read; nil for one with no path.
func (f *files) rootOf(file *source.File) *source.Node { return f.byPath[f.paths[file]].root }
