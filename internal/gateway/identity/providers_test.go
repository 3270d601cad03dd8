package identity

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// Access tokens in each provider's documented shape, for a user who is a contractor and may approve.
var providerTokens = map[string]string{
	"Entra":    `{"aud": "gateway", "azp": "CLIENT", "azpacr": "0", "sub": "pairwise-CLIENT", "oid": "u1", "tid": "t1", "scp": "tools", "roles": ROLES, "ver": "2.0"}`,
	"Auth0":    `{"aud": ["gateway", "https://issuer.example/userinfo"], "azp": "CLIENT", "sub": "u1", "scope": "openid profile", "permissions": ROLES}`,
	"Okta":     `{"aud": "gateway", "cid": "CLIENT", "sub": "u1", "uid": "00u1", "scp": ["openid"], "groups": ROLES, "ver": 1}`,
	"Keycloak": `{"aud": ["gateway", "account"], "azp": "CLIENT", "sub": "u1", "typ": "Bearer", "scope": "email profile", "realm_access": {"roles": ROLES}, "resource_access": {"account": {"roles": ["view-profile"]}}}`,
	"Cognito":  `{"aud": null, "client_id": "CLIENT", "sub": "u1", "token_use": "access", "scope": "openid", "cognito:groups": ROLES, "username": "someone"}`,
}

func tokensFrom(t *testing.T, more string) *Tokens {
	t.Helper()
	t.Setenv("TEST_SECRET", secret)
	loaded, problems := settings.Load(workspacetest.Files("-- dogwood.yaml --\nauth: {jwt: {secret_env: TEST_SECRET, "+more+"}}"), nil)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	tokens, err := NewTokens(t.Context(), *loaded.Auth.JWT, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

func tokenOf(t *testing.T, payload string) string {
	t.Helper()
	changes := jwt.MapClaims{"agent_id": nil, "tenant_id": nil, "roles": nil}
	if err := json.Unmarshal([]byte(payload), &changes); err != nil {
		t.Fatal(err)
	}
	return sign(t, jwt.SigningMethodHS256, []byte(secret), "", changes)
}

func TestEachProvidersTokensWorkWithTheManualsSettings(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "gateway.md"))
	if err != nil {
		t.Fatal(err)
	}
	for provider, shape := range providerTokens {
		row := regexp.MustCompile(`\| ` + provider + " \\| `(.*?)` \\|").FindSubmatch(page)
		if row == nil {
			t.Fatalf("the manual has no settings for %s", provider)
		}
		audience := "gateway"
		if provider == "Cognito" {
			audience = "[bot, desk]"
		}
		tokens := tokensFrom(t, "audience: "+audience+", approver_clients: [desk], claims: "+string(row[1]))
		from := func(client, roles string) string {
			return "Bearer " + tokenOf(t, strings.NewReplacer("CLIENT", client, "ROLES", roles).Replace(shape))
		}
		const roles = `["contractor", "dogwood:approve"]`
		bot, desk := request("Authorization", from("bot", roles)), request("Authorization", from("desk", roles))
		agent, err := tokens.Caller(bot)
		if err != nil || agent.Agent != "bot" || agent.User != "u1" || !slices.Contains(agent.Roles, "contractor") {
			t.Errorf("%s: the agent is %+v, %v", provider, agent, err)
		}
		if person, err := tokens.Approver(desk); err != nil || person.User != agent.User || person.Tenant != agent.Tenant || !person.Own || person.Any {
			t.Errorf("%s: the approver is %+v, %v", provider, person, err)
		}
		_, agentApproves := tokens.Approver(bot)
		_, personCalls := tokens.Caller(desk)
		_, anyoneApproves := tokens.Approver(request("Authorization", from("desk", `["contractor"]`)))
		if status(agentApproves) != 403 || status(personCalls) != 403 || status(anyoneApproves) != 403 {
			t.Errorf("%s: got %v, %v and %v, want three refusals", provider, agentApproves, personCalls, anyoneApproves)
		}
	}
}

func TestOnlyAnApproverClientsOwnTokenApproves(t *testing.T) {
	tokens := tokensFrom(t, "audience: [gateway, desk], approver_clients: [desk], claims: {agent: azp}")
	for payload, want := range map[string]int{
		`"aud": "gateway", "azp": "desk"`:                                           200,
		`"aud": "gateway", "azp": "desk", "hasgroups": true`:                        200,
		`"aud": "gateway", "azp": "desk", "scope": "shop/dogwood:approve"`:          200,
		`"aud": "gateway", "appid": "bot"`:                                          403,
		`"aud": "gateway", "azp": "desk", "act": {"sub": "bot"}`:                    403,
		`"aud": null, "azp": "desk", "client_id": "desk"`:                           401,
		`"aud": "other", "azp": "desk", "client_id": "desk", "token_use": "access"`: 401,
		`"aud": null, "azp": "desk", "client_id": "other", "token_use": "access"`:   401,
	} {
		token := tokenOf(t, `{"scope": "dogwood:approve", `+payload+`}`)
		if _, err := tokens.Approver(request("Authorization", "Bearer "+token)); status(err) != want {
			t.Errorf("%s: got %v, want %d", payload, err, want)
		}
	}
}
