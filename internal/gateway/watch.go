package gateway

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// snapshot is the state of some files and folders, by path. Looking at them by
// name sees a save by rename, a new folder, a swapped link and a network share
// alike, where the system's notifications need handling for each.
type snapshot map[string]fileState

// again looks at the same paths once more.
func (s snapshot) again() snapshot {
	now := make(snapshot, len(s))
	for path, was := range s {
		now[path] = stateOf(path, was.top)
	}
	return now
}

func (s snapshot) equal(other snapshot) bool { return maps.EqualFunc(s, other, fileState.equal) }

// fileState has neither a file nor names for a path where there is nothing.
type fileState struct {
	file  os.FileInfo
	top   bool   // it is the workspace's own folder, which other programs write to as well
	names string // of a folder, whose own time would also change with each swap file of an editor
}

func (a fileState) equal(b fileState) bool {
	if a.file == nil || b.file == nil {
		return a == b
	}
	// Packaged releases often give every file one time, and then only its identity tells them apart.
	return os.SameFile(a.file, b.file) && a.file.ModTime().Equal(b.file.ModTime()) && a.file.Size() == b.file.Size() && a.file.Mode() == b.file.Mode()
}

func stateOf(path string, top bool) fileState {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fileState{top: top}
	case !info.IsDir():
		return fileState{file: info}
	}
	entries, _ := os.ReadDir(path) // The load reports a folder that cannot be read.
	names := []string{"."}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && (!top || workspace.MayHoldRules(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return fileState{top: top, names: strings.Join(names, "/")}
}

// watchedFiles is a folder that notes each path that is asked of it, present or
// not. After a load, those are exactly the paths whose change can matter.
type watchedFiles struct {
	fs.ReadLinkFS
	dir  string
	mu   sync.Mutex
	seen snapshot
}

func watchFiles(dir string, others []string) *watchedFiles {
	w := &watchedFiles{ReadLinkFS: workspace.Folder(dir), dir: dir, seen: snapshot{}}
	for _, path := range others {
		w.seen[path] = stateOf(path, false)
	}
	return w
}

func (w *watchedFiles) Open(name string) (fs.File, error) {
	w.note(name)
	return w.ReadLinkFS.Open(name)
}

func (w *watchedFiles) Stat(name string) (fs.FileInfo, error) {
	w.note(name)
	return fs.Stat(w.ReadLinkFS, name)
}

func (w *watchedFiles) Lstat(name string) (fs.FileInfo, error) {
	w.note(name)
	return w.ReadLinkFS.Lstat(name)
}

// note comes before the read, so that a change during the read shows.
func (w *watchedFiles) note(name string) {
	path := w.dir + string(filepath.Separator) + filepath.FromSlash(name) // Join would take .. before following links.
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, seen := w.seen[path]; !seen {
		w.seen[path] = stateOf(path, name == ".")
	}
}

func (w *watchedFiles) snapshot() snapshot {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.seen)
}
