package workspace

import (
	"os"
	"path/filepath"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Aside is the folder of a workspace whose project has its own use for names such as contracts and tests.
const Aside = ".dogwood-rules"

// IsRoot reports whether a folder has a dogwood.yaml or a contracts folder.
func IsRoot(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, settings.File)); err == nil {
		return true
	}
	info, err := os.Stat(filepath.Join(dir, "contracts"))
	return err == nil && info.IsDir()
}

// Find returns the nearest workspace, from start upward; else start.
func Find(start string) string {
	for dir := start; ; dir = filepath.Dir(dir) {
		if aside := filepath.Join(dir, Aside); IsRoot(aside) {
			return aside
		}
		if IsRoot(dir) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return start
		}
	}
}

// Resolve places a path from the settings, which is relative to the workspace.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
