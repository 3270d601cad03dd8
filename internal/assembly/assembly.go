// Package assembly puts an engine together with the state and the audit log that a
// workspace's settings name. The gateway and the hook both get their engines here.
package assembly

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Unusable says why no call may be decided with a workspace that loaded with these problems, or returns nil.
func Unusable(ws *workspace.Workspace, problems source.Diagnostics) error {
	switch {
	case !ws.Servable():
		return problems.Err()
	case ws.Empty():
		return fmt.Errorf("%s has no contracts or policies; name a workspace with -C, or make one with dogwood init", ws.Dir)
	}
	return nil
}

// log is an *audit.Log or an *audit.Brief.
type log interface {
	runtime.Audit
	io.Closer
}

// Storage is a workspace's open state and audit log.
type Storage[L log] struct {
	Store state.Store
	Log   L

	logger   *slog.Logger
	evidence bool
}

// Open opens the storage for a process that goes on running.
func Open(ws *workspace.Workspace, logger *slog.Logger) (*Storage[*audit.Log], error) {
	return open(ws, logger, state.Open, audit.Open)
}

// OpenBrief opens the storage for a process that handles one event and exits.
func OpenBrief(ws *workspace.Workspace, logger *slog.Logger) (*Storage[*audit.Brief], error) {
	return open(ws, logger, state.OpenBrief, func(options audit.Options) (*audit.Brief, error) { return audit.OpenBrief(options), nil })
}

func open[L log](
	ws *workspace.Workspace, logger *slog.Logger, openStore func(settings.State, string) (state.Store, error), openLog func(audit.Options) (L, error),
) (s *Storage[L], err error) {
	kept := audit.OptionsOf(ws.Dir, ws.Settings.Audit)
	kept.Logger = logger
	keepOutOfGit(ws, kept.Dir)
	s = &Storage[L]{logger: logger, evidence: kept.Evidence.On}
	if s.Store, err = openStore(ws.Settings.State, ws.Dir); err != nil {
		return nil, err
	}
	if s.Log, err = openLog(kept); err != nil {
		return nil, errors.Join(err, s.Store.Close())
	}
	return s, nil
}

// Engine makes an engine on the storage. If the options have an Audit, it must pass its records to the Log.
func (s *Storage[L]) Engine(ws *workspace.Workspace, options runtime.Options) *runtime.Engine {
	if options.Audit == nil {
		options.Audit = s.Log
	}
	options.Store, options.Logger, options.Evidence = s.Store, s.logger, s.evidence
	return runtime.New(ws, options)
}

// Close closes the log and then the state.
func (s *Storage[L]) Close() error { return errors.Join(s.Log.Close(), s.Store.Close()) }
