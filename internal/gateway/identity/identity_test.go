package identity

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	goruntime "runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const secret = "a secret of thirty-two bytes or more"

var usualClaims = settings.Claims{User: "sub", Tenant: "tenant_id", Roles: "roles", Agent: "agent_id", Session: "session_id", Scope: "scope"}

func newTokens(t *testing.T, settings settings.JWT) *Tokens {
	t.Helper()
	t.Setenv("TEST_SECRET", secret)
	settings.Issuer, settings.Audiences = "https://issuer.example", []string{"dogwood"}
	tokens, err := NewTokens(t.Context(), settings, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

// claimsWith changes a good agent's claims; nil removes one.
func claimsWith(changes jwt.MapClaims) jwt.MapClaims {
	all := jwt.MapClaims{
		"iss": "https://issuer.example", "aud": "dogwood", "exp": time.Now().Add(time.Hour).Unix(),
		"sub": "u1", "tenant_id": "acme", "agent_id": "support", "roles": []string{"clerk"},
	}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	return all
}

func sign(t *testing.T, method jwt.SigningMethod, key any, kid string, changes jwt.MapClaims) string {
	t.Helper()
	token := jwt.NewWithClaims(method, claimsWith(changes))
	token.Header["kid"] = kid
	text, err := token.SignedString(key)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func request(headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "http://127.0.0.1:8484/", nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	return r
}

func status(err error) int {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status
	}
	return http.StatusOK
}

func TestTokensThatCannotCallTools(t *testing.T) {
	tokens := newTokens(t, settings.JWT{SecretEnv: "TEST_SECRET", Claims: usualClaims})
	signed := func(changes jwt.MapClaims) string {
		return sign(t, jwt.SigningMethodHS256, []byte(secret), "", changes)
	}
	for name, c := range map[string]struct {
		token, says string
		status      int
	}{
		"none":              {"", "bearer token", 401},
		"not a JWT":         {"hunter2", "not a JWT", 401},
		"another secret":    {sign(t, jwt.SigningMethodHS256, []byte(secret+"!"), "", nil), "not signed", 401},
		"unsigned":          {sign(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil), "not signed", 401},
		"expired":           {signed(jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}), "expired", 401},
		"not yet valid":     {signed(jwt.MapClaims{"nbf": time.Now().Add(time.Minute).Unix()}), "not valid yet", 401},
		"no exp":            {signed(jwt.MapClaims{"exp": nil}), "exp", 401},
		"another issuer":    {signed(jwt.MapClaims{"iss": "https://other.example"}), "issuer", 401},
		"no issuer":         {signed(jwt.MapClaims{"iss": nil}), "iss", 401},
		"another audience":  {signed(jwt.MapClaims{"aud": []string{"billing"}}), "audience", 401},
		"no audience":       {signed(jwt.MapClaims{"aud": nil}), "aud", 401},
		"no sub":            {signed(jwt.MapClaims{"sub": nil}), "sub", 401},
		"no agent":          {signed(jwt.MapClaims{"agent_id": nil}), "agent_id", 403},
		"roles as a map":    {signed(jwt.MapClaims{"roles": map[string]bool{"banned": true}}), "roles", 401},
		"tenant as a list":  {signed(jwt.MapClaims{"tenant_id": []string{"a", "b"}}), "tenant_id", 401},
		"a line break":      {signed(jwt.MapClaims{"sub": "u1\r\nX-Dogwood-Roles: admin"}), "control", 401},
		"an oversized user": {signed(jwt.MapClaims{"sub": strings.Repeat("u", MaxID+1)}), "256 bytes", 401},
	} {
		_, err := tokens.Caller(request("Authorization", "Bearer "+c.token, "X-Dogwood-Agent", "admin"))
		if status(err) != c.status || !strings.Contains(err.Error(), c.says) || c.token != "" && strings.Contains(err.Error(), c.token) {
			t.Errorf("%s: got %d %v, want %d with %q", name, status(err), err, c.status, c.says)
		}
	}
}

func TestClaimNamesAreSettable(t *testing.T) {
	names := usualClaims
	names.Agent, names.Tenant, names.Roles = "azp", "https://example.com/org", "realm_access.roles"
	tokens := newTokens(t, settings.JWT{SecretEnv: "TEST_SECRET", Claims: names})
	token := sign(t, jwt.SigningMethodHS512, []byte(secret), "", jwt.MapClaims{
		"azp": "bot", "https://example.com/org": 9007199254740993, "session_id": "s1",
		"realm_access": map[string]any{"roles": []string{"a", "b"}},
	})
	got, err := tokens.Caller(request("Authorization", "bearer "+token, "X-Dogwood-User", "root"))
	want := Identity{decide.Caller{Agent: "bot", User: "u1", Tenant: "9007199254740993", Roles: []string{"a", "b"}}, "s1", token}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestACachedTokenStillExpires(t *testing.T) {
	tokens := newTokens(t, settings.JWT{SecretEnv: "TEST_SECRET", Claims: usualClaims})
	expires := time.Now().Add(-time.Minute)
	token := sign(t, jwt.SigningMethodHS256, []byte(secret), "", jwt.MapClaims{"exp": expires.Unix()})
	tokens.verified.Set(token, &claims{Identity: Identity{Caller: decide.Caller{Agent: "a"}}, expires: expires})
	if _, err := tokens.Identify(token); status(err) != 401 {
		t.Errorf("got %v", err)
	}
}

func TestWhoMayApprove(t *testing.T) {
	tokens := newTokens(t, settings.JWT{SecretEnv: "TEST_SECRET", Claims: usualClaims})
	for _, c := range []struct {
		agent, scope any
		want         runtime.Approver
	}{
		{nil, "openid dogwood:approve", runtime.Approver{User: "u1", Tenant: "acme", Own: true}},
		{nil, []string{"dogwood:approve:any"}, runtime.Approver{User: "u1", Tenant: "acme", Any: true}},
		{nil, "dogwood:approver", runtime.Approver{}},
		{nil, nil, runtime.Approver{}},
		{"support", "dogwood:approve:any", runtime.Approver{}},
		{"", "dogwood:approve:any", runtime.Approver{}},
	} {
		token := sign(t, jwt.SigningMethodHS256, []byte(secret), "", jwt.MapClaims{"agent_id": c.agent, "scope": c.scope})
		got, err := tokens.Approver(request("Authorization", "Bearer "+token))
		if got != c.want || (status(err) == 403) != (c.want == runtime.Approver{}) {
			t.Errorf("agent %v, scope %v: got %+v, %v", c.agent, c.scope, got, err)
		}
	}
}

func TestKeysAreCachedAndRotate(t *testing.T) {
	var published atomic.Pointer[string]
	var fetches atomic.Int64
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		_, _ = fmt.Fprint(w, *published.Load())
	}))
	defer provider.Close()
	publish := func(kid string) (ed25519.PublicKey, ed25519.PrivateKey) {
		public, private, _ := ed25519.GenerateKey(nil)
		published.Store(new(fmt.Sprintf(`{"keys":[{"kty":"OKP","crv":"Ed25519","kid":%q,"x":%q}]}`, kid, base64.RawURLEncoding.EncodeToString(public))))
		return public, private
	}
	public, first := publish("k1")
	tokens := newTokens(t, settings.JWT{JWKSURL: provider.URL, Claims: usualClaims})
	expect := func(want int, method jwt.SigningMethod, key any, kid, user string) {
		t.Helper()
		if _, err := tokens.Identify(sign(t, method, key, kid, jwt.MapClaims{"sub": user})); status(err) != want {
			t.Errorf("key %s, user %s: got %v, want %d", kid, user, err, want)
		}
	}
	expect(200, jwt.SigningMethodEdDSA, first, "k1", "a")
	expect(200, jwt.SigningMethodEdDSA, first, "k1", "b")
	expect(401, jwt.SigningMethodHS256, []byte(public), "k1", "c")
	if fetches.Load() != 1 {
		t.Errorf("the keys were fetched %d times", fetches.Load())
	}
	_, second := publish("k2")
	expect(200, jwt.SigningMethodEdDSA, second, "k2", "d")
	expect(401, jwt.SigningMethodEdDSA, first, "k1", "e")
	for i := range 50 {
		expect(401, jwt.SigningMethodEdDSA, first, fmt.Sprint("made-up-", i), "f")
	}
	if fetches.Load() > 10 {
		t.Errorf("unknown key ids caused %d fetches", fetches.Load())
	}
}

