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

// overlay is a folder with an editor's text in place of some files, which need not be on disk yet.
type overlay struct {
	disk fs.FS
	dir  string
	open fstest.MapFS // by key
}

// key is a file's whole path, since a pack's name may start with .. and one of a MapFS may not.
func (o overlay) key(name string) string {
	return strings.TrimLeft(path.Join(filepath.ToSlash(o.dir), name), "/")
}

func (o overlay) with(name, text string) overlay {
	open := fstest.MapFS{}
	maps.Copy(open, o.open)
	o.open, open[o.key(name)] = open, &fstest.MapFile{Data: []byte(text)}
	return o
}

// either asks the disk, unless the editor has the file or the disk lacks its folder.
func either[T any](o overlay, name string, ask func(fs.FS, string) (T, error)) (T, error) {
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
func (o overlay) Open(name string) (fs.File, error) { return either(o, name, fs.FS.Open) }

// Stat implements fs.StatFS.
func (o overlay) Stat(name string) (fs.FileInfo, error) { return either(o, name, fs.Stat) }

// Lstat implements fs.ReadLinkFS.
func (o overlay) Lstat(name string) (fs.FileInfo, error) { return either(o, name, fs.Lstat) }

// ReadLink implements fs.ReadLinkFS.
func (o overlay) ReadLink(name string) (string, error) { return fs.ReadLink(o.disk, name) }

// ReadDir implements fs.ReadDirFS.
func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := either(o, name, fs.ReadDir)
	unsaved, _ := o.open.ReadDir(o.key(name))
	for _, entry := range unsaved {
		at, found := slices.BinarySearchFunc(entries, entry.Name(), func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		if !found {
			entries = slices.Insert(entries, at, entry)
		}
	}
	return entries, err
}
