package settings

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Auth says how callers prove who they are. Without JWT, the gateway is local.
type Auth struct{ JWT *JWT }

// JWT says which bearer tokens are accepted. Exactly one of JWKSURL and SecretEnv is set.
type JWT struct {
	Issuer    string
	Audiences []string // a token must be for one of them
	JWKSURL   string
	SecretEnv string
	Claims    Claims
	// ApproverClients are the values of the agent claim that stand for people.
	ApproverClients []string
	RoleSeparator   string
	Scopes          []string // for MCP clients to ask for
}

// Claims names the claims that hold each part of an identity.
type Claims struct {
	User, Tenant, Roles, Agent, Session, Scope string
	RolesStated                                bool // the settings name the roles claim, rather than using the default
}

// Server says where and how the gateway listens.
type Server struct {
	Listen         string
	PublicURL      string   // what clients use, if a proxy stands in front
	AllowedOrigins []string // the other sites whose pages may use MCP
	TLSCert        string   // relative to the workspace, unless it is absolute
	TLSKey         string
	ReadTimeout    time.Duration // for a whole request to arrive
	DrainTimeout   time.Duration // for running calls to end at shutdown
}

// DefaultListen is the gateway's address unless another is set.
const DefaultListen = "127.0.0.1:8484"

func readAuth(r *source.Reader, auth *source.Node) Auth {
	if r.Map(auth, "jwt") {
		r.Require(auth, "jwt")
	}
	n := auth.Get("jwt")
	if !r.Map(n, "issuer", "audience", "jwks_url", "secret_env", "claims", "approver_clients", "role_separator", "scopes") {
		return Auth{}
	}
	r.Map(n.Get("claims"), "user", "tenant", "roles", "agent", "session", "scope")
	claim := func(key, otherwise string) string { return cmp.Or(r.String(n.Get("claims").Get(key)), otherwise) }
	jwt := &JWT{
		Issuer: r.String(n.Get("issuer")), Audiences: slices.DeleteFunc(r.Strings(n.Get("audience")), func(text string) bool { return text == "" }),
		ApproverClients: r.Strings(n.Get("approver_clients")), RoleSeparator: r.String(n.Get("role_separator")), Scopes: r.Strings(n.Get("scopes")),
		JWKSURL: readWebAddress(r, n.Get("jwks_url")), SecretEnv: r.String(n.Get("secret_env")),
		Claims: Claims{
			User: claim("user", "sub"), Tenant: claim("tenant", "tenant_id"), Roles: claim("roles", "roles"),
			Agent: claim("agent", "agent_id"), Session: claim("session", "session_id"), Scope: claim("scope", "scope"),
			RolesStated: claim("roles", "") != "",
		},
	}
	switch {
	case (jwt.JWKSURL == "") == (jwt.SecretEnv == ""):
		r.Fail(n.Pos, "invalid-value", "auth.jwt has either a jwks_url or a secret_env", "give one of them")
	case jwt.JWKSURL != "" && (jwt.Issuer == "" || len(jwt.Audiences) == 0):
		r.Fail(n.Pos, "missing-key", "a provider's keys also sign tokens that are meant for other services", "add issuer and audience")
	case slices.Contains(jwt.ApproverClients, ""):
		r.Fail(n.Pos, "invalid-value", "auth.jwt has an empty item in approver_clients", "remove it, or fill it in")
	}
	return Auth{JWT: jwt}
}

func readServer(r *source.Reader, n *source.Node) Server {
	r.Map(n, "listen", "public_url", "allowed_origins", "tls", "read_timeout", "drain_timeout")
	tls := n.Get("tls")
	if r.Map(tls, "cert", "key") {
		r.Require(tls, "cert", "key")
	}
	var origins []string
	for _, item := range r.List(n.Get("allowed_origins")) {
		origin := r.String(item)
		if u, err := url.Parse(origin); err != nil || u.Scheme == "" || u.Host == "" || strings.Contains(u.Host, "*") {
			r.Expected(item, "an origin", "write it like https://app.example.com")
		}
		origins = append(origins, origin)
	}
	return Server{
		AllowedOrigins: origins,
		Listen:         cmp.Or(r.String(n.Get("listen")), DefaultListen),
		PublicURL:      readWebAddress(r, n.Get("public_url")),
		TLSCert:        r.String(tls.Get("cert")),
		TLSKey:         r.String(tls.Get("key")),
		ReadTimeout:    r.Duration(n.Get("read_timeout"), 5*time.Second),
		DrainTimeout:   r.Duration(n.Get("drain_timeout"), 25*time.Second),
	}
}

// IsWebAddress reports whether a text is an http or https URL.
func IsWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func readWebAddress(r *source.Reader, n *source.Node) string {
	text := r.String(n)
	if text != "" && !IsWebAddress(text) {
		r.Expected(n, "an http or https URL", "write it like https://example.com/path")
	}
	return text
}
