package gitfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Config returns a file that holds a --config as it was: a temporary copy, or the
// file itself if git does not track it, or "" if it has been added since. It is
// lacked if the commit could have had it: it is in the repository, and not ignored.
func (t *Tree) Config(config string) (then string, lacked bool, err error) {
	for _, name := range t.repo.namesOf(config) {
		entry, err := t.walk(name, true)
		switch {
		case err == nil:
			then, err = t.copyOut(entry, strings.ToLower(filepath.Ext(config)))
			return then, lacked, err
		case errors.Is(err, errLeavesRepository):
		case !errors.Is(err, fs.ErrNotExist):
			return "", false, err
		default:
			if tracked, err := t.repo.run("", "ls-files", "--", ":(top,literal)"+name); err != nil || len(tracked) > 0 {
				return "", true, err
			}
			_, notIgnored := t.repo.run("", "check-ignore", "--quiet", "--", filepath.Join(t.repo.top, name))
			lacked = lacked || notIgnored != nil
		}
	}
	return config, lacked, nil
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

func (t *Tree) copyOut(entry *entry, extension string) (string, error) {
	data, err := t.content(entry)
	if err != nil {
		return "", err
	}
	copied, err := os.CreateTemp("", "dogwood-config-*"+extension)
	if err != nil {
		return "", err
	}
	_, err = copied.Write(data)
	return copied.Name(), errors.Join(err, copied.Close())
}
