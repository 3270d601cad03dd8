// Package identity finds out who sent a request.
// It uses a JWT or, on a gateway that only its own machine can reach, headers that it trusts.
package identity

import (
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// Authenticator is Tokens or Local. Its errors are a *Refusal.
type Authenticator interface {
	// Caller identifies an agent that wants to use tools.
	Caller(r *http.Request) (Identity, error)
	// Approver identifies a person who wants to see or answer approvals.
	Approver(r *http.Request) (runtime.Approver, error)
}

// Identity is an agent that acts for a user.
type Identity struct {
	decide.Caller
	Session string // set by the token; it overrides the session that a request names
	Token   string // the verified JWT, if there is one; it is only for an upstream's token exchange
}

// Refusal says why a request has no identity. It never quotes a token.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return &Refusal{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Bounds on what a caller says about itself, which goes into keys, headers and records.
const (
	MaxID    = 256 // bytes
	maxRoles = 256
)

// CheckID refuses an id that is too long, or that could break out of a header or a key.
func CheckID(name, id string) error {
	switch {
	case len(id) > MaxID:
		return fmt.Errorf("%s is past the limit of %d bytes", name, MaxID)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("%s must be UTF-8 text without control characters", name)
	}
	return nil
}

// Check applies CheckID to every part of the identity.
func (id Identity) Check() error {
	for _, part := range [...][2]string{{"the agent", id.Agent}, {"the user", id.User}, {"the tenant", id.Tenant}, {"the session", id.Session}} {
		if err := CheckID(part[0], part[1]); err != nil {
			return err
		}
	}
	if len(id.Roles) > maxRoles {
		return fmt.Errorf("the roles are past the limit of %d", maxRoles)
	}
	for _, role := range id.Roles {
		if err := CheckID("a role", role); err != nil {
			return err
		}
	}
	return nil
}

// bearer returns the request's one bearer token, or "".
func bearer(r *http.Request) string {
	values := r.Header["Authorization"]
	if len(values) != 1 {
		return ""
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// splitList appends the items of "a, b".
func splitList(items []string, list, separator string) []string {
	for item := range strings.SplitSeq(list, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
