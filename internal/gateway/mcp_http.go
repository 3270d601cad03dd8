package gateway

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Many clients never close their session, so sessions end when idle or when there are too many.
const (
	mcpIdleTimeout = 8 * time.Hour
	maxMCPSessions = 2048
)

type tokenInfoKey struct{}

// httpHandler makes the SDK's handler for the revisions with sessions, or for those without.
func (m *mcpServer) httpHandler(stateless bool) http.Handler {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return m.sdk }, &mcp.StreamableHTTPOptions{
		Stateless:                    stateless,
		SessionTimeout:               mcpIdleTimeout,
		MaxRequestBodyBytes:          maxRequest,
		PropagateRequestCancellation: true,
		// Without auth, CheckLocal gives this protection. With auth, a proxy on this machine may forward any Host.
		DisableLocalhostProtection: true,
	})
	// The SDK lets only the UserID that opened a session use it.
	// The caller is already authenticated, so this verifier just passes on the identity.
	carry := func(ctx context.Context, _ string, _ *http.Request) (*auth.TokenInfo, error) {
		return ctx.Value(tokenInfoKey{}).(*auth.TokenInfo), nil
	}
	return auth.RequireBearerToken(carry, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(handler)
}

func (m *mcpServer) serveHTTP(w http.ResponseWriter, r *http.Request, who identity.Identity) error {
	if err := m.checkOrigin(r); err != nil {
		return err
	}
	w.Header()["X-Accel-Buffering"] = unbuffered
	ctx, from := r.Context(), origin{identify: func() (identity.Identity, error) { return who, nil }}
	switch r.Method {
	case http.MethodGet:
		var cancel context.CancelFunc
		ctx, cancel = alsoCancelledBy(ctx, m.draining)
		defer cancel()
	case http.MethodPost:
		body, err := readBody(w, r, maxRequest)
		if err != nil {
			return err
		}
		if from.messages, err = checkEnvelopes(body); err != nil {
			return writeJSON(w, http.StatusBadRequest, rpcRefusal(body, err))
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	r = r.Clone(context.WithValue(ctx, tokenInfoKey{}, from.tokenInfo(ownerOf(who))))
	r.Header.Set("Authorization", "Bearer checked")
	if r.Header.Get("Mcp-Protocol-Version") >= statelessRevision {
		decodeName(r.Header)
		m.stateless.ServeHTTP(w, r)
		return nil
	}
	if r.Header.Get("Mcp-Session-Id") == "" {
		m.closeOldestSessions()
	}
	m.stateful.ServeHTTP(w, r)
	return nil
}

// unbuffered stops nginx from holding back a question to the user until the call ends.
var unbuffered = []string{"no"}

// checkOrigin refuses requests from other sites' pages, as MCP requires of every server.
// A proxy in front may turn a cookie into the token. Without auth, CheckLocal has already made this check.
func (m *mcpServer) checkOrigin(r *http.Request) error {
	for _, origin := range r.Header["Origin"] {
		names := func(address string) bool {
			u, err := url.Parse(address)
			return err == nil && strings.EqualFold(origin, u.Scheme+"://"+u.Host)
		}
		if !m.local && !names(m.publicURL(r)) && !slices.ContainsFunc(m.server.AllowedOrigins, names) {
			return fail(http.StatusForbidden, "Add this page's origin to server.allowed_origins: other sites' pages may not call tools.")
		}
	}
	return nil
}

// decodeName decodes the Base64 in which a client sends a tool name that is not ASCII.
// The SDK compares the header with the body without decoding it.
func decodeName(header http.Header) {
	encoded, starts := strings.CutPrefix(header.Get("Mcp-Name"), "=?base64?")
	if encoded, ends := strings.CutSuffix(encoded, "?="); starts && ends {
		if name, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			header.Set("Mcp-Name", string(name))
		}
	}
}

func checkEnvelopes(body jsonvalue.Raw) ([]jsonvalue.Raw, error) {
	messages, _, err := splitBatch(body)
	for _, message := range messages {
		if err := checkEnvelope(message); err != nil {
			return nil, err
		}
	}
	return messages, err
}

// closeOldestSessions makes room for a new session. The clients of the closed sessions get a 404, and open new ones.
func (m *mcpServer) closeOldestSessions() {
	var open []*mcp.ServerSession
	for session := range m.sdk.Sessions() {
		if session.ID() != "" {
			open = append(open, session)
		}
	}
	for _, session := range open[:max(0, len(open)-maxMCPSessions+1)] {
		go func() { _ = session.Close() }() // Close blocks until the session's running calls end.
	}
}
