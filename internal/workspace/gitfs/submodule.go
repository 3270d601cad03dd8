package gitfs

import (
	"fmt"
	"path/filepath"
)

// list makes sure that a folder's children are known.
func (e *entry) list() error {
	if e.enter == nil {
		return nil
	}
	return e.enter()
}

// readSubmodule reads the commit that a submodule was at. Its objects are in its checkout or, if that has been
// removed, in the parent repository's .git/modules.
func (t *Tree) readSubmodule(e *entry, name string) error {
	checkout := filepath.Join(e.repo.top, name)
	dirs := []string{checkout}
	if kept, err := e.repo.run("", "rev-parse", "--path-format=absolute", "--git-path", "modules/"+name); err == nil {
		dirs = append(dirs, string(kept[:len(kept)-1]))
	}
	for _, dir := range dirs {
		if t.read(e, &repository{ctx: e.repo.ctx, dir: dir, top: checkout}, e.id) == nil {
			return nil
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.submoduleError = fmt.Errorf("the submodule %s lacks its commit %.12s; run git submodule update --init, and git fetch in it", name, e.id)
	return t.submoduleError
}

// SubmoduleError reports a submodule that was asked for and could not be read. That is
// a fault of the clone, and not of the commit.
func (t *Tree) SubmoduleError() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.submoduleError
}
