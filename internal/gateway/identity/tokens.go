package identity

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// The scopes that let a person approve their own calls, and anyone's in the tenant.
const (
	ScopeApprove    = "dogwood:approve"
	ScopeApproveAny = "dogwood:approve:any"
)

const (
	minSecret = 32 // bytes; RFC 7518, section 3.2
	clockSkew = 5 * time.Second
	// Checking a signature costs more than deciding a call, so a verified token is cached for this long.
	recheckAfter = 30 * time.Second
)

// Each kind of key has its own algorithms, so that a public key is never taken for a secret.
var (
	secretAlgorithms = []string{"HS256", "HS384", "HS512"}
	publicAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
)

// Tokens takes identities from bearer JWTs, and from nothing else.
type Tokens struct {
	settings settings.JWT
	parser   *jwt.Parser
	key      jwt.Keyfunc
	keys     keyfunc.Keyfunc // nil with a secret
	verified *otter.Cache[string, *claims]
}

// NewTokens makes an authenticator. A key set is kept fresh until ctx is done.
func NewTokens(ctx context.Context, settings settings.JWT, log *slog.Logger) (*Tokens, error) {
	t := &Tokens{settings: settings, verified: otter.Must(&otter.Options[string, *claims]{
		MaximumWeight:    8 << 20,
		Weigher:          func(token string, _ *claims) uint32 { return uint32(len(token)) },
		ExpiryCalculator: otter.ExpiryCreating[string, *claims](recheckAfter),
	})}
	algorithms := publicAlgorithms
	var err error
	if settings.SecretEnv != "" {
		algorithms = secretAlgorithms
		t.key, err = secretKey(settings.SecretEnv)
	} else {
		if t.keys, err = keySet(ctx, settings.JWKSURL, log); err == nil {
			t.key = t.keys.Keyfunc
		}
	}
	if err != nil {
		return nil, err
	}
	t.parser = jwt.NewParser(jwt.WithValidMethods(algorithms), jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew),
		jwt.WithIssuer(settings.Issuer), jwt.WithJSONNumber())
	return t, nil
}

func secretKey(variable string) (jwt.Keyfunc, error) {
	secret := []byte(os.Getenv(variable))
	if len(secret) < minSecret {
		return nil, fmt.Errorf("auth.jwt.secret_env: set %s to a secret of at least %d bytes; it has %d", variable, minSecret, len(secret))
	}
	return func(*jwt.Token) (any, error) { return secret, nil }, nil
}

// Caller implements Authenticator.
func (t *Tokens) Caller(r *http.Request) (Identity, error) { return t.Identify(bearer(r)) }

// Identify returns the agent that a token stands for.
func (t *Tokens) Identify(token string) (Identity, error) {
	c, err := t.verify(token)
	switch {
	case err != nil:
		return Identity{}, err
	case c.Agent == "":
		return Identity{}, refuse(http.StatusForbidden, "Use a token with the claim %s: only an agent calls tools. The setting auth.jwt.claims.agent names that claim.", t.settings.Claims.Agent)
	case slices.Contains(t.settings.ApproverClients, c.Agent):
		return Identity{}, refuse(http.StatusForbidden, "Use an agent's token: one from a client in auth.jwt.approver_clients never calls tools.")
	case c.rolesErr != nil:
		return Identity{}, refuse(http.StatusUnauthorized, "Send a token whose roles can be read: %v.", c.rolesErr)
	}
	return c.Identity, nil
}

// Approver implements Authenticator.
func (t *Tokens) Approver(r *http.Request) (runtime.Approver, error) {
	c, err := t.verify(bearer(r))
	switch {
	case err != nil:
		return runtime.Approver{}, err
	case !c.ofPerson:
		return runtime.Approver{}, refuse(http.StatusForbidden, "Use a person's token: an agent's never approves. If people's tokens have the claim %s too, list its value in auth.jwt.approver_clients.", t.settings.Claims.Agent)
	case !c.approvesOwn && !c.approvesAny:
		return runtime.Approver{}, refuse(http.StatusForbidden, "Use a token with the scope %s or %s.", ScopeApprove, ScopeApproveAny)
	}
	return runtime.Approver{User: c.User, Tenant: c.Tenant, Own: c.approvesOwn, Any: c.approvesAny}, nil
}

func (t *Tokens) verify(token string) (*claims, error) {
	if token == "" {
		return nil, refuse(http.StatusUnauthorized, "Send a bearer token in one Authorization header.")
	}
	if c, ok := t.verified.GetIfPresent(token); ok && time.Now().Before(c.expires) {
		return c, nil
	}
	all := jwt.MapClaims{}
	parsed, err := t.parser.ParseWithClaims(token, all, t.key)
	switch {
	case errors.Is(err, jwt.ErrTokenUnverifiable) && !t.hasKeys():
		// This is not a 401, which would make the client discard a good token.
		return nil, refuse(http.StatusServiceUnavailable, "Try again later: %v.", errNoKeys)
	case err != nil:
		return nil, refuse(http.StatusUnauthorized, "Send a valid token: %s.", whyInvalid(err))
	case parsed.Header["crit"] != nil: // RFC 7515, section 4.1.11, requires this check, and the library does not make it.
		return nil, refuse(http.StatusUnauthorized, "Send a valid token: this one needs an extension (crit) that the gateway does not know.")
	}
	c, err := readClaims(all, t.settings)
	if err != nil {
		return nil, refuse(http.StatusUnauthorized, "Send a valid token: %v.", err)
	}
	c.Token = token
	t.verified.Set(token, c)
	return c, nil
}

// whyInvalid replaces the library's error text, which can quote the token and the provider's address.
func whyInvalid(err error) string {
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return "this is not a JWT"
	case errors.Is(err, jwt.ErrTokenExpired):
		return "this one has expired"
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return "this one is not valid yet"
	case errors.Is(err, jwt.ErrTokenInvalidIssuer):
		return "this one is from another issuer"
	case errors.Is(err, jwt.ErrTokenInvalidClaims):
		return "this one lacks a well-formed exp or iss"
	}
	return "this one is not signed with a key and algorithm that the gateway accepts"
}
