package identity

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func TestRolesAreReadOrTheTokenIsRefused(t *testing.T) {
	for _, c := range []struct{ claim, separator, payload, roles, cause string }{
		{payload: `{}`},
		{payload: `{"roles": []}`},
		{payload: `{"roles": ["staff", "Domain Users", 7]}`, roles: "staff+Domain Users+7"},
		{payload: `{"roles": "contractor"}`, roles: "contractor"},
		{payload: `{"roles": "staff, contractor"}`, roles: "staff+contractor"},
		{payload: `{"roles": "[\"staff\", \"contractor\"]"}`, roles: "staff+contractor"},
		{payload: `{"roles": "staff contractor"}`, cause: "role_separator"},
		{payload: `{"roles": "staff;contractor"}`, cause: "role_separator"},
		{payload: `{"roles": "[staff,contractor]"}`, cause: "role_separator"},
		{payload: `{"roles": "staff contractor"}`, separator: " ", roles: "staff+contractor"},
		{payload: `{"roles": "Domain Users"}`, separator: ",", roles: "Domain Users"},
		{payload: `{"roles": [{"name": "contractor"}]}`, cause: "does not hold text"},
		{payload: `{"_claim_names": {"roles": "src1"}}`, cause: "_claim_names"},
		{payload: `{"realm_access": {"roles": ["contractor"]}}`, cause: "realm_access"},
		{payload: `{"resource_access": {"gw.example.com": {"roles": ["contractor"]}}}`, cause: "claims.roles"},
		{payload: `{"cognito:groups": ["contractor"]}`, cause: "cognito:groups"},
		{payload: `{"https://example.com/roles": ["contractor"]}`, cause: "claims.roles"},
		{payload: `{"role": "contractor"}`, cause: "claims.roles"},
		{claim: "roles", payload: `{"groups": ["everyone"]}`},
		{claim: "roles", payload: `{"_claim_names": {"groups": "src1"}}`, cause: "left out the user's groups"},
		{claim: "groups", payload: `{"_claim_names": {"groups": "src1"}}`, cause: "_claim_names"},
		{claim: "groups", payload: `{"hasgroups": true}`, cause: "left out the user's groups"},
		{claim: "resource_access.gw.example.com.roles", payload: `{"resource_access": {"gw": {}, "gw.example.com": {"roles": ["contractor"]}}}`, roles: "contractor"},
		{claim: "resource_access.gw.example.com.roles", payload: `{"resource_access": {"account": {"roles": ["view-profile"]}}}`},
		{claim: "https://example.com/app.roles", payload: `{"https://example.com/app": {"roles": ["contractor"]}}`, roles: "contractor"},
		{claim: "realm_access.roles", payload: `{"realm_access": "{\"roles\": [\"contractor\"]}"}`, cause: "not an object"},
	} {
		config := settings.JWT{SecretEnv: "TEST_SECRET", Claims: usualClaims, RoleSeparator: c.separator}
		if c.claim != "" {
			config.Claims.Roles, config.Claims.RolesStated = c.claim, true
		}
		changes := jwt.MapClaims{"roles": nil}
		if err := json.Unmarshal([]byte(c.payload), &changes); err != nil {
			t.Fatal(err)
		}
		id, err := newTokens(t, config).Identify(sign(t, jwt.SigningMethodHS256, []byte(secret), "", changes))
		if strings.Join(id.Roles, "+") != c.roles || (err != nil) != (c.cause != "") || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: got %q, %v", c, id.Roles, err)
		}
	}
}
