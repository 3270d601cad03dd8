package gateway

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func TestTheCallersTokenReachesTheExchangeForReadsAndWrites(t *testing.T) {
	const secret = "a-secret-of-more-than-thirty-two-bytes"
	t.Setenv("TEST_SECRET", secret)
	var subjects collected[string]
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		subjects.add(r.FormValue("subject_token"))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"exchanged-%d"}`, len(subjects.all()))
	}))
	defer provider.Close()
	const tool = "{name: %s, version: 1, description: d, permission: %[1]s, confirm: false, input_schema: {type: object}, upstream: shop}"
	s := serveShop(t, fmt.Sprintf(`
auth: {jwt: {issuer: i, audience: d, secret_env: TEST_SECRET, claims: {agent: agent}}}
upstreams: [{name: shop, http: {oauth: {grant: token_exchange, client_id: c, token_url: %q}}}]`, provider.URL),
		"contracts/read.yaml", fmt.Sprintf(tool, "read"), "contracts/write.yaml", fmt.Sprintf(tool, "write"),
		"policies/exchange.cedar", `@id("exchange") permit (principal == Agent::"exchanger", action, resource);`)

	for i, name := range []string{"read", "write"} {
		claims := jwt.MapClaims{"iss": "i", "aud": "d", "agent": "exchanger", "sub": name, "exp": time.Now().Add(time.Hour).Unix()}
		token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/v1/invoke", strings.NewReader(fmt.Sprintf(`{"tool_name":%q}`, name)))
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		reached := s.reached.all()
		if len(reached) != i+1 || reached[i].Get("Authorization") != fmt.Sprint("Bearer exchanged-", i+1) || subjects.all()[i] != token {
			t.Fatalf("%s: status %d, and the upstream got %v", name, response.StatusCode, reached)
		}
		if strings.Contains(s.logged(), token) {
			t.Errorf("%s: the log holds the caller's token", name)
		}
	}
}
