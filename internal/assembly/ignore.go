package assembly

import (
	"os"
	"path/filepath"

	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// keepOutOfGit puts a .gitignore in .dogwood, and in any other folder that has to be made for
// the log or the state. A folder that is already there may hold the user's files, and is left alone.
// If a folder cannot be made, opening the log or the state reports it.
func keepOutOfGit(ws *workspace.Workspace, auditDir string) {
	own, dirs := filepath.Join(ws.Dir, ".dogwood"), []string{auditDir}
	if file, err := state.File(ws.Settings.State, ws.Dir); err == nil && file != "" {
		dirs = append(dirs, filepath.Dir(file))
	}
	for _, dir := range dirs {
		if inside, err := filepath.Rel(own, dir); err == nil && filepath.IsLocal(inside) {
			dir = own
		} else if _, err := os.Stat(dir); err == nil {
			continue
		}
		mode := os.FileMode(0o700)
		if dir == auditDir {
			mode = 0o750
		}
		if os.MkdirAll(dir, mode) == nil {
			_ = source.CreateFile(filepath.Join(dir, ".gitignore"), []byte("*\n"))
		}
	}
}
