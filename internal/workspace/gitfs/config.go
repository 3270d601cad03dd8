package gitfs

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

// History is what git knows of a file on disk.
type History struct {
	Committed bool // the file is in the commit
	Tracked   bool // the file is not in the commit, and git tracks it now
	Lacked    bool // the file is not in the commit, although it is inside the repository and not ignored
}

// Config returns a --config file as it was in the commit, if it was there.
func (t *Tree) Config(config string) (then []byte, h History, err error) {
	for _, name := range t.repo.namesOf(config) {
		entry, err := t.walk(name, true)
		switch {
		case err == nil:
			then, err = t.content(entry)
			return then, History{Committed: true, Lacked: h.Lacked}, err
		case errors.Is(err, errLeavesRepository):
		case !errors.Is(err, fs.ErrNotExist):
			return nil, h, err
		default:
			if tracked, err := t.repo.run("", "ls-files", "--", ":(top,literal)"+name); err != nil || len(tracked) > 0 {
				return nil, History{Tracked: true, Lacked: true}, err
			}
			_, notIgnored := t.repo.run("", "check-ignore", "--quiet", "--", filepath.Join(t.repo.top, name))
			h.Lacked = h.Lacked || notIgnored != nil
		}
	}
	return nil, h, nil
}

// namesOf returns a file's paths from the top of the repository. The path as given comes first, since a link in it
// may have led elsewhere in an earlier commit. The path that it resolves to today comes last.
func (r *repository) namesOf(file string) (names []string) {
	absolute, _ := filepath.Abs(file)
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return nil // It is a pipe, such as <(...), or cannot be read, which the load reports.
	}
	add := func(top, file string) {
		if name, err := filepath.Rel(top, file); err == nil && filepath.IsLocal(name) {
			names = append(names, filepath.ToSlash(name))
		}
	}
	for dir := filepath.Dir(absolute); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if top, _ := filepath.EvalSymlinks(dir); top == r.top {
			add(dir, absolute)
		}
	}
	add(r.top, resolved)
	return slices.Compact(names)
}
