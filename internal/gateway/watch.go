package gateway

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// snapshot is the state of some files and folders, by path. Looking at them by
// name sees a save by rename, a new folder, a swapped link and a network share
// alike, where the system's notifications need handling for each.
type snapshot map[string]string

// again looks at the same paths once more.
func (s snapshot) again() snapshot {
	now := make(snapshot, len(s))
	for path := range s {
		now[path] = stateOf(path)
	}
	return now
}

func stateOf(path string) string {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "absent"
	case !info.IsDir():
		return fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano())
	}
	// A folder's own time would also change with each swap file of an editor.
	entries, _ := os.ReadDir(path) // The load reports a folder that cannot be read.
	var names strings.Builder
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names.WriteString(entry.Name() + "/")
		}
	}
	return names.String()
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
	w := &watchedFiles{ReadLinkFS: os.DirFS(dir).(fs.ReadLinkFS), dir: dir, seen: snapshot{}}
	for _, path := range others {
		w.seen[path] = stateOf(path)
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
	path := filepath.Join(w.dir, filepath.FromSlash(name))
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, seen := w.seen[path]; !seen {
		w.seen[path] = stateOf(path)
	}
}

func (w *watchedFiles) snapshot() snapshot {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.seen)
}
