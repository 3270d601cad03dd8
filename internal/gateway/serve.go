package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dogwood-cli/dogwood/internal/assembly"
	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/gateway/telemetry"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Config holds a gateway's options from the command line.
type Config struct {
	Dir     string   // the workspace, as an absolute path
	Configs []string // files of settings to merge over its own
	// Override applies flags and variables to the settings, at each load.
	Override func(*settings.Settings) error
	Mock     bool   // mocks answer, and no upstream is contacted
	HTTP     bool   // listen at server.listen
	Stdio    *Stdio // nil: no MCP on standard input and output
	Reloads  <-chan os.Signal
	Logger   *slog.Logger
	Version  string
}

// Stdio is the MCP client that started the gateway.
type Stdio struct {
	In     io.Reader
	Out    io.Writer
	Caller *decide.Caller // the client's identity without auth; nil if no flag sets one
	Token  string         // the client's token with auth
	// Upstream names the one upstream to serve, when the client starts the gateway in place of that server.
	// If it is empty, all are served.
	Upstream string
}

// service is a running gateway and the resources that it has opened.
type service struct {
	Config
	settings    *settings.Settings // the settings at start-up
	good        loaded             // the last workspace that could be served
	certificate *certificate       // nil without TLS
	audit       *audit.Log
	upstreams   *upstream.Pool // nil with mocks
	observer    *telemetry.Observer
	webhook     *webhook
	page        string // the approvals page's address, if it is known
	gateway     *Gateway
}

// Serve runs a gateway until ctx is done or its standard input ends, and then drains it.
func Serve(ctx context.Context, config Config) (err error) {
	first := config.load()
	if first.err != nil {
		return first.err
	}
	s := &service{Config: config, settings: first.Settings, good: first}
	who, err := s.authenticator(ctx)
	if err != nil {
		return err
	}
	peer, err := s.Stdio.identifier(who)
	if err != nil {
		return err
	}
	if s.HTTP {
		if s.certificate, err = openCertificate(s.path(s.settings.Server.TLSCert), s.path(s.settings.Server.TLSKey)); err != nil {
			return err
		}
	}

	if s.observer, err = telemetry.New(s.settings.Telemetry, s.Version, s.Logger); err != nil {
		return err
	}
	defer s.observer.Close()
	s.webhook = newWebhook(s.Logger, s.observer.Announced)
	defer s.webhook.close()

	storage, err := assembly.Open(first.Workspace, s.Logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, storage.Close()) }()
	s.audit = storage.Log
	for _, risk := range state.Risks(ctx, storage.Store) {
		s.Logger.Warn("the state server is not set up to run a call at most once", "fix", risk)
	}
	var backend runtime.Backend = upstream.Mocks{}
	var started atomic.Pointer[Gateway] // An upstream may send a notification before the gateway exists.
	if !s.Mock {
		s.upstreams = upstream.New(s.settings.Upstreams, upstream.Options{
			Dir: s.Dir, Logger: s.Logger, OnDrift: s.observer.Drifted, OneClient: !s.HTTP, Adopted: s.adopted(),
			OnNotice: func(method string, params jsonvalue.Raw) {
				if g := started.Load(); g != nil {
					g.Notice(method, params)
				}
			},
		})
		defer s.upstreams.Close()
		s.updateUpstreams(first.Workspace)
		backend = s.upstreams
	}

	engine := storage.Engine(first.Workspace, runtime.Options{Backend: backend, Audit: s.observer.Audit(s.audit), OnApproval: s.announce, Disk: s.disk})
	defer engine.Close(context.WithoutCancel(ctx))
	ready := func(ctx context.Context) error {
		err := checkReady(ctx, storage.Store, s.audit.Ready, s.Logger)
		if tokens, withAuth := who.(*identity.Tokens); withAuth && err == nil {
			return tokens.Ready(ctx)
		}
		return err
	}
	s.gateway = New(Options{
		Engine: engine, Identity: who, Observer: s.observer, Ready: ready, Logger: s.Logger, Version: s.Version,
		Upstreams: s.upstreams, OneClient: !s.HTTP, Observing: engine.Observing, Adopted: s.adopted(),
	})
	started.Store(s.gateway)
	s.gateway.Handle("GET /metrics", s.observer.Handler(telemetry.Sources{Engine: engine, Audit: s.audit, Upstreams: s.upstreams}))
	s.report("loaded", first)
	return s.run(ctx, first.files, peer)
}

