// Package gateway puts the engine behind HTTP and MCP. It finds out who is
// calling and reads the request; every decision and all state are the engine's.
package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/gateway/telemetry"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Options is what a Gateway stands on.
type Options struct {
	Engine   *runtime.Engine
	Identity identity.Authenticator
	// Observer is told of every call. The engine's audit log must be wrapped in its Audit.
	Observer *telemetry.Observer
	// Ready returns why calls cannot be served now, in words fit for anyone who asks.
	Ready   func(context.Context) error
	Logger  *slog.Logger
	Version string // of the program, as MCP clients are told

	Upstreams *upstream.Pool // nil with mocks
	Observing func() bool    // nil: the rules are always enforced
	OneClient bool           // as in upstream.Options
	Adopted   string         // the only upstream that MCP serves, under its own names; "" for all
}

// Gateway is the HTTP handler and the MCP server of one engine.
type Gateway struct {
	Options
	routes *http.ServeMux
	local  bool
	// The settings at the start: a reload does not change who is let in.
	auth   settings.Auth
	server settings.Server
	mcp    *mcpServer

	// draining ends whatever waits for no tool: event streams, and questions to the user.
	draining context.Context
	drain    context.CancelFunc
	// aborted ends the calls that are still running.
	aborted context.Context
	abort   context.CancelFunc
	running tracker
}

// New makes a gateway.
func New(options Options) *Gateway {
	settings := options.Engine.Workspace().Settings
	g := &Gateway{Options: options, routes: http.NewServeMux(), auth: settings.Auth, server: settings.Server}
	_, g.local = options.Identity.(identity.Local)
	g.aborted, g.abort = context.WithCancel(context.Background())
	g.draining, g.drain = context.WithCancel(g.aborted)
	g.mcp = newMCPServer(g)
	for pattern, serve := range g.api() {
		g.Handle(pattern, g.handler(serve))
	}
	for pattern, file := range pageRoutes {
		g.Handle(pattern, file)
	}
	return g
}

// observing reports whether calls and results go through as they are.
func (g *Gateway) observing() bool { return g.Observing != nil && g.Observing() }

// route answers a request, or returns the error to answer it with.
type route func(http.ResponseWriter, *http.Request) error

func (g *Gateway) api() map[string]route {
	routes := map[string]route{
		"POST /v1/invoke":                  g.asCaller(g.invoke),
		"POST /v1/authorize":               g.asCaller(g.authorize),
		"POST /v1/ask":                     g.asCaller(g.ask),
		"POST /v1/calls/{call_id}/result":  g.asCaller(g.complete),
		"POST /v1/traces/{trace_id}/steps": g.asCaller(g.step),
		"GET /v1/tools":                    g.asCaller(g.listTools),
		"/mcp":                             g.asCaller(g.mcp.serveHTTP),
		"/mcp/{$}":                         g.asCaller(g.mcp.serveHTTP),
		"GET /v1/approvals":                g.listApprovals,
		"GET /v1/approvals/{id}":           g.showApproval,
		"POST /v1/approvals/{id}/approve":  g.settle(true),
		"POST /v1/approvals/{id}/reject":   g.settle(false),
		"GET /healthz":                     health,
		"GET /readyz":                      g.readiness,
		"GET /openapi.json":                describeAPI,
	}
	if g.auth.JWT != nil {
		routes["GET "+metadataPath] = g.describeResource
		routes["GET "+metadataPath+"/mcp"] = g.describeResource
		routes["GET "+metadataPath+"/mcp/{$}"] = g.describeResource
	}
	return routes
}

// Handle adds a route, in http.ServeMux's syntax. It gets the checks of Host and
// Origin, but asks for no identity unless it uses Identity itself.
func (g *Gateway) Handle(pattern string, handler http.Handler) { g.routes.Handle(pattern, handler) }

// ServeHTTP implements http.Handler.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.running.enter()
	defer g.running.leave()
	if g.local {
		if err := identity.CheckLocal(r); err != nil {
			g.writeError(w, r, err)
			return
		}
	}
	if g.draining.Err() != nil && !strings.HasPrefix(r.URL.Path, "/v1/calls/") && r.URL.Path != "/healthz" {
		w.Header().Set("Connection", "close")
		g.writeError(w, r, fail(http.StatusServiceUnavailable, "Try again later: the gateway is stopping, and did not run this."))
		return
	}
	g.routes.ServeHTTP(w, r)
}

// SetWorkspace swaps the workspace, and tells MCP clients to read their lists again.
func (g *Gateway) SetWorkspace(ws *workspace.Workspace) {
	g.Engine.SetWorkspace(ws)
	g.mcp.announce(upstream.ToolsChanged)
	if len(g.Upstreams.MCPServers()) > 0 {
		g.mcp.announce(upstream.PromptsChanged)
		g.mcp.announce(upstream.ResourcesChanged)
	}
}

func (g *Gateway) handler(serve route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := contain(func() error { return serve(w, r) }); err != nil {
			g.writeError(w, r, err)
		}
	}
}

// contain turns a panic into an error, so that it costs one request. The panic's
// value is left out, as it may hold arguments.
func contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic of type %T\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

func (g *Gateway) asCaller(serve func(http.ResponseWriter, *http.Request, identity.Identity) error) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		who, err := g.Identity.Caller(r)
		if err != nil {
			return err
		}
		return serve(w, r, who)
	}
}

// until returns a context that also ends when other does.
func until(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
