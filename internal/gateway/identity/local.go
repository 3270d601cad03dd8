package identity

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// Local trusts the X-Dogwood-* headers. It is safe only on a loopback address, behind CheckLocal.
type Local struct {
	ApproverToken string // without one, nobody approves over HTTP
}

// Caller implements Authenticator.
func (Local) Caller(r *http.Request) (Identity, error) {
	for _, name := range [...]string{"X-Dogwood-Agent", "X-Dogwood-User", "X-Dogwood-Tenant"} {
		if len(r.Header[name]) > 1 {
			return Identity{}, refuse(http.StatusBadRequest, "Send %s once.", name)
		}
	}
	id := Identity{Caller: decide.Caller{
		Agent: r.Header.Get("X-Dogwood-Agent"), User: r.Header.Get("X-Dogwood-User"), Tenant: r.Header.Get("X-Dogwood-Tenant"),
	}}
	for _, list := range r.Header["X-Dogwood-Roles"] {
		id.Roles = splitList(id.Roles, list, ",")
	}
	if err := id.Check(); err != nil {
		return Identity{}, refuse(http.StatusBadRequest, "Fix the X-Dogwood headers: %v.", err)
	}
	return id, nil
}

// Approver implements Authenticator. X-Dogwood-User only names the person in the audit log.
func (l Local) Approver(r *http.Request) (runtime.Approver, error) {
	if l.ApproverToken == "" || subtle.ConstantTimeCompare([]byte(bearer(r)), []byte(l.ApproverToken)) != 1 {
		return runtime.Approver{}, refuse(http.StatusUnauthorized, "Send the gateway's approver token as a bearer token.")
	}
	id, err := l.Caller(r)
	if err != nil {
		return runtime.Approver{}, err
	}
	return runtime.Approver{User: cmp.Or(id.User, "local"), Local: true}, nil
}

// CheckLocal refuses requests that a web page could make a browser send to a loopback address, either across origins or by DNS rebinding.
func CheckLocal(r *http.Request) error {
	if !IsLoopback(r.Host) {
		return refuse(http.StatusForbidden, "Use localhost or 127.0.0.1 as the host: a gateway without auth serves only its own machine.")
	}
	for _, origin := range r.Header["Origin"] {
		if u, err := url.Parse(origin); err != nil || !IsLoopback(u.Host) {
			return refuse(http.StatusForbidden, "A gateway without auth refuses requests from other sites' pages.")
		}
	}
	return nil
}

// IsLoopback reports whether a host, with or without a port, names this machine. It looks nothing up.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback()
	}
	return strings.EqualFold(name, "localhost")
}

// ApproverToken returns the approver token of a local gateway, and where it is kept.
// If there is none, it creates one in the user's configuration folder, because agents can often read the workspace.
func ApproverToken() (token, where string, err error) {
	const variable = "DOGWOOD_APPROVER_TOKEN"
	if token := strings.TrimSpace(os.Getenv(variable)); token != "" {
		return token, variable, nil
	}
	dir, err := os.UserConfigDir()
	if err == nil {
		where = filepath.Join(dir, "dogwood", "approver-token")
		token, err = readOrMakeToken(where)
	}
	if err != nil {
		return "", "", fmt.Errorf("keep the approver token: %w; set %s", err, variable)
	}
	return token, where, nil
}

func readOrMakeToken(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Gateways that start together must end up with one token.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if token := strings.TrimSpace(string(text)); token != "" {
		return token, nil
	}
	token := rand.Text()
	return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
}
