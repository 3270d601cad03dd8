package upstream

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const providerSecret = "a-secret-of-more-than-thirty-two-bytes"

// provider is the address of a running oidc-provider.
type provider string

func startProvider(t *testing.T) provider {
	node := testenv.Program(t, "node")
	if _, err := os.Stat(filepath.Join(os.Getenv("DOGWOOD_NODE_MODULES"), "oidc-provider")); err != nil {
		testenv.Missing(t, "needs oidc-provider under DOGWOOD_NODE_MODULES")
	}
	t.Setenv("TEST_OAUTH_SECRET", providerSecret)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	cmd := exec.CommandContext(t.Context(), node, "testdata/provider.mjs")
	out, err := cmd.StdoutPipe()
	noError(t, err)
	noError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http://") {
			return provider(lines.Text())
		}
	}
	t.Fatal("the authorization server did not start")
	return ""
}

// whose asks the provider whose token a header holds. With DELETE, that ends the token.
func (p provider) whose(method, authorization string) string {
	request, _ := http.NewRequestWithContext(context.Background(), method, string(p)+"/whoami", nil)
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	name, _ := io.ReadAll(response.Body)
	return string(name)
}

func (p provider) grant(name string) *settings.OAuth {
	return &settings.OAuth{Grant: name, TokenURL: string(p) + "/token", ClientID: "gateway", ClientSecretEnv: "TEST_OAUTH_SECRET"}
}

// guarded is a server that takes only the provider's tokens. Its tool answers with the token's owner and the token.
type guarded struct {
	url      string
	last     atomic.Value // the latest Authorization header of a call
	sessions sync.Map     // an MCP session's id to its user
}

func (p provider) guard(t *testing.T) *guarded {
	g := new(guarded)
	answer := func(header http.Header) string {
		g.last.Store(header.Get("Authorization"))
		return p.whose(http.MethodGet, header.Get("Authorization")) + " " + header.Get("Authorization")
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "guarded"}, nil)
	server.AddTool(&mcp.Tool{Name: "who", InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(r.Extra.Header)}}}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	g.url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch user := p.whose(http.MethodGet, r.Header.Get("Authorization")); {
		case r.URL.Path == "/metadata":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"resource":"http://%s/mcp","authorization_servers":[%q],"scopes_supported":["tools"]}`, r.Host, p)
		case user == "" || user == "stranger":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s/metadata"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/mcp":
			if id := r.Header.Get("Mcp-Session-Id"); id != "" {
				if owner, _ := g.sessions.LoadOrStore(id, user); owner != user {
					t.Errorf("%s used the session of %s", user, owner)
				}
			}
			handler.ServeHTTP(w, r)
		default:
			_, _ = io.WriteString(w, answer(r.Header))
		}
	}).URL
	return g
}

func (g *guarded) over(protocol string, o *settings.OAuth) settings.Upstream {
	if protocol == "mcp" {
		return settings.Upstream{Name: "up", MCP: &settings.MCPUpstream{URL: g.url + "/mcp", OAuth: o}}
	}
	return settings.Upstream{Name: "up", HTTP: &settings.HTTPUpstream{URL: g.url, OAuth: o}}
}

func tokenOf(user string) string {
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": user}).SignedString([]byte(providerSecret))
	return token
}

func (r *rig) callAs(user string) (string, *runtime.ToolError) {
	call := invocation(writeTool("who"), `{}`)
	call.Caller.User = user
	reply, err := r.Call(oauth.WithCaller(r.tb.Context(), tokenOf(user)), call)
	failure, _ := errors.AsType[*runtime.ToolError](err)
	return string(reply.Result), failure
}

// seenAs calls as a user, checks whom the server saw, and returns the header that it got.
func (g *guarded) seenAs(r *rig, user, want string) string {
	r.tb.Helper()
	result, failure := r.callAs(user)
	if failure != nil {
		r.tb.Fatalf("%v\n%s", failure, r.log())
	}
	header := g.last.Load().(string)
	token := strings.TrimPrefix(header, "Bearer ")
	equal(r.tb, result, fmt.Sprintf(`"%s Bearer %s"`, want, strings.Repeat("*", len(token))))
	equal(r.tb, strings.Contains(r.log(), token), false)
	return header
}

func TestOAuthWithARealAuthorizationServer(t *testing.T) {
	p := startProvider(t)
	for _, protocol := range []string{"http", "mcp"} {
		t.Run("the gateway's token is kept until a 401, over "+protocol, func(t *testing.T) {
			g := p.guard(t)
			r := startRig(t, g.over(protocol, p.grant(settings.ClientCredentials)))
			first := g.seenAs(r, "alice", "gateway")
			equal(t, g.seenAs(r, "bob", "gateway"), first)
			p.whose(http.MethodDelete, first)
			equal(t, g.seenAs(r, "alice", "gateway") == first, false)
		})
		t.Run("a wrong secret is named and not shown, over "+protocol, func(t *testing.T) {
			t.Setenv("TEST_OAUTH_SECRET", "hunter2")
			r := startRig(t, p.guard(t).over(protocol, p.grant(settings.ClientCredentials)))
			r.fails(writeTool("who"), `{}`, runtime.NotReached, "answered 401 invalid_client")
			equal(t, strings.Contains(r.log(), "hunter2"), false)
		})
		t.Run("each user arrives as themselves, over "+protocol, func(t *testing.T) {
			g := p.guard(t)
			r := startRig(t, g.over(protocol, p.grant(settings.TokenExchange)))
			first := g.seenAs(r, "张三", "张三") // the caller of r.fails
			g.seenAs(r, "bob", "bob")
			equal(t, r.fails(writeTool("who"), `{}`, runtime.NotReached, "auth.jwt").Type, runtime.ToolPermission)
			for _, user := range []string{"barred", "stranger"} {
				_, failure := r.callAs(user)
				if failure == nil || failure.Reach < runtime.Refused || failure.Type != runtime.ToolPermission || strings.Contains(failure.Message+r.log(), tokenOf(user)) {
					t.Errorf("%s got %+v\n%s", user, failure, r.log())
				}
			}
			equal(t, g.seenAs(r, "张三", "张三"), first)
		})
	}
	t.Run("a sign-in is saved and renewed", func(t *testing.T) {
		g := p.guard(t)
		config := g.over("mcp", &settings.OAuth{Grant: settings.Login})
		r := startRig(t, config)
		r.fails(writeTool("who"), `{}`, runtime.NotReached, "run dogwood login up")
		var browsing sync.WaitGroup
		file, err := oauth.Login(t.Context(), config, 0, func(address string) {
			browsing.Go(func() {
				jar, _ := cookiejar.New(nil)
				request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
				response, err := (&http.Client{Jar: jar}).Do(request)
				if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
					t.Errorf("the browser got %v, %v", response, err)
				}
			})
		})
		browsing.Wait()
		noError(t, err)
		info, err := os.Stat(file)
		noError(t, err)
		equal(t, info.Mode().Perm(), 0o600)
		eventually(t, "the running gateway finds the sign-in", func() bool { return r.Up()["up"] })
		// The provider takes each refresh token once, so the second gateway must use the one that the first saved.
		for _, gateway := range []*rig{r, startRig(t, config), r} {
			p.whose(http.MethodDelete, g.seenAs(gateway, "bob", "alice"))
		}
		_, err = ListTools(t.Context(), "", config)
		noError(t, err)
		startRig(t, p.guard(t).over("mcp", config.MCP.OAuth)).fails(writeTool("who"), `{}`, runtime.NotReached, "nobody has signed in")
	})
}
