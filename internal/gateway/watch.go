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

// snapshot is the state of some files and folders, by path. Polling by path detects a save by rename, a new folder, a swapped
// link and a change on a network share in the same way. The system's file notifications would need special handling for each.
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

// fileState describes a file, a folder, or a path where nothing exists. For the last, file and names are both empty.
type fileState struct {
	file  os.FileInfo
	top   bool   // it is the workspace's own folder, which other programs write to as well
	names string // a folder's entries; its modification time would also change with an editor's swap files
}

func (a fileState) equal(b fileState) bool {
	if a.file == nil || b.file == nil {
		return a == b
	}
	// Packaged releases often give every file the same modification time, so the file's identity is compared too.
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

// watchedFiles is a file system that records each path that is accessed, whether or not it exists.
// After a load, those are exactly the paths whose change can matter.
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

// note records a path's state. It is called before the read, so that a change during the read is detected.
func (w *watchedFiles) note(name string) {
	path := w.dir + string(filepath.Separator) + filepath.FromSlash(name) // filepath.Join would remove ".." without following links first.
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
