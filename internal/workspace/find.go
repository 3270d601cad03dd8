package workspace

import (
	"os"
	"path/filepath"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Find returns the nearest folder, from start upward, that has a dogwood.yaml
// or a contracts folder; else start.
func Find(start string) string {
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, settings.File)); err == nil {
			return dir
		}
		if info, err := os.Stat(filepath.Join(dir, "contracts")); err == nil && info.IsDir() {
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