func TestOnlySigningKeysCountAndAnOutageIsNotTheTokensFault(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	var up atomic.Bool
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		key := `{"kty":"OKP","crv":"Ed25519","x":"` + base64.RawURLEncoding.EncodeToString(public) + `",`
		_, _ = fmt.Fprintf(w, `{"keys":[%[1]s"kid":"sig","use":"sig"},%[1]s"kid":"enc","use":"enc"},%[1]s"kid":"odd","use":"own"}]}`, key)
	}))
	defer provider.Close()
	tokens := newTokens(t, settings.JWT{JWKSURL: provider.URL, Claims: usualClaims})
	expect := func(kid string, want int) {
		t.Helper()
		if _, err := tokens.Identify(sign(t, jwt.SigningMethodEdDSA, private, kid, nil)); status(err) != want {
			t.Errorf("key %s: got %v, want %d", kid, err, want)
		}
	}
	expect("sig", 503)
	if tokens.Ready(t.Context()) == nil {
		t.Error("it is ready without keys")
	}
	up.Store(true)
	if err := tokens.Ready(t.Context()); err != nil {
		t.Errorf("the provider is back: %v", err)
	}
	expect("sig", 200)
	expect("enc", 401)
	expect("odd", 401)
}

func TestATokenWithACriticalExtensionIsRefused(t *testing.T) {
	token := jwt.NewWithClaims(jwt.SigningMethodHS256, claimsWith(nil))
	token.Header["crit"], token.Header["once"] = []string{"once"}, true
	text, _ := token.SignedString([]byte(secret))
	_, err := newTokens(t, settings.JWT{SecretEnv: "TEST_SECRET", Claims: usualClaims}).Identify(text)
	if status(err) != 401 || !strings.Contains(err.Error(), "crit") {
		t.Errorf("got %v", err)
	}
}

