// Package gateway serves the engine over HTTP and MCP. It identifies the caller and reads the request.
// The engine makes every decision and keeps all state.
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

// Options holds a Gateway's dependencies.
type Options struct {
	Engine   *runtime.Engine
	Identity identity.Authenticator
	// Observer is told of every call. The engine's audit log must be wrapped in its Audit.
	Observer *telemetry.Observer
	// Ready returns why calls cannot be served now. The error is shown to unauthenticated callers.
	Ready   func(context.Context) error
	Logger  *slog.Logger
	Version string // the program's version, which is sent to MCP clients

	Upstreams *upstream.Pool // nil with mocks
	Observing func() bool    // reports whether observe mode is on; if nil, the rules are always enforced
	OneClient bool           // as in upstream.Options
	Adopted   string         // the only upstream to serve over MCP, under its own tool names; "" serves all
}

// Gateway is the HTTP handler and the MCP server of one engine.
type Gateway struct {
	Options
	routes *http.ServeMux
	local  bool
	// These are the settings from start-up, so that a reload does not change who is let in.
	auth   settings.Auth
	server settings.Server
	mcp    *mcpServer

	// draining is cancelled when shutdown begins. It ends event streams and questions to the user, but not running tools.
	draining context.Context
	drain    context.CancelFunc
	// aborted is cancelled at the end of shutdown. It ends the calls that are still running.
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

// observing reports whether observe mode is on, in which calls and results pass through unchanged.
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
		"POST /v1/approvals/{id}/approve":  g.answerApproval(true),
		"POST /v1/approvals/{id}/reject":   g.answerApproval(false),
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
		if err := recoverPanic(func() error { return serve(w, r) }); err != nil {
			g.writeError(w, r, err)
		}
	}
}

// recoverPanic turns a panic into an error, so that only one request fails.
// The panic's value is left out, because it may contain arguments.
func recoverPanic(work func() error) (err error) {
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

// alsoCancelledBy returns a child of ctx that is also cancelled when other is done.
func alsoCancelledBy(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
