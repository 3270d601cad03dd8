package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/gateway/banktest"
	"github.com/dogwood-cli/dogwood/internal/runtime/state/valkeytest"
)

func TestNoWriteActsTwiceAndNoCapIsPassedAcrossKill9(t *testing.T) {
	t.Parallel()
	for _, protocol := range banktest.Protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			bank := banktest.Open(t, protocol)
			dir := writeWorkspace(t, writeWorkspace(t, t.TempDir(), banktest.Files...), "dogwood.yaml", "upstreams: ["+bank.Upstream+"]")
			g := startGateway(t, dir)
			for round, writes := range []int{2, 8, 16} {
				var customers []banktest.Customer
				for i := range 6 {
					customers = append(customers, banktest.Customers.Example(10*round+i)...)
				}
				visit := bank.Admit(customers)
				bank.CrashAfter(writes, g.Kill)
				if err := visit.Play(g.URL, approverToken); err != nil || !g.ended() {
					t.Fatalf("killed: %t; %v", g.ended(), err)
				}
				g = startGateway(t, dir)
				if err := visit.Play(g.URL, approverToken); err != nil {
					t.Fatal(err)
				}
			}
			if unseen := bank.Unseen(); len(unseen) > 0 {
				t.Errorf("never tried %q", unseen)
			}
		})
	}
}

// payContract takes a name, and more keys. Its payments stop at 500 with payCap.
const (
	payContract = `---
{name: %s, version: 1, description: Pays an amount., permission: write, timeout: 30s, totals: {paid: {add: args.amount, window: 24h}},
  input_schema: {properties: {to: {type: string}, amount: {type: integer}}, required: [to, amount]}, %s}
`
	payCap = permitAll + "forbid (principal, action, resource) when { context.totals.paid > 500 };"
)

// payFourTimes has 400 approved once, and sends it four times with one request id. Each must fail with the text.
func payFourTimes(t *testing.T, g *gatewayProcess, tool, to, user, text string) {
	t.Helper()
	send := func() gatewayAnswer {
		body := fmt.Sprintf(`{"tool_name":%q,"parameters":{"to":%q,"amount":400},"request_id":"r1"}`, tool, to)
		return g.Send("POST", "/v1/invoke", body, "X-Dogwood-User", user)
	}
	g.Approve(send().Want(t, 202, "CONFIRMATION_REQUIRED").ApprovalID)
	for range 4 {
		send().Want(t, 502, "TOOL_ERROR", text)
	}
}

func TestAPythonServerThatRaisesAfterPayingPaysOnce(t *testing.T) {
	t.Parallel()
	python, ledger := pythonWithMCP(t), filepath.Join(t.TempDir(), "ledger")
	script, _ := filepath.Abs("testdata/serve/payments.py")
	g := startGateway(t, writeWorkspace(t, t.TempDir(), "policies/p.cedar", payCap,
		"dogwood.yaml", fmt.Sprintf("upstreams: [{name: payments, mcp: {command: [%q, %q, %q]}}]", python, script, ledger),
		"contracts/c.yaml", fmt.Sprintf(payContract, "pay", "upstream: payments")+
			fmt.Sprintf(payContract, "pay_known", `upstream: {name: payments, tool: pay}, refused_when: 'error.endsWith("No such payee")'`)))
	for _, c := range []struct {
		tool, to, text string
		paid           string // in all, so far
		status         int    // of a further 400
	}{
		{"pay", "shop", "Error executing", "400\n", 403},
		{"pay", "nobody", "No such payee", "400\n", 403}, // Nothing says that this error is certain.
		{"pay_known", "nobody", "No such payee", "400\n", 202},
		{"pay_known", "shop", "Error executing", "400\n400\n", 403},
	} {
		user := c.tool + "-" + c.to
		payFourTimes(t, g, c.tool, c.to, user, c.text)
		further := g.Invoke(c.tool, `{"to":"other","amount":400}`, "X-Dogwood-User", user)
		if paid, _ := os.ReadFile(ledger); string(paid) != c.paid || further.Status != c.status {
			t.Errorf("%+v: paid %q, and a further 400 got %s", c, paid, further.Body)
		}
	}
}

func TestAnHTTPToolThatFailsAfterPayingPaysOnce(t *testing.T) {
	t.Parallel()
	var payments atomic.Int64
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		payments.Add(1)
		status, _ := strconv.Atoi(r.URL.Path[len(r.URL.Path)-3:])
		w.WriteHeader(status)
	}))
	t.Cleanup(tool.Close)
	names, contracts := []string{"plain_408", "plain_500", "idempotent_408", "idempotent_500"}, ""
	for _, name := range names {
		contracts += fmt.Sprintf(payContract, name, fmt.Sprint("upstream: tool, idempotent: ", strings.HasPrefix(name, "idempotent")))
	}
	g := startGateway(t, writeWorkspace(t, t.TempDir(), "policies/p.cedar", payCap, "contracts/c.yaml", contracts,
		"dogwood.yaml", fmt.Sprintf("upstreams: [{name: tool, http: {url: %q}}]", tool.URL)))
	for _, name := range names {
		payFourTimes(t, g, name, "shop", name, "answered "+name[len(name)-3:])
		further := `{"tool_name":"` + name + `","parameters":{"to":"other","amount":400},"request_id":"r2"}`
		g.Send("POST", "/v1/invoke", further, "X-Dogwood-User", name).Want(t, 403, "POLICY_DENIED")
		if paid := payments.Swap(0); paid != 1 {
			t.Errorf("%s paid %d times", name, paid)
		}
	}
}

func TestANewMCPConnectionDoesNotClearAUsersLabel(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"file", "valkey"} {
		t.Run(store, func(t *testing.T) {
			settings := ""
			if store == "valkey" {
				settings = fmt.Sprintf("state: {url: %q}", valkeytest.Start(t, valkeytest.Options{}).URL)
			}
			shop := openShop(t, settings)
			writeWorkspace(t, shop.Dir, "contracts/labels.yaml", "{match: {tools: [lookup]}, labels: [seen, {name: private, scope: user, window: 1h}]}",
				"policies/labels.cedar", `forbid (principal, action, resource == Tool::"refund") when { principal.labels.contains("private") };
				forbid (principal, action, resource == Tool::"picky") when { principal.labels.contains("seen") };`)
			g := startGateway(t, shop.Dir)
			first := connectMCP(t, g, sessionRevision, nil)
			callMCP(t.Context(), first, "refund", `{"amount":1}`).Want(t, "OK")
			callMCP(t.Context(), first, "lookup", `{}`).Want(t, "OK")
			callMCP(t.Context(), first, "picky", `{"a":1}`).Want(t, "POLICY_DENIED", "The label seen came from lookup")
			for range 2 {
				for _, revision := range []string{sessionRevision, statelessRevision} {
					next := connectMCP(t, g, revision, nil)
					callMCP(t.Context(), next, "refund", `{"amount":1}`).Want(t, "POLICY_DENIED", "The label private came from lookup")
					callMCP(t.Context(), next, "picky", `{"a":1}`).Want(t, "OK")
					_ = next.Close()
				}
				g.Invoke("refund", `{"amount":1}`, "X-Dogwood-User", "u2").Want(t, 200, "OK")
				_ = first.Close()
				g.Kill()
				g = startGateway(t, shop.Dir)
			}
			shop.WantCalls(t, "refund", 3)
		})
	}
}
