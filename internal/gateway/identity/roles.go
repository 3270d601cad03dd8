package identity

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// readRoles returns an empty list only if the token clearly has no roles.
// Treating unreadable roles as none would bypass a forbid on a role.
func readRoles(all map[string]any, config settings.JWT) ([]string, error) {
	r := claimReader{all: all}
	name := config.Claims.Roles
	switch value := r.find(name).(type) {
	case nil:
		if r.err != nil {
			return nil, r.err
		}
		return nil, rolesElsewhere(all, config.Claims)
	case string:
		return splitRoles(name, value, config.RoleSeparator)
	}
	roles := r.list(name)
	return roles, r.err
}

// splitRoles splits a roles claim that is a string, and refuses one that is ambiguous.
// "billing admin" may be one role or two, and either mistake can allow a call.
func splitRoles(name, text, separator string) (roles []string, err error) {
	switch {
	case json.Unmarshal([]byte(text), &roles) == nil: // Some claims can hold only strings, as Cognito's attributes do, and carry a list as JSON text.
		return roles, nil
	case separator == "" && strings.ContainsAny(text, `;|["`), separator == "" && slices.ContainsFunc(splitList(nil, text, ","), hasSpace):
		return nil, fmt.Errorf("the claim %s is a text that may be one role or several; make it a list, or set auth.jwt.role_separator", name)
	case separator == "":
		separator = ","
	}
	return splitList(nil, text, separator), nil
}

func hasSpace(text string) bool { return strings.ContainsFunc(text, unicode.IsSpace) }

// rolesElsewhere is called for a token without the roles claim.
// It returns an error if the user seems to have roles that are in another claim or were left out.
func rolesElsewhere(all map[string]any, names settings.Claims) error {
	// Entra sends these claims for a user with too many groups, even when it is set to send groups as roles.
	if moved, _ := all["_claim_names"].(map[string]any); moved["groups"] != nil || all["hasgroups"] != nil {
		return fmt.Errorf("its provider left out the user's groups, so the claim %s cannot be read; have it send only the groups that are assigned to this application", names.Roles)
	}
	if names.RolesStated {
		return nil
	}
	for _, claim := range slices.Sorted(maps.Keys(all)) {
		last := strings.ToLower(claim[strings.LastIndexAny(claim, "/:._")+1:])
		if claim == "realm_access" || claim == "resource_access" || slices.Contains([]string{"role", "roles", "group", "groups"}, last) && all[claim] != nil {
			return fmt.Errorf("this one has the claim %.100s and no claim %s; set auth.jwt.claims.roles to the one that holds the user's roles", claim, names.Roles)
		}
	}
	return nil
}
