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

	"github.com/dogwood-cli/dogwood/internal/assembly"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// loaded is the result of loading the workspace once.
type loaded struct {
	*workspace.Workspace          // as it is served, unless err is set
	kept                 []string // files that are now gone or empty, but whose rules are kept in force
	problems             source.Diagnostics
	files                snapshot
	err                  error // why it cannot be served
}

func (c *Config) load() loaded {
	files := watchFiles(c.Dir, c.Configs)
	ws, problems := workspace.LoadFS(files, c.Dir, c.Configs)
	l := loaded{Workspace: ws.Serving(), problems: slices.Concat(problems, ws.Edited()), files: files.snapshot(), err: c.Override(ws.Settings)}
	switch unusable := assembly.Unusable(ws, problems); {
	case unusable != nil:
		l.err = unusable
	case c.adopted() != "" && !slices.ContainsFunc(ws.Settings.Upstreams, func(u settings.Upstream) bool { return u.Name == c.adopted() }):
		l.err = fmt.Errorf("--upstream %s: %s has no upstream of that name", c.adopted(), filepath.Join(c.Dir, settings.File))
	}
	return l
}

// report logs which tools and policies are served, and warns of those that are not.
func (s *service) report(event string, l loaded) {
	s.logProblems(l.problems)
	for _, name := range l.Withheld {
		s.Logger.Error("a tool is withheld until its contract is fixed", "tool", name)
	}
	for name, barred := range l.Barred {
		s.Logger.Info("a rule does not fit a built-in contract, so its calls are refused", "tool", name, "at", fmt.Sprintf("%s:%d", barred.Why.File, barred.Why.Line), "why", barred.Why.Message)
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
	if l.Settings.Observe {
		s.Logger.Warn("observe mode: no call is refused, and no result is masked for the model")
	}
	s.Logger.Info(event, "tools", len(l.Written().Names()), "policies", len(l.Policies.Policies), "workspace_digest", l.Digest())
}

func (s *service) logProblems(problems source.Diagnostics) {
	for _, d := range problems {
		if d.Severity != source.Warning {
			s.Logger.Error(d.Message, "at", fmt.Sprintf("%s:%d:%d", d.File, d.Line, d.Column), "rule", d.Rule, "fix", d.Fix)
		}
	}
}

// pollInterval is how often the files are checked for changes. The interval grows if there are very many files.
const pollInterval = 200 * time.Millisecond

// watch reloads on request, or when the files have changed and then stayed the same for one interval.
// It waits because a half-written policy may parse, and allow more than the whole one.
func (s *service) watch(ctx context.Context, read snapshot) {
	previous, pause := read, pollInterval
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
		if asked || now.equal(previous) && !now.equal(read) {
			s.renewCertificate()
			if next := s.prepare(asked); next.files.equal(next.files.again()) {
				s.reload(next)
				read = next.files
			}
		}
		previous = now
	}
}

// prepare reads the workspace again. Unless a person asked for that, it keeps in force
// the forbids and rules of files that are gone or empty.
func (s *service) prepare(asked bool) loaded {
	next := s.load()
	if _, listed := errors.AsType[source.Diagnostics](next.err); listed {
		next.err = errors.New("the workspace has errors")
	}
	// At start-up a broken contract only withholds its tool.
	// On a reload it is an error, so that the tool's last good contract stays in use.
	if at := slices.IndexFunc(next.Withheld, func(name string) bool { return !slices.Contains(s.good.Withheld, name) }); at >= 0 {
		next.err = cmp.Or(next.err, fmt.Errorf("the contract of %s has errors", next.Withheld[at]))
	}
	// A settings file must not vanish, because the defaults would let every agent use every tool, with no budget.
	for _, path := range append([]string{filepath.Join(s.Dir, settings.File)}, s.Configs...) {
		switch was, is := s.good.files[path], next.files[path]; {
		case was.file != nil && is.file == nil:
			next.err = cmp.Or(next.err, fmt.Errorf("%s is gone; if that is meant, restart the gateway", path))
		case was.file != nil && was.file.Size() > 0 && is.file.Size() == 0 && !asked:
			next.err = cmp.Or(next.err, fmt.Errorf("%s is empty; if that is meant, send SIGHUP", path))
		}
	}
	if next.err == nil && !asked {
		with, files, err := next.Keeping(s.good.Workspace)
		if next.kept = files; err != nil {
			next.err = fmt.Errorf("a file that is gone or empty cannot be kept beside the others: %w", err)
		} else {
			next.Workspace = with.Serving()
		}
	}
	return next
}

// reload switches to the next workspace as a whole.
// If that has errors, the last good workspace is served, without the permits and tools whose files are gone.
func (s *service) reload(next loaded) {
	for _, file := range next.kept {
		s.Logger.Warn("a file is gone or empty; its forbids and rules stay in force until it is back, or until SIGHUP or a restart", "file", file)
	}
	s.observer.Reloaded(next.err == nil)
	if next.err != nil {
		if less := s.good.Without(next.Workspace); less.Digest() != s.gateway.Engine.Workspace().Digest() {
			s.gateway.SetWorkspace(less)
		}
		s.logProblems(next.problems)
		s.Logger.Error("reload failed; the old workspace is kept, less any permits and tools whose files are gone", "error", next.err)
		return
	}
	s.good = next
	s.updateUpstreams(next.Workspace)
	s.gateway.SetWorkspace(next.Workspace)
	s.warnOfFixedSettings(next.Settings)
	s.report("reloaded", next)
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
