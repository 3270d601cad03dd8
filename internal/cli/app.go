package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// app is what every command shares: the streams and the global flags.
type app struct {
	Streams
	directory string
	configs   []string
}

// printer writes a command's results.
func (a *app) printer() *report.Printer { return report.NewPrinter(a.Out) }

// root returns the workspace's folder, as an absolute path.
func (a *app) root() (string, error) {
	dir, err := filepath.Abs(a.directory)
	if err != nil {
		return "", err
	}
	if a.directory == "" {
		return workspace.Find(dir), nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("-C %s: there is no such folder", a.directory)
	}
	return dir, nil
}

// settings reads the settings alone, so that a broken contract does not stop a
// command that has no use for it.
func (a *app) settings() (dir string, chosen *settings.Settings, err error) {
	if dir, err = a.root(); err != nil {
		return "", nil, err
	}
	chosen, problems := settings.Load(os.DirFS(dir), a.configs)
	if err := problems.Err(); err != nil {
		return "", nil, err
	}
	return dir, chosen, overrideFromEnvironment(chosen)
}

// loadAnyway reads the workspace with its problems, for commands that report them.
func (a *app) loadAnyway() (*workspace.Workspace, source.Diagnostics, error) {
	dir, err := a.root()
	if err != nil {
		return nil, nil, err
	}
	for _, config := range a.configs {
		if _, err := os.Stat(config); err != nil {
			return nil, nil, fmt.Errorf("--config: %w", err)
		}
	}
	ws, problems := workspace.Load(dir, a.configs)
	return ws, problems, overrideFromEnvironment(ws.Settings)
}

// load reads the workspace. If it has errors, the command cannot run.
func (a *app) load() (*workspace.Workspace, error) {
	ws, problems, err := a.loadAnyway()
	if err != nil {
		return nil, err
	}
	return ws, problems.Err()
}
