package main

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func TestServeApprovalCoversOneExactCall(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	wait := func(tool, arguments string, headers ...string) string {
		t.Helper()
		return g.Invoke(tool, arguments, headers...).Want(t, 202, "CONFIRMATION_REQUIRED").ApprovalID
	}
	small, large, email := wait("payout", `{"amount":10}`), wait("payout", `{"amount":900}`), wait("send_email", `{"to":"a"}`)
	g.Send("POST", "/v1/approvals/"+small+"/approve", "").Want(t, 401, "UNAUTHENTICATED")
	g.Approve(small)
	if wait("payout", `{"amount":900}`) != large || wait("send_email", `{"to":"a"}`) != email {
		t.Error("a call that still waits changed its approval id")
	}
	wait("payout", `{"amount":10}`, "X-Dogwood-User", "u2")
	wait("payout", `{"amount":10}`, "X-Dogwood-Session", "another")
	g.Invoke("payout", `{"amount":10}`).Want(t, 200, "OK")
	if wait("payout", `{"amount":10}`) == small {
		t.Error("a used approval came back")
	}
	shop.WantCalls(t, "payout", 1)
	shop.WantCalls(t, "send_email", 0)
}

func TestApprovalsCommand(t *testing.T) {
	shop := openShop(t, "")
	home := t.TempDir()
	env := []string{"DOGWOOD_APPROVER_TOKEN=", "DOGWOOD_TOKEN=", "HOME=" + home, "XDG_CONFIG_HOME=" + home}
	g := startGatewayWith(t, shop.Dir, env)
	approvals := func(exit int, says string, args ...string) {
		t.Helper()
		cmd := exec.Command("dogwood", append([]string{"approvals", "--server", g.URL}, args...)...)
		cmd.Env = append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), env...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exit || !strings.Contains(string(out), says) {
			t.Errorf("%v: got %v and %s, want exit %d and %s", args, cmd.ProcessState, out, exit, says)
		}
	}
	approvals(0, `"approvals": []`, "list", "--format", "json")
	const arguments = `{"amount":10,"id_card":"X-1","note":"a\u202eb"}`
	payout, email := g.Invoke("payout", arguments).ApprovalID, g.Invoke("send_email", `{}`).ApprovalID
	approvals(0, arguments, "list")
	approvals(0, "approved "+payout, "approve", payout)
	approvals(2, "already been settled", "reject", payout)
	approvals(0, `"status": "rejected"`, "reject", email, "--reason", "wrong address", "--format", "json")
	approvals(2, "No approval with this id", "approve", "nothing")
	g.Invoke("payout", arguments).Want(t, 200, "OK")
	g.Invoke("send_email", `{}`).Want(t, 403, "CONFIRMATION_REJECTED", "wrong address")
	env = append(env, "DOGWOOD_TOKEN=wrong")
	approvals(2, "401", "list")
	g.Stop()
	approvals(2, "start dogwood serve", "list")
}

const (
	jwtSecret   = "the secret of the tests, long enough"
	jwtSettings = "auth: {jwt: {issuer: https://issuer.example, audience: dogwood, secret_env: JWT_SECRET, scopes: [api://shop/tools, offline_access]}}"
)

var jwtEnv = []string{"JWT_SECRET=" + jwtSecret}

// bearerOf returns the Authorization header for user u1 of acme, with more claims.
func bearerOf(t *testing.T, more jwt.MapClaims) []string {
	t.Helper()
	claims := jwt.MapClaims{"iss": "https://issuer.example", "aud": "dogwood", "exp": time.Now().Add(time.Hour).Unix(), "sub": "u1", "tenant_id": "acme"}
	maps.Copy(claims, more)
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(jwtSecret))
	if err != nil {
		t.Fatal(err)
	}
	return []string{"Authorization", "Bearer " + token}
}

