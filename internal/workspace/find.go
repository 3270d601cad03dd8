package workspace

import (
	"os"
	"path/filepath"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Aside is the folder that holds the workspace when the project uses names such as contracts and tests for files of
// its own.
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

// Resolve returns the full path for one from the settings, where a relative path starts at the workspace.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
