package state

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Store is a store that outlives the process. Its errors are for the log: they may
// hold a path or an address, though never a password.
type Store interface {
	runtime.Store
	Close() error
}

// Open returns the store that the settings name. Relative paths start at dir.
// An unreachable server does not make Open fail; each use of the store fails until the server is back.
func Open(config settings.State, dir string) (Store, error) { return openStore(config, dir, openFile) }

// OpenBrief is Open for a process that makes a few commits, closes the store and exits.
func OpenBrief(config settings.State, dir string) (Store, error) {
	return openStore(config, dir, openBriefFile)
}

// File returns the absolute path of the state file, or "" if the state is on a server.
func File(config settings.State, dir string) (string, error) {
	if config.URL != "" {
		return "", nil
	}
	return resolve(cmp.Or(config.File, settings.DefaultStateFile), dir)
}

func openStore[F Store](config settings.State, dir string, openFile func(path string, fsync bool) (F, error)) (Store, error) {
	if config.URL != "" {
		store, err := openValkey(config, dir)
		if err != nil {
			return nil, fmt.Errorf("state.url: %w", err)
		}
		return store, nil
	}
	path, err := File(config, dir)
	if err != nil {
		return nil, fmt.Errorf("state.file: %w", err)
	}
	store, err := openFile(path, config.Fsync)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return store, nil
}

func resolve(path, dir string) (string, error) {
	path, err := settings.ExpandVariables(path)
	if err != nil {
		return path, err
	}
	return filepath.Abs(workspace.Resolve(dir, path))
}
