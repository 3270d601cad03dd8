package lsp

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
)

// overlay is a file system that shows an editor's unsaved text in place of the files on disk. An open file need not
// exist on disk yet.
type overlay struct {
	disk fs.FS
	dir  string
	open fstest.MapFS // indexed by the result of the key method
}

// key returns a file's absolute path without its leading slash. A name relative to the workspace would not do,
// because a pack's files may start with "..", which MapFS does not allow.
func (o overlay) key(name string) string {
	return strings.TrimLeft(path.Join(filepath.ToSlash(o.dir), name), "/")
}

func (o overlay) with(name, text string) overlay {
	open := fstest.MapFS{}
	maps.Copy(open, o.open)
	o.open, open[o.key(name)] = open, &fstest.MapFile{Data: []byte(text)}
	return o
}

// fromEditorOrDisk runs a file operation on the editor's copy if the file is open, and otherwise on the disk. If the
// disk fails, it tries the editor's files again, since a folder may so far hold only unsaved files.
func fromEditorOrDisk[T any](o overlay, name string, ask func(fs.FS, string) (T, error)) (T, error) {
	if o.open[o.key(name)] != nil {
		return ask(o.open, o.key(name))
	}
	answer, err := ask(o.disk, name)
	if err != nil {
		if unsaved, err := ask(o.open, o.key(name)); err == nil {
			return unsaved, nil
		}
	}
	return answer, err
}

// Open implements fs.FS.
func (o overlay) Open(name string) (fs.File, error) { return fromEditorOrDisk(o, name, fs.FS.Open) }

// Stat implements fs.StatFS.
func (o overlay) Stat(name string) (fs.FileInfo, error) { return fromEditorOrDisk(o, name, fs.Stat) }

// Lstat implements fs.ReadLinkFS.
func (o overlay) Lstat(name string) (fs.FileInfo, error) { return fromEditorOrDisk(o, name, fs.Lstat) }

// ReadLink implements fs.ReadLinkFS.
func (o overlay) ReadLink(name string) (string, error) { return fs.ReadLink(o.disk, name) }

// ReadDir implements fs.ReadDirFS.
func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fromEditorOrDisk(o, name, fs.ReadDir)
	unsaved, _ := o.open.ReadDir(o.key(name))
	for _, entry := range unsaved {
		at, found := slices.BinarySearchFunc(entries, entry.Name(), func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		if !found {
			entries = slices.Insert(entries, at, entry)
		}
	}
	return entries, err
}
