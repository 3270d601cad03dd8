package main

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/runtime/state/valkeytest"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

const (
	extraContract  = "{name: extra, version: 1, description: More., permission: read, upstream: shop, input_schema: {type: object}}"
	brokenContract = "{name: extra, version: 1, description: More., permission: sometimes, upstream: shop, input_schema: {type: object}}"
	forbidLookup   = `forbid (principal, action, resource == Tool::"lookup");`
)

func TestServeRefusesToStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files, args []string
		says        string
	}{
		"a broken policy":         {[]string{"policies/a.cedar", "forbid ("}, nil, "policies/a.cedar:1"},
		"a broken match document": {[]string{"contracts/m.yaml", "{match: {tools: [extra]}, rules: [{check: '1 +', fix: No.}]}"}, nil, "contracts/m.yaml:1"},
		"an open address":         {nil, []string{"--listen", "0.0.0.0:0"}, "only on loopback"},
		"every address":           {nil, []string{"--listen", ":0"}, "only on loopback"},
		"no secret":               {[]string{"dogwood.yaml", jwtSettings}, nil, "JWT_SECRET"},
		"keys with no audience":   {[]string{"dogwood.yaml", "auth: {jwt: {jwks_url: 'http://127.0.0.1/keys'}}"}, nil, "add issuer and audience"},
		"a user without --stdio":  {nil, []string{"--user", "u1"}, "go with --stdio"},
		"a blocked audit folder":  {[]string{".dogwood/audit", "a file"}, nil, "audit"},
	} {
		dir := writeWorkspace(t, t.TempDir(), append([]string{"contracts/a.yaml", strings.Replace(extraContract, "upstream: shop, ", "", 1)}, c.files...)...)
		cmd := gatewayCommand(dir, append([]string{"--listen", "127.0.0.1:0"}, c.args...)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), c.says) {
			t.Errorf("%s: got %v and %s", name, cmd.ProcessState, out)
		}
	}
}

func TestServeWithholdsABrokenOrEditedContract(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, writeWorkspace(t, shop.Dir,
		"contracts/extra.yaml", brokenContract, "dogwood.lock", "published: {probe@1.0.0: 'sha256:of-another-text'}"))
	for _, tool := range []string{"extra", "probe"} {
		g.AwaitLog(`withheld.*tool=` + tool)
		g.Invoke(tool, `{}`).Want(t, 404, "UNKNOWN_TOOL")
	}
	g.Invoke("lookup", `{}`).Want(t, 200, "OK")
	// What was withheld from the start does not hold up a reload.
	writeWorkspace(t, shop.Dir, "policies/more.cedar", forbidLookup)
	eventually(t, "the new policy", func() bool { return g.Invoke("lookup", `{}`).Code == "POLICY_DENIED" })
}

func TestServeIsNotReadyWhileItsStoreIsDown(t *testing.T) {
	shop := openShop(t, "")
	store := valkeytest.Start(t, valkeytest.Options{})
	g := startGatewayWith(t, shop.Dir, []string{"DOGWOOD_STATE_URL=" + store.URL})
	g.Send("GET", "/readyz", "").Want(t, 200, "")
	store.Stop()
	g.Send("GET", "/readyz", "").Want(t, 503, "UNAVAILABLE", "state store")
	g.Send("GET", "/healthz", "").Want(t, 200, "")
	g.Invoke("refund", `{"amount":1}`).Want(t, 503, "UNAVAILABLE")
	shop.WantCalls(t, "refund", 0)
	store.Restart()
	eventually(t, "the gateway to be ready again", func() bool { return g.Send("GET", "/readyz", "").Status == 200 })
	g.Invoke("refund", `{"amount":1}`).Want(t, 200, "OK")
}

