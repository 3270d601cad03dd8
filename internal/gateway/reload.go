package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// loaded is one reading of the workspace.
type loaded struct {
	*workspace.Workspace // as it is served
	problems             source.Diagnostics
	files                snapshot
	err                  error // why it cannot be served
}

func (c *Config) load() loaded {
	files := watchFiles(c.Dir, c.Configs)
	ws, problems := workspace.LoadFS(files, c.Dir, c.Configs)
	l := loaded{problems: slices.Concat(problems, ws.Edited()), files: files.snapshot(), err: c.Override(ws.Settings)}
	switch {
	case !ws.Servable():
		l.err = problems.Err()
	case ws.Empty():
		l.err = fmt.Errorf("%s has no contracts or policies; name a workspace with -C, or make one with dogwood init", c.Dir)
	default:
		l.Workspace = ws.Serving()
	}
	return l
}

// report is the self-check's account of what is served, and what is not.
func (s *service) report(event string, l loaded) {
	s.logProblems(l.problems)
	for _, name := range l.Withheld {
		s.Logger.Error("a tool is withheld until its contract is fixed", "tool", name)
	}
	if stdio := s.Stdio; stdio != nil && l.Settings.Auth.JWT == nil {
		if caller := cmp.Or(stdio.Caller, new(decide.Caller)); len(decide.Tools(l.Workspace, *caller, "")) == 0 {
			s.Logger.Warn("the MCP client is shown no tools; check --agent and --role against the settings and the permits", "agent", caller.Agent)
		}
	}
	if hook := l.Settings.Webhook; hook.URL != "" {
		if _, err := hook.Address(); err != nil {
			s.Logger.Warn("approvals.webhook cannot be used", "error", err)
		}
	}
	s.Logger.Info(event, "tools", len(l.Names()), "policies", len(l.Policies.Policies), "workspace_digest", l.Digest())
}

func (s *service) logProblems(problems source.Diagnostics) {
	for _, d := range problems {
		if d.Severity != source.Warning {
			s.Logger.Error(d.Message, "at", fmt.Sprintf("%s:%d:%d", d.File, d.Line, d.Column), "rule", d.Rule, "fix", d.Fix)
		}
	}
}

// pollInterval is how often the files are looked at, unless there are very many.
const pollInterval = 200 * time.Millisecond

// emptiedPatience is how long a file must stay empty to be believed. A shell
// empties it before the program that is to fill it has started.
const emptiedPatience = 3 * time.Second

// watch reloads on request, and when the files have changed and then stayed the
// same for one interval: a policy that is half written may parse, and allow more.
func (s *service) watch(ctx context.Context, read snapshot) {
	served, previous, pause := read, read, pollInterval
	settingsFile, changed := filepath.Join(s.Dir, settings.File), time.Now()
	for {
		asked := false
		select {
		case <-ctx.Done():
			return
		case <-s.Reloads:
			asked = true
		case <-time.After(pause):
		}
		start := time.Now()
		now := read.again()
		pause = max(pollInterval, 20*time.Since(start))
		still := now.equal(previous)
		if !still {
			changed = start
		}
		if asked || still && !now.equal(read) && (!now.emptiedSince(read) || time.Since(changed) >= emptiedPatience) {
			s.renewCertificate()
			if next := s.load(); next.files.equal(next.files.again()) {
				if next.err == nil && served[settingsFile].file != nil && next.files[settingsFile].file == nil {
					// The defaults would let every agent have every tool, with no budget.
					next.err = fmt.Errorf("%s is gone; if that is meant, restart the gateway", settingsFile)
				}
				if s.reload(next) {
					served = next.files
				}
				read = next.files
			}
		}
		previous = now
	}
}

// reload swaps in all of the next workspace, or none of it, and reports which.
func (s *service) reload(next loaded) bool {
	current := s.gateway.Engine.Workspace()
	if _, listed := errors.AsType[source.Diagnostics](next.err); listed {
		next.err = errors.New("the workspace has errors")
	}
	if next.err == nil {
		// At the start there is nothing better than to withhold a tool; now there is its last good contract.
		if at := slices.IndexFunc(next.Withheld, func(name string) bool { return !slices.Contains(current.Withheld, name) }); at >= 0 {
			next.err = fmt.Errorf("the contract of %s has errors", next.Withheld[at])
		}
	}
	s.observer.Reloaded(next.err == nil)
	if next.err != nil {
		s.logProblems(next.problems)
		s.Logger.Error("reload failed; the old workspace is kept", "error", next.err)
		return false
	}
	s.updateUpstreams(next.Workspace)
	s.gateway.SetWorkspace(next.Workspace)
	s.warnOfFixedSettings(next.Settings)
	s.report("reloaded", next)
	return true
}

func (s *service) warnOfFixedSettings(next *settings.Settings) {
	fixed := func(of *settings.Settings) map[string]any {
		return map[string]any{
			"auth": of.Auth, "server": of.Server, "telemetry": of.Telemetry,
			"state": [...]string{of.State.URL, of.State.File},
			"audit": [...]any{of.Audit.Dir, of.Audit.Archive, of.Audit.Retention, of.Audit.Evidence},
		}
	}
	was, is := fixed(s.settings), fixed(next)
	for _, name := range jsonvalue.Keys(was) {
		if !reflect.DeepEqual(was[name], is[name]) {
			s.Logger.Warn("a changed setting takes effect only after a restart", "setting", name)
		}
	}
}

func (s *service) renewCertificate() {
	if s.certificate == nil {
		return
	}
	if err := s.certificate.load(); err != nil {
		s.Logger.Error("the old certificate is kept", "error", err)
	}
}
