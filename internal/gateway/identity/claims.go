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
	ofAgent                  bool // it has the agent claim, even an empty one
	approvesOwn, approvesAny bool
	expires                  time.Time
}

func readClaims(all jwt.MapClaims, names settings.Claims) (*claims, error) {
	expires, err := all.GetExpirationTime()
	if err != nil || expires == nil {
		return nil, errors.New("this one lacks the claim exp")
	}
	r := claimReader{all: all}
	c := &claims{expires: expires.Time, ofAgent: r.find(names.Agent) != nil}
	c.Agent, c.User, c.Tenant, c.Session = r.text(names.Agent), r.text(names.User), r.text(names.Tenant), r.text(names.Session)
	c.Roles = r.list(names.Roles, func(roles string) []string { return splitList(nil, roles) })
	scopes := r.list(names.Scope, strings.Fields)
	c.approvesOwn, c.approvesAny = slices.Contains(scopes, ScopeApprove), slices.Contains(scopes, ScopeApproveAny)
	switch {
	case r.err != nil:
		return nil, r.err
	case c.User == "":
		return nil, fmt.Errorf("this one lacks the claim %s", names.User)
	}
	return c, c.Check()
}

// claimReader notes a claim of the wrong type. Taking it as absent could lift a forbid on a role or tenant.
type claimReader struct {
	all map[string]any
	err error
}

// find takes a name as it stands, as some providers' names are URLs; else as a dotted path.
func (r *claimReader) find(name string) any {
	if value, ok := r.all[name]; ok {
		return value
	}
	var value any = r.all
	for key := range strings.SplitSeq(name, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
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

func (r *claimReader) list(name string, split func(string) []string) []string {
	items, ok := r.find(name).([]any)
	if !ok {
		return split(r.text(name))
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = r.asText(name, item)
	}
	return texts
}
