package settings

import (
	"errors"
	"net/netip"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Values of an upstream's oauth.grant.
const (
	ClientCredentials = "client_credentials"
	TokenExchange     = "token_exchange"
	Login             = "login"
)

// OAuth says how the gateway gets the access tokens for an upstream.
type OAuth struct {
	Grant           string
	TokenURL        string
	ClientID        string
	ClientSecretEnv string // the name of a variable
	Scopes          []string
	Audience        string
	Resource        string
}

// PerUser reports whether each caller has a token of their own. o may be nil.
func (o *OAuth) PerUser() bool { return o != nil && o.Grant == TokenExchange }

// readOAuth reads the oauth key of an upstream's http or mcp.
func readOAuth(r *source.Reader, server *source.Node, headers map[string]string, grants ...string) *OAuth {
	n := server.Get("oauth")
	if !r.Map(n, "grant", "token_url", "client_id", "client_secret_env", "scopes", "audience", "resource") || !r.Require(n, "grant") {
		return nil
	}
	o := &OAuth{
		Grant: r.Choice(n.Get("grant"), "", grants...), TokenURL: r.String(n.Get("token_url")),
		ClientID: r.String(n.Get("client_id")), ClientSecretEnv: r.String(n.Get("client_secret_env")),
		Scopes: r.Strings(n.Get("scopes")), Audience: r.String(n.Get("audience")), Resource: r.String(n.Get("resource")),
	}
	switch o.Grant {
	case ClientCredentials:
		r.Require(n, "token_url", "client_id", "client_secret_env")
	case TokenExchange:
		r.Require(n, "token_url", "client_id")
	case Login:
		if o.TokenURL+o.Audience+o.Resource != "" {
			r.Fail(n.Pos, "invalid-value", "with the grant login, the server itself says where to sign in", "remove token_url, audience and resource")
		} else if o.ClientSecretEnv != "" {
			r.Require(n, "client_id")
		}
	}
	if o.ClientSecretEnv != "" && !variableName.MatchString(o.ClientSecretEnv) {
		r.Fail(n.Get("client_secret_env").Pos, "invalid-value", "client_secret_env is not the name of an environment variable", "write the name alone, such as ORDERS_SECRET")
	}
	if o.TokenURL != "" && !variable.MatchString(o.TokenURL) {
		if err := CheckTokenURL(o.TokenURL); err != nil {
			r.Fail(n.Get("token_url").Pos, "invalid-value", err.Error(), "write it as https://HOST/PATH")
		}
	}
	for name := range headers {
		if strings.EqualFold(name, "Authorization") {
			r.Fail(n.Pos, "invalid-value", "oauth sets the Authorization header, which headers also has", "remove one of them")
		}
	}
	return o
}

// CheckTokenURL refuses an address to which a secret would travel unencrypted.
func CheckTokenURL(text string) error {
	parsed, err := ParseServerURL(text, "https", "http")
	if err != nil {
		return err
	}
	if ip, _ := netip.ParseAddr(parsed.Hostname()); parsed.Scheme == "http" && !ip.IsLoopback() && parsed.Hostname() != "localhost" {
		return errors.New("a token URL needs https, except on loopback")
	}
	return nil
}
