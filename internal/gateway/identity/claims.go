package identity

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// claims is what a verified token says.
type claims struct {
	Identity
	rolesErr                 error // An approver needs no roles, so this error refuses only tool calls.
	ofPerson                 bool
	approvesOwn, approvesAny bool
	expires                  time.Time
}

func readClaims(all jwt.MapClaims, config settings.JWT) (*claims, error) {
	expires, err := all.GetExpirationTime()
	if err != nil || expires == nil {
		return nil, errors.New("this one lacks the claim exp")
	}
	r, names := claimReader{all: all}, config.Claims
	if err := r.checkAudience(config.Audiences); err != nil {
		return nil, err
	}
	c := &claims{expires: expires.Time}
	c.Agent, c.User, c.Tenant, c.Session = r.text(names.Agent), r.text(names.User), r.text(names.Tenant), r.text(names.Session)
	c.Roles, c.rolesErr = readRoles(all, config)

	// A token belongs to an agent if it has the agent claim, even an empty one.
	// The claim act (RFC 8693) also means that something is acting for the user.
	c.ofPerson = r.find(names.Agent) == nil
	if len(config.ApproverClients) > 0 {
		c.ofPerson = slices.Contains(config.ApproverClients, c.Agent)
	}
	c.ofPerson = c.ofPerson && all["act"] == nil
	scopes := r.list(names.Scope)
	if text, ok := r.find(names.Scope).(string); ok {
		scopes = strings.Fields(text)
		for i, scope := range scopes {
			scopes[i] = scope[strings.LastIndexByte(scope, '/')+1:] // Cognito puts the resource server's name first.
		}
	}
	c.approvesOwn, c.approvesAny = slices.Contains(scopes, ScopeApprove), slices.Contains(scopes, ScopeApproveAny)
	switch {
	case r.err != nil:
		return nil, r.err
	case c.User == "":
		return nil, fmt.Errorf("this one lacks the claim %s", names.User)
	}
	return c, c.Check()
}

// claimReader reads claims, and keeps an error for any that it cannot read.
// Treating such a claim as absent could bypass a forbid on a role or a tenant.
type claimReader struct {
	all map[string]any
	err error
}

func (r *claimReader) checkAudience(accepted []string) error {
	audiences := r.list("aud")
	if r.all["aud"] == nil && r.all["token_use"] == "access" { // Cognito names only the client.
		audiences = r.list("client_id")
	}
	switch {
	case len(accepted) == 0 || slices.ContainsFunc(audiences, func(audience string) bool { return slices.Contains(accepted, audience) }):
		return nil
	case len(audiences) == 0:
		return errors.New("this one lacks the claim aud")
	}
	return errors.New("this one is for another audience")
}

func (r *claimReader) find(name string) any {
	moved, _ := r.all["_claim_names"].(map[string]any)
	if first, _, _ := strings.Cut(name, "."); moved[name] != nil || moved[first] != nil {
		r.err = fmt.Errorf("the claim %s is not in the token, which only points to it in _claim_names", name)
		return nil
	}
	return r.lookUp(r.all, name)
}

// lookUp follows a dotted name through nested objects.
// Keys may contain dots too, as URLs and Keycloak's client ids do, so the longest key is tried first.
func (r *claimReader) lookUp(object map[string]any, name string) any {
	if value, ok := object[name]; ok {
		return value
	}
	for end := strings.LastIndexByte(name, '.'); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		switch inner := object[name[:end]].(type) {
		case nil:
		case map[string]any:
			if value := r.lookUp(inner, name[end+1:]); value != nil {
				return value
			}
		default:
			r.err = fmt.Errorf("the claim %s is not an object, so it has no %s", name[:end], name[end+1:])
		}
	}
	return nil
}

func (r *claimReader) text(name string) string { return r.asText(name, r.find(name)) }

func (r *claimReader) asText(name string, value any) string {
	switch value := value.(type) {
	case nil:
	case string:
		return value
	case json.Number:
		return value.String()
	default:
		r.err = fmt.Errorf("the claim %s does not hold text", name)
	}
	return ""
}

// list reads a claim that is a list of strings. A single string counts as a list of one.
func (r *claimReader) list(name string) (texts []string) {
	switch value := r.find(name).(type) {
	case nil:
	case []any:
		for _, item := range value {
			texts = append(texts, r.asText(name, item))
		}
	default:
		texts = append(texts, r.asText(name, value))
	}
	return texts
}
