package gateway

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// statelessMCP is the body and headers of a request in the stateless revision.
func statelessMCP(method, params, meta string, headers ...string) (string, []string) {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s"_meta":{%s
		"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}}}`, method, params, meta, statelessRevision),
		append([]string{"Accept", "*/*", "Mcp-Protocol-Version", statelessRevision, "Mcp-Method", method}, headers...)
}

func TestMCPHeadersCursorsAndProgress(t *testing.T) {
	s := openShop(t)
	const probe, working = `"name":"probe",`, `"name":"probe","arguments":{"act":"progress"},`
	for _, c := range []struct {
		method, params, meta, name string
		want                       []string // in this order, and no other notice
	}{
		{"tools/call", probe, "", "=?base64?cHJvYmU=?=", []string{`"dogwood/code":"OK"`}},
		{"tools/call", probe, "", "=?base64?b3RoZXI=?=", []string{"-32020"}},
		{"tools/list", `"cursor":"2",`, "", "", []string{"-32602"}},
		{"tools/call", working, "", "probe", []string{`"dogwood/code":"OK"`}},
		{"tools/call", working, `"progressToken":7,`, "probe", []string{
			`"progress":1,"progressToken":7,"total":3`, `"progress":2,"progressToken":7,`, `"progress":3,"progressToken":7,`, `"dogwood/code":"OK"`,
		}},
	} {
		body, headers := statelessMCP(c.method, c.params, c.meta, "Mcp-Name", c.name)
		_, _, text := s.send("POST", "/mcp", body, headers...)
		rest, found := text, true
		for _, want := range c.want {
			if _, rest, found = strings.Cut(rest, want); !found {
				break
			}
		}
		if !found || strings.Count(text, "notifications/progress") != len(c.want)-1 {
			t.Errorf("%+v: got %s", c, text)
		}
	}
}

func TestMCPWithAuthChecksTheOriginAndSaysWhatIsWrongWithAToken(t *testing.T) {
	const secret = "a secret of thirty-two bytes or more"
	t.Setenv("TEST_SECRET", secret)
	s := serveShop(t, "auth: {jwt: {secret_env: TEST_SECRET}}\nserver: {allowed_origins: ['https://App.example.com/']}")
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "u1", "agent_id": "a", "exp": time.Now().Add(time.Hour).Unix()}).SignedString([]byte(secret))
	for _, c := range []struct {
		origin, token string
		status        int
	}{
		{"", token, 200}, {s.url, token, 200}, {"https://app.example.com", token, 200},
		{"http://app.example.com", token, 403}, {"https://other.example", token, 403}, {"null", token, 403},
		{"", "stale", 401}, {"", "", 401},
	} {
		body, headers := statelessMCP("tools/list", "", "", "Content-Type", "application/json", "Origin", c.origin)
		request := httptest.NewRequest(http.MethodPost, s.url+"/mcp", strings.NewReader(body))
		if request.RequestURI = ""; c.token != "" {
			headers = append(headers, "Authorization", "Bearer "+c.token)
		}
		for pair := range slices.Chunk(headers, 2) {
			if pair[1] != "" {
				request.Header.Set(pair[0], pair[1])
			}
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		saysInvalid := strings.Contains(response.Header.Get("WWW-Authenticate"), `error="invalid_token"`)
		if response.StatusCode != c.status || saysInvalid != (c.token == "stale") || c.status == 200 && response.Header.Get("X-Accel-Buffering") != "no" {
			t.Errorf("origin %q, token %.5q: got %s, %v", c.origin, c.token, response.Status, response.Header)
		}
	}
}