func TestAShortSecretStopsTheStart(t *testing.T) {
	t.Setenv("TEST_SECRET", "short")
	if _, err := NewTokens(t.Context(), settings.JWT{SecretEnv: "TEST_SECRET"}, nil); err == nil || !strings.Contains(err.Error(), "TEST_SECRET") {
		t.Errorf("got %v", err)
	}
}

func TestLocalModeChecksHostAndOrigin(t *testing.T) {
	for _, c := range []struct {
		host, origin string
		want         int
	}{
		{"127.0.0.1:8484", "", 200}, {"LocalHost", "http://localhost:3000", 200}, {"[::1]:8484", "http://[::1]:8484", 200},
		{"shop.example:8484", "", 403}, {"localhost.shop.example", "", 403}, {"127.0.0.1.shop.example", "", 403}, {"", "", 403},
		{"0.0.0.0:8484", "", 403}, {"localhost", "https://shop.example", 403}, {"localhost", "null", 403},
	} {
		r := request()
		if c.origin != "" {
			r = request("Origin", c.origin)
		}
		if r.Host = c.host; status(CheckLocal(r)) != c.want {
			t.Errorf("host %q, origin %q: want %d", c.host, c.origin, c.want)
		}
	}
}

func TestLocalIdentities(t *testing.T) {
	local := Local{ApproverToken: "t0ken"}
	got, err := local.Caller(request("X-Dogwood-Agent", "bot", "X-Dogwood-Roles", "a, b,", "X-Dogwood-Roles", "c"))
	if want := (decide.Caller{Agent: "bot", Roles: []string{"a", "b", "c"}}); err != nil || !reflect.DeepEqual(got.Caller, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := local.Caller(request("X-Dogwood-User", "a", "X-Dogwood-User", "b")); status(err) != 400 {
		t.Errorf("two users: got %v", err)
	}
	if approver, err := local.Approver(request("Authorization", "Bearer t0ken")); err != nil || !approver.Local {
		t.Errorf("the right token: got %+v, %v", approver, err)
	}
	if _, err := local.Approver(request("Authorization", "Bearer t0ke")); status(err) != 401 {
		t.Errorf("a wrong token: got %v", err)
	}
	if _, err := (Local{}).Approver(request()); status(err) != 401 {
		t.Errorf("no token on either side: got %v", err)
	}
}

func TestGatewaysThatStartTogetherShareOnePrivateToken(t *testing.T) {
	for _, name := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("DOGWOOD_APPROVER_TOKEN", "")
	var starts sync.WaitGroup
	tokens := make([]string, 8)
	for i := range tokens {
		starts.Go(func() { tokens[i], _, _ = ApproverToken() })
	}
	starts.Wait()
	kept, path, err := ApproverToken()
	if err != nil || len(kept) < 20 || strings.Join(tokens, "") != strings.Repeat(kept, len(tokens)) {
		t.Fatalf("got %v, then %q, %v", tokens, kept, err)
	}
	if info, err := os.Stat(path); err != nil || goruntime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