func TestServeReloads(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	notices := make(chan string, 64)
	for _, revision := range []string{sessionRevision, statelessRevision} {
		connectMCP(t, g, revision, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { notices <- revision }})
	}
	after := func(logged string, change func()) {
		t.Helper()
		before := strings.Count(g.Log(), logged)
		change()
		eventually(t, logged, func() bool { return strings.Count(g.Log(), logged) > before })
	}
	saveByRename := func(path, text string) {
		writeWorkspace(t, shop.Dir, ".saving", text)
		if err := os.Rename(filepath.Join(shop.Dir, ".saving"), filepath.Join(shop.Dir, path)); err != nil {
			t.Fatal(err)
		}
	}
	after("reloaded", func() { writeWorkspace(t, shop.Dir, "contracts/new/deep/extra.yaml", extraContract) })
	g.Invoke("extra", `{}`).Want(t, 200, "OK")
	told := map[string]bool{}
	eventually(t, "list-changed notices", func() bool {
		for len(notices) > 0 {
			told[<-notices] = true
		}
		return len(told) == 2
	})

	after("reloaded", func() { saveByRename("policies/more.cedar", forbidLookup) })
	g.Invoke("lookup", `{}`).Want(t, 403, "POLICY_DENIED")
	after("reload failed", func() { saveByRename("policies/more.cedar", "forbid (") })
	g.Invoke("lookup", `{}`).Want(t, 403, "POLICY_DENIED")
	after("reloaded", func() { saveByRename("policies/more.cedar", "") })
	g.Invoke("lookup", `{}`).Want(t, 403, "POLICY_DENIED")
	after("reloaded", func() { _ = g.Cmd.Process.Signal(syscall.SIGHUP) })
	g.Invoke("lookup", `{}`).Want(t, 200, "OK")

	after("reload failed", func() { saveByRename("contracts/new/deep/extra.yaml", brokenContract) })
	g.Invoke("extra", `{}`).Want(t, 200, "OK")
	after("reloaded", func() { _ = os.RemoveAll(filepath.Join(shop.Dir, "contracts/new")) })
	g.Invoke("extra", `{}`).Want(t, 404, "UNKNOWN_TOOL")
}

func TestServeDrainsAtShutdown(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	client := connectMCP(t, g, sessionRevision, nil) // It holds an event stream open.
	codes := make(chan string, 2)
	go func() { codes <- g.Invoke("refund", `{"amount":1,"act":"hold"}`).Code }()
	go func() { codes <- callMCP(t.Context(), client, "refund", `{"amount":2,"act":"hold"}`).Code }()
	shop.AwaitCalls(t, "refund", 2)
	_ = g.Cmd.Process.Signal(syscall.SIGTERM)
	eventually(t, "the port to close", func() bool { return g.Send("GET", "/readyz", "").Status != 200 })
	shop.Release()
	if first, second := <-codes, <-codes; first != "OK" || second != "OK" {
		t.Errorf("the running calls ended as %s and %s", first, second)
	}
	g.AwaitExit()
	if strings.Contains(g.Log(), "drain_timeout") {
		t.Error("something idle held the shutdown up")
	}
}

func TestServeCancelsCallsThatOutlastTheDrain(t *testing.T) {
	shop := openShop(t, "")
	g := startGatewayWith(t, shop.Dir, []string{"DOGWOOD_SERVER_DRAIN_TIMEOUT=50ms"})
	go g.Invoke("refund", `{"amount":1,"act":"hold"}`)
	shop.AwaitCalls(t, "refund", 1)
	g.Stop()
	if records := g.Records(); len(records) != 1 || records[0].Status() == trace.Success || records[0].Code == "" {
		t.Errorf("got %+v", records)
	}
}

func TestServeSpeaksTLS(t *testing.T) {
	shop := openShop(t, "server: {tls: {cert: cert.pem, key: key.pem}}")
	lender := httptest.NewTLSServer(http.NotFoundHandler())
	defer lender.Close()
	pair := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	g := startGateway(t, writeWorkspace(t, shop.Dir,
		"cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})),
		"key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	response, err := lender.Client().Post(g.URL+"/v1/invoke", "application/json", strings.NewReader(`{"tool_name":"lookup"}`))
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if response.StatusCode != 200 || response.TLS == nil {
		t.Errorf("got %s from %s", response.Status, g.URL)
	}
}

func TestServeRefusesOnceItsStateIsDeleted(t *testing.T) {
	shop := openShop(t, "audit: {dir: log}")
	g := startGateway(t, shop.Dir)
	g.Invoke("refund", `{"amount":400}`).Want(t, 200, "OK")
	if err := os.RemoveAll(filepath.Join(shop.Dir, ".dogwood")); err != nil {
		t.Fatal(err)
	}
	g.Invoke("refund", `{"amount":10}`).Want(t, 503, "UNAVAILABLE")
	g.Send("GET", "/readyz", "").Want(t, 503, "UNAVAILABLE", "the state file was deleted")
	g.AwaitLog(`call refused.*the state file was deleted`)
	shop.WantCalls(t, "refund", 1)
}
