// Package gitfs shows a folder, as it was in a git commit, as a file system.
package gitfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

var errLeavesRepository = errors.New("it leads out of the repository, where git keeps no history")

// Tree is a workspace's folder in one commit, as a file system. It knows the
// whole commit, since a link may lead anywhere in the repository.
type Tree struct {
	repo *repository
	root *entry

	mu             sync.Mutex
	blobs          map[string][]byte
	submoduleError error
}

// entry is a file, link or folder in a commit.
type entry struct {
	name     string
	id       string
	mode     fs.FileMode
	repo     *repository  // the one that holds its content
	enter    func() error // reads a submodule's children, once; nil for any other entry
	parent   *entry
	children map[string]*entry
}

// Open returns a folder as it was at a git ref. The folder need not have existed then.
func Open(ctx context.Context, dir, ref string) (*Tree, error) {
	repo, err := openRepository(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	commit, err := repo.commit(ref)
	if err != nil {
		return nil, err
	}
	t := &Tree{repo: repo, root: &entry{name: ".", mode: fs.ModeDir}, blobs: map[string][]byte{}}
	if err := t.read(t.root, repo, commit); err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return t, nil
}

// read puts a commit's files under a folder.
func (t *Tree) read(root *entry, repo *repository, commit string) error {
	out, err := repo.run("", "ls-tree", "-r", "-t", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	root.children = map[string]*entry{}
	folders := map[string]*entry{"": root}
	for line := range strings.SplitSeq(string(out), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about) // mode, type, id
		folder, base := path.Split(name)
		if len(fields) != 3 || folders[folder] == nil {
			continue
		}
		e := &entry{name: base, id: fields[2], parent: folders[folder], repo: repo}
		switch fields[0] {
		case "040000":
			e.mode, e.children, folders[name+"/"] = fs.ModeDir, map[string]*entry{}, e
		case "160000":
			e.mode, e.enter = fs.ModeDir, sync.OnceValue(func() error { return t.readSubmodule(e, name) })
		case "120000":
			e.mode = fs.ModeSymlink
		}
		e.parent.children[base] = e
	}
	return nil
}

// walk finds a path from the top of the repository.
func (t *Tree) walk(name string, followLast bool) (*entry, error) {
	at, parts := t.root, strings.Split(name, "/")
	for links := 0; len(parts) > 0; {
		part := parts[0]
		parts = parts[1:]
		if err := at.list(); err != nil {
			return nil, err
		}
		switch next := at.children[part]; {
		case part == "." || part == "":
		case part == ".." && at.parent == nil:
			return nil, errLeavesRepository
		case part == "..":
			at = at.parent
		case next == nil:
			return nil, fs.ErrNotExist
		case next.mode == fs.ModeSymlink && (followLast || len(parts) > 0):
			target, err := t.content(next)
			if links++; err != nil {
				return nil, err
			} else if links > maxLinks {
				return nil, errors.New("its links form a loop")
			} else if path.IsAbs(string(target)) {
				return nil, errLeavesRepository
			}
			parts = append(strings.Split(string(target), "/"), parts...)
		default:
			at = next
		}
	}
	return at, nil
}

// find looks up a path from the workspace's folder. A pack's path may start with "..".
func (t *Tree) find(op, name string, followLast bool) (*entry, error) {
	if path.Clean(name) != name || path.IsAbs(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	e, err := t.walk(t.repo.prefix+"/"+name, followLast)
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return e, nil
}

// Prefetch reads many files at once, which saves running git for each.
func (t *Tree) Prefetch(names []string) error {
	ids := map[*repository][]string{}
	for _, name := range names {
		if e, err := t.find("open", name, true); err == nil && e.mode.IsRegular() {
			ids[e.repo] = append(ids[e.repo], e.id)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for repo, wanted := range ids {
		blobs, err := repo.blobs(wanted)
		if err != nil {
			return err
		}
		maps.Copy(t.blobs, blobs)
	}
	return nil
}

func (t *Tree) content(e *entry) ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := t.blobs[e.id]; !known {
		blobs, err := e.repo.blobs([]string{e.id})
		if err != nil {
			return nil, err
		}
		maps.Copy(t.blobs, blobs)
	}
	return t.blobs[e.id], nil
}

// Open implements fs.FS, for files; folders are read with ReadDir.
func (t *Tree) Open(name string) (fs.File, error) {
	e, err := t.find("open", name, true)
	if err != nil {
		return nil, err
	}
	if e.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("it is a folder")}
	}
	data, err := t.content(e)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return openEntry{bytes.NewReader(data), e}, nil
}

// ReadDir implements fs.ReadDirFS.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	e, err := t.find("readdir", name, true)
	switch {
	case err != nil:
		return nil, err
	case e.list() != nil:
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: e.list()}
	case !e.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errors.New("not a directory")}
	}
	var entries []fs.DirEntry
	for _, child := range jsonvalue.Keys(e.children) {
		listed := entry{name: child, mode: e.children[child].mode}
		if _, err := t.find("readdir", path.Join(name, child), true); errors.Is(err, errLeavesRepository) {
			listed.mode = fs.ModeDir // It could be a folder of rules. Listing it as one makes the caller open it and get an error, instead of skipping it.
		}
		entries = append(entries, fs.FileInfoToDirEntry(&listed))
	}
	return entries, nil
}

// Stat implements fs.StatFS.
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return info(t.find("stat", name, true)) }

// Lstat implements fs.ReadLinkFS.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) { return info(t.find("lstat", name, false)) }

// ReadLink implements fs.ReadLinkFS.
func (t *Tree) ReadLink(name string) (string, error) {
	e, err := t.find("readlink", name, false)
	if err != nil {
		return "", err
	} else if e.mode != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := t.content(e)
	return string(target), err
}

func info(e *entry, err error) (fs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return e, nil
}

// An entry is its own fs.FileInfo. Sizes are not known, since asking for them
// would make a partial clone download every file.

func (e *entry) Name() string       { return e.name }
func (e *entry) Size() int64        { return 0 }
func (e *entry) Mode() fs.FileMode  { return e.mode | 0o444 }
func (e *entry) ModTime() time.Time { return time.Time{} }
func (e *entry) IsDir() bool        { return e.mode.IsDir() }
func (e *entry) Sys() any           { return nil }

type openEntry struct {
	io.Reader
	entry *entry
}

func (f openEntry) Stat() (fs.FileInfo, error) { return f.entry, nil }
func (f openEntry) Close() error               { return nil }
