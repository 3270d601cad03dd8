package gitfs

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

// History is what git knows of a file on disk.
type History struct {
	Committed bool // the commit has it
	Tracked   bool // it has been added since
	Lacked    bool // the commit could have had it: it is in the repository, and not ignored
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

// namesOf returns a file's paths from the top of the repository: as it was given, since
// a link may have led elsewhere in a commit, and then as it resolves today.
func (r *repository) namesOf(file string) (names []string) {
	absolute, _ := filepath.Abs(file)
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return nil // A pipe, such as <(...); the load reports one that cannot be read.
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