func (s *service) run(ctx context.Context, files snapshot, peer func() (identity.Identity, error)) (err error) {
	server, failed := s.gateway.HTTPServer(), make(chan error, 1)
	defer s.gateway.Shutdown(server)
	if public := s.settings.Server.PublicURL; public != "" {
		s.page = strings.TrimRight(public, "/") + "/approvals"
	}
	if s.HTTP {
		listener, url, err := listen(s.settings, s.certificate)
		if err != nil {
			return err
		}
		if s.page == "" && identity.IsLoopback(listener.Addr().String()) {
			s.page = url + "/approvals"
		}
		go func() { failed <- server.Serve(listener) }()
		s.Logger.Info("listening", "address", listener.Addr().String(), "url", url, "mock", s.Mock)
	}
	var inputEnded <-chan struct{}
	if s.Stdio != nil {
		if inputEnded, err = s.gateway.ServeStdio(s.Stdio.In, s.Stdio.Out, peer); err != nil {
			return err
		}
		s.Logger.Info("serving MCP on standard input and output", "mock", s.Mock)
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { s.watch(ctx, files) })
	select {
	case <-ctx.Done():
	case <-inputEnded:
	case err = <-failed:
	}
	s.Logger.Info("stopping")
	return err
}

func (s *service) announce(approval *runtime.Approval) {
	if hook := s.gateway.Engine.Workspace().Settings.Webhook; hook.URL != "" {
		s.webhook.send(hook, announce(approval, s.page))
	}
}

func (c *Config) adopted() string { return cmp.Or(c.Stdio, new(Stdio)).Upstream }

// path finds a file that the settings name.
func (s *service) path(name string) string {
	if name == "" {
		return ""
	}
	return workspace.Resolve(s.Dir, name)
}

func (s *service) updateUpstreams(ws *workspace.Workspace) {
	if s.upstreams == nil {
		return
	}
	tools := make([]*contract.Contract, len(ws.Tools))
	for i, tool := range ws.Tools {
		tools[i] = tool.Contract
	}
	s.upstreams.Update(ws.Settings.Upstreams, tools)
}

func (s *service) authenticator(ctx context.Context) (identity.Authenticator, error) {
	if jwt := s.settings.Auth.JWT; jwt != nil {
		return identity.NewTokens(ctx, *jwt, s.Logger)
	}
	if !s.HTTP {
		return identity.Local{}, nil
	}
	token, where, err := identity.ApproverToken()
	if err != nil {
		s.Logger.Warn("nobody can approve calls over HTTP", "error", err)
	} else {
		s.Logger.Info("no auth is set, so this machine's callers are believed", "approver_token_in", where)
	}
	return identity.Local{ApproverToken: token}, nil
}

// identifier returns a function that identifies the stdio client. It checks the identity once, so that a bad one fails at start-up.
func (s *Stdio) identifier(who identity.Authenticator) (func() (identity.Identity, error), error) {
	if s == nil {
		return nil, nil
	}
	tokens, withAuth := who.(*identity.Tokens)
	if !withAuth {
		var named identity.Identity
		if s.Caller != nil {
			named.Caller = *s.Caller
		}
		return func() (identity.Identity, error) { return named, nil }, named.Check()
	}
	if s.Caller != nil || s.Token == "" {
		return nil, errors.New("with auth.jwt, identity comes from a token alone: put the agent's token in DOGWOOD_TOKEN, and leave out --agent, --user, --tenant and --role")
	}
	if _, err := tokens.Identify(s.Token); err != nil {
		return nil, fmt.Errorf("DOGWOOD_TOKEN: %w", err)
	}
	return func() (identity.Identity, error) { return tokens.Identify(s.Token) }, nil
}

func (s *service) disk(ws *workspace.Workspace, tool *workspace.Tool) decide.Disk {
	if s.Mock {
		return nil
	}
	dir, roots := s.upstreams.Folders()
	if disk := ws.DiskOf(tool, dir, roots); disk != nil {
		return disk
	}
	return nil
}
