package main

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestServeStdioAnswersEveryLineAndWritesNothingElse(t *testing.T) {
	shop := openShop(t, "")
	lines := slices.Concat([]string{"\uFEFF" + mcpInitialize, "", "Server started"}, ambiguousMCP, []string{
		mcpCall(8, `{"name":"lookup","arguments":{"note":"`+strings.Repeat("x", 4<<20)+`"}}`),
		"[" + mcpCall(9, `{"name":"staff_report"}`) + `,{"jsonrpc":"2.0","method":"notifications/initialized"},` + mcpCall(10, `{"name":"picky"}`) + "]",
		mcpCall(11, `{"name":"lookup","arguments":{"id":9007199254740993}}`),
	})
	cmd := gatewayCommand(shop.Dir, "--stdio", "--listen", "127.0.0.1:0", "--log-level", "debug", "--user", "u1", "--role", "staff")
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\r\n"))
	out, err := cmd.Output()
	answers := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(answers) != len(lines)-1 {
		t.Fatalf("%d lines got %v and %d answers:\n%s", len(lines)-1, err, len(answers), out)
	}
	for _, answer := range answers {
		if !json.Valid([]byte(answer)) || !strings.Contains(answer, `"jsonrpc":"2.0"`) {
			t.Errorf("standard output holds %s", answer)
		}
	}
	for _, want := range []string{"-32700", `"id":3,"error"`, `"id":8,"error"`, "4 MiB", `"structuredContent":{"id":9007199254740993}`} {
		if !strings.Contains(string(out), want) {
			t.Errorf("no answer holds %s:\n%s", want, out)
		}
	}
	shop.WantCalls(t, "lookup", 1)
	shop.WantCalls(t, "staff_report", 1)
}

func TestServeStdioWithAuthTakesAToken(t *testing.T) {
	shop := openShop(t, jwtSettings)
	token := strings.TrimPrefix(bearerOf(t, jwt.MapClaims{"agent_id": "bot", "roles": "staff"})[1], "Bearer ")
	for _, c := range []struct {
		token, flag string
		exit        int
	}{{"", "--stdio", 2}, {token, "--role=admin", 2}, {token, "--stdio", 0}} {
		cmd := gatewayCommand(shop.Dir, "--stdio", c.flag)
		cmd.Env = slices.Concat(cmd.Env, jwtEnv, []string{"DOGWOOD_TOKEN=" + c.token})
		cmd.Stdin = strings.NewReader(mcpInitialize + "\n" + mcpCall(1, `{"name":"staff_report"}`))
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != c.exit || c.exit == 2 && !strings.Contains(string(out), "DOGWOOD_TOKEN") {
			t.Errorf("%s: got %v and %s", c.flag, cmd.ProcessState, out)
		}
	}
	shop.WantCalls(t, "staff_report", 1)
}

func TestServeStdioCancelsNotifiesAndStops(t *testing.T) {
	for _, revision := range []string{sessionRevision, statelessRevision} {
		t.Run(revision, func(t *testing.T) {
			shop := openShop(t, "")
			var told atomic.Bool
			options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { told.Store(true) }}
			transport := &mcp.CommandTransport{Command: gatewayCommand(shop.Dir, "--stdio")}
			client, err := newMCPClient(options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
			if err != nil {
				t.Fatal(err)
			}
			defer func() {
				// A request that still counted as open would hold the gateway until the client kills it.
				if err := client.Close(); err != nil {
					t.Errorf("the gateway ended with %v", err)
				}
			}()
			ctx, cancel := context.WithCancel(t.Context())
			go callMCP(ctx, client, "refund", `{"amount":1,"act":"hold"}`)
			shop.AwaitCalls(t, "refund", 1)
			cancel()
			eventually(t, "the upstream to see the cancellation", func() bool { return shop.Cancelled.Load() == 1 })
			writeWorkspace(t, shop.Dir, "contracts/extra.yaml", extraContract)
			eventually(t, "a list-changed notice", told.Load)
			callMCP(t.Context(), client, "extra", `{}`).Want(t, "OK")
		})
	}
}
