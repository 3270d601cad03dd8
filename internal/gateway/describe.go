package gateway

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
)

//go:embed openapi.json
var openAPI []byte

func describeAPI(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, jsonvalue.Raw(openAPI))
}

func health(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, jsonvalue.Raw(`{"ok":true}`))
}

func (g *Gateway) readiness(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if err := g.Ready(ctx); err != nil {
		return fail(http.StatusServiceUnavailable, "Not ready: %v.", err)
	}
	return health(w, r)
}

// checkReady checks the audit log and the state store. It ignores upstreams, because one that is
// down should affect only its own tools, and not take the gateway out of a load balancer's pool.
func checkReady(ctx context.Context, store runtime.Store, audit func() error, log *slog.Logger) error {
	if audit() != nil {
		return errors.New("the audit log cannot be written")
	}
	if err := state.Ping(ctx, store); err != nil {
		log.Warn("the state store cannot be used", "error", err)
		if problem, ok := errors.AsType[state.Problem](err); ok {
			return problem
		}
		return errors.New("the state store cannot be used, and the gateway's log says why")
	}
	return nil
}

// metadataPath is where an MCP client learns who issues the gateway's tokens (RFC 9728).
const metadataPath = "/.well-known/oauth-protected-resource"

func (g *Gateway) describeResource(w http.ResponseWriter, r *http.Request) error {
	metadata := oauthex.ProtectedResourceMetadata{
		Resource:               g.publicURL(r) + strings.TrimPrefix(r.URL.Path, metadataPath),
		ResourceName:           "Dogwood",
		BearerMethodsSupported: []string{"header"},
		ScopesSupported:        g.auth.JWT.Scopes,
	}
	if issuer := g.auth.JWT.Issuer; issuer != "" {
		metadata.AuthorizationServers = []string{issuer}
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	return writeJSON(w, http.StatusOK, metadata)
}

// challenge is the WWW-Authenticate header of a 401.
func (g *Gateway) challenge(r *http.Request) string {
	if g.auth.JWT == nil {
		return "Bearer"
	}
	metadata := g.publicURL(r) + metadataPath
	if strings.HasPrefix(r.URL.Path, "/mcp") {
		metadata += r.URL.Path
	}
	challenge := "Bearer resource_metadata=" + strconv.Quote(metadata)
	if scopes := g.auth.JWT.Scopes; len(scopes) > 0 {
		challenge += ", scope=" + strconv.Quote(strings.Join(scopes, " "))
	}
	if r.Header.Get("Authorization") != "" {
		challenge += `, error="invalid_token"` // By RFC 6750, this tells the client to get a new token.
	}
	return challenge
}

func (g *Gateway) publicURL(r *http.Request) string {
	switch {
	case g.server.PublicURL != "":
		return strings.TrimRight(g.server.PublicURL, "/")
	case r.TLS != nil:
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