func TestServeTakesIdentityFromTheTokenAlone(t *testing.T) {
	shop := openShop(t, jwtSettings)
	g := startGatewayWith(t, shop.Dir, jwtEnv, "--log-level", "debug")
	challenge := g.Send("POST", "/mcp", `{}`).Want(t, 401, "UNAUTHENTICATED").Header.Get("WWW-Authenticate")
	const metadata = "/.well-known/oauth-protected-resource/mcp"
	if challenge != `Bearer resource_metadata="`+g.URL+metadata+`", scope="api://shop/tools offline_access"` {
		t.Errorf("the challenge is %s", challenge)
	}
	g.Send("GET", metadata, "").Want(t, 200, "", `"resource":"`+g.URL+`/mcp"`, `"authorization_servers":["https://issuer.example"]`,
		`"scopes_supported":["api://shop/tools","offline_access"]`)
	g.Invoke("lookup", `{}`).Want(t, 401, "UNAUTHENTICATED")
	g.Send("GET", "/v1/approvals", "", "Authorization", "Bearer "+approverToken).Want(t, 401, "UNAUTHENTICATED")

	agent := bearerOf(t, jwt.MapClaims{"agent_id": "bot", "sub": "u7", "session_id": "fixed"})
	g.Invoke("staff_report", `{}`, append(agent, "X-Dogwood-Roles", "staff")...).Want(t, 403, "PERMISSION_DENIED")
	g.Send("POST", "/v1/invoke", `{"tool_name":"lookup","session_id":"chosen"}`, agent...).Want(t, 200, "OK")
	if h := shop.Headers(); h.Get("X-Dogwood-User") != "u7" || h.Get("X-Dogwood-Agent") != "bot" || h.Get("Authorization") != "" {
		t.Errorf("the upstream got %v", h)
	}
	g.Stop()
	for _, record := range g.Records() {
		if record.SessionID != "fixed" {
			t.Errorf("the token's session gave way to %q", record.SessionID)
		}
	}
	if strings.Contains(g.Log(), agent[1][len(agent[1])-20:]) {
		t.Error("the log holds a token")
	}
}

func TestServeLetsOnlyTheRightPersonApprove(t *testing.T) {
	g := startGatewayWith(t, openShop(t, jwtSettings).Dir, jwtEnv)
	agent := bearerOf(t, jwt.MapClaims{"agent_id": "bot", "scope": "dogwood:approve:any"})
	own := bearerOf(t, jwt.MapClaims{"scope": "dogwood:approve"})
	ownAny := bearerOf(t, jwt.MapClaims{"scope": "dogwood:approve:any"})
	colleague := bearerOf(t, jwt.MapClaims{"sub": "u2", "scope": "dogwood:approve"})
	manager := bearerOf(t, jwt.MapClaims{"sub": "u2", "scope": "dogwood:approve:any"})
	stranger := bearerOf(t, jwt.MapClaims{"tenant_id": "other", "scope": "dogwood:approve dogwood:approve:any"})
	g.Invoke("send_email", `{}`, agent...).Want(t, 202, "CONFIRMATION_REQUIRED")
	g.Send("GET", "/v1/approvals", "", own...).Want(t, 200, "", "send_email")
	g.Send("GET", "/v1/approvals", "", stranger...).Want(t, 200, "", `{"approvals":[]}`)
	g.Send("GET", "/v1/approvals", "", colleague...).Want(t, 200, "", `{"approvals":[]}`)
	for _, c := range []struct {
		tool    string
		may     []string
		mayNots [][]string
	}{
		{"payout", own, [][]string{agent, colleague, stranger}},
		{"close_account", manager, [][]string{agent, own, ownAny, colleague, stranger}},
	} {
		path := "/v1/approvals/" + g.Invoke(c.tool, `{}`, agent...).ApprovalID + "/approve"
		for i, who := range c.mayNots {
			if answer := g.Send("POST", path, "", who...); answer.Status != 403 && answer.Status != 404 {
				t.Errorf("%s, token %d: got %d %s", c.tool, i, answer.Status, answer.Body)
			}
		}
		g.Invoke(c.tool, `{}`, agent...).Want(t, 202, "CONFIRMATION_REQUIRED")
		g.Send("POST", path, "", c.may...).Want(t, 200, "", `"status":"approved"`)
		g.Invoke(c.tool, `{}`, agent...).Want(t, 200, "OK")
	}
}
