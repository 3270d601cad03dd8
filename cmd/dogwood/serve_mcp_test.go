package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The last revision of MCP with sessions, and the first without.
const (
	sessionRevision   = "2025-11-25"
	statelessRevision = "2026-07-28"
)

func newMCPClient(options *mcp.ClientOptions) *mcp.Client {
	return mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
}

func connectMCP(t *testing.T, g *gatewayProcess, revision string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: g.URL + "/mcp", HTTPClient: &http.Client{Transport: asUser{}}}
	client, err := newMCPClient(options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	if got := client.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("asked for revision %s, and got %s", revision, got)
	}
	return client
}

type asUser struct{}

func (asUser) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("X-Dogwood-Agent", "support")
	r.Header.Set("X-Dogwood-User", "u1")
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

// mcpAnswer is a tool's result, or with the code "error", the protocol's error.
type mcpAnswer struct {
	Code, Text, ApprovalID string
	Result                 *mcp.CallToolResult
}

// callMCP calls a tool. Meta is keys and values in turn.
func callMCP(ctx context.Context, client *mcp.ClientSession, tool, arguments string, meta ...string) mcpAnswer {
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments), Meta: mcp.Meta{}}
	for i := 0; i < len(meta); i += 2 {
		params.Meta[meta[i]] = meta[i+1]
	}
	result, err := client.CallTool(ctx, params)
	if err != nil {
		return mcpAnswer{Code: "error", Text: err.Error()}
	}
	answer := mcpAnswer{Result: result, Code: fmt.Sprint(result.Meta["dogwood/code"])}
	answer.ApprovalID, _ = result.Meta["dogwood/approval_id"].(string)
	for _, part := range result.Content {
		if text, ok := part.(*mcp.TextContent); ok {
			answer.Text += text.Text + "\n"
		}
	}
	return answer
}

func (a mcpAnswer) Want(t *testing.T, code string, texts ...string) mcpAnswer {
	t.Helper()
	lacks := func(text string) bool { return !strings.Contains(a.Text, text) }
	if a.Code != code || a.Result != nil && a.Result.IsError == (code == "OK") || slices.ContainsFunc(texts, lacks) {
		t.Errorf("got %s %q, want %s with %q", a.Code, a.Text, code, texts)
	}
	return a
}

func TestServeSpeaksEveryMCPRevision(t *testing.T) {
	g := startGateway(t, openShop(t, "").Dir)
	for _, revision := range mcp.SupportedProtocolVersions() {
		client := connectMCP(t, g, revision, nil)
		list, err := client.ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != 8 {
			t.Fatalf("%s: got %+v, %v", revision, list, err)
		}
		callMCP(t.Context(), client, "lookup", `{"id":9007199254740993}`).Want(t, "OK", "9007199254740993")
		callMCP(t.Context(), client, "lookup", `{"rows":[1,2,3,4,5]}`).Want(t, "OK", "[1,2,3]", "2 of 5 rows")
		callMCP(t.Context(), client, "picky", `{"a":2}`).Want(t, "POLICY_DENIED")
		callMCP(t.Context(), client, "picky", `{"a":2,"a":1}`).Want(t, "INVALID_ARGUMENTS")
		callMCP(t.Context(), client, "lokup", `{}`).Want(t, "error", g.Invoke("lokup", `{}`).Message)
		callMCP(t.Context(), client, "dogwood.dispatch", `{}`).Want(t, "error")
	}
}

func TestServeAsksTheUserOverMCP(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	for i, revision := range []string{sessionRevision, statelessRevision} {
		replies, questions := make(chan string, 1), make(chan string, 8)
		client := connectMCP(t, g, revision, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			questions <- r.Params.Message
			if len(replies) == 0 {
				return nil, errors.New("no one is here")
			}
			return map[string]*mcp.ElicitResult{
				"accept": {Action: "accept", Content: map[string]any{"approve": true}}, "decline": {Action: "decline"}, "cancel": {Action: "cancel"},
				"false": {Action: "accept", Content: map[string]any{"approve": false}}, "empty": {Action: "accept"},
			}[<-replies], nil
		}})
		reply := func(action, arguments string) mcpAnswer {
			replies <- action
			return callMCP(t.Context(), client, "payout", arguments)
		}
		reply("accept", `{"amount":9007199254740993,"id_card":"X-1","note":"a\u202eb"}`).Want(t, "OK")
		if question := <-questions; !strings.Contains(question, "9007199254740993") || !strings.Contains(question, `"X-1"`) || !strings.Contains(question, `a\u202eb`) {
			t.Errorf("%s: the user was asked %s", revision, question)
		}
		reply("decline", `{"amount":2}`).Want(t, "CONFIRMATION_REJECTED")
		reply("cancel", `{"amount":3}`).Want(t, "CONFIRMATION_REQUIRED")
		reply("false", `{"amount":6}`).Want(t, "CONFIRMATION_REJECTED")
		reply("empty", `{"amount":7}`).Want(t, "CONFIRMATION_REQUIRED")
		replies <- "accept"
		callMCP(t.Context(), client, "close_account", `{}`).Want(t, "CONFIRMATION_REQUIRED")
		if len(replies) == 0 {
			t.Errorf("%s: the user was asked about a call that takes an approver", revision)
		}

		plain := connectMCP(t, g, revision, nil)
		waiting := callMCP(t.Context(), plain, "payout", `{"amount":4}`)
		g.Approve(waiting.Want(t, "CONFIRMATION_REQUIRED", waiting.ApprovalID).ApprovalID)
		callMCP(t.Context(), plain, "payout", `{"amount":4}`).Want(t, "OK")
		shop.WantCalls(t, "payout", 2*(i+1))
	}
	broken := connectMCP(t, g, sessionRevision, &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return nil, errors.New("no one is here")
	}})
	callMCP(t.Context(), broken, "payout", `{"amount":5}`).Want(t, "CONFIRMATION_REQUIRED")
}

func TestServeTiesAnMCPReplyToItsCall(t *testing.T) {
	shop := openShop(t, "")
	client := connectMCP(t, startGateway(t, shop.Dir), statelessRevision, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	send := func(amount int, state string) *mcp.CallToolResult {
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "payout", Arguments: map[string]int{"amount": amount},
			RequestState: state, InputResponses: mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	small := send(10, "")
	if !small.NeedsInput() || !send(900, small.RequestState).NeedsInput() || send(10, small.RequestState).NeedsInput() || !send(10, small.RequestState).NeedsInput() {
		t.Error("a yes counted for another call, twice, or not at all")
	}
	shop.WantCalls(t, "payout", 1)
}

// rawMCP posts one message as it is written.
func rawMCP(g *gatewayProcess, session, message string, headers ...string) gatewayAnswer {
	return g.Send("POST", "/mcp", message, append([]string{"Accept", "application/json, text/event-stream", "Mcp-Session-Id", session}, headers...)...)
}

const mcpInitialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

func mcpCall(id int, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`, id, params)
}

func TestServeKeepsAnMCPSessionToItsOwner(t *testing.T) {
	shop := openShop(t, jwtSettings)
	g := startGatewayWith(t, shop.Dir, jwtEnv)
	staff := bearerOf(t, jwt.MapClaims{"agent_id": "bot", "roles": "staff"})
	session := rawMCP(g, "", mcpInitialize, staff...).Want(t, 200, "").Header.Get("Mcp-Session-Id")
	call := mcpCall(1, `{"name":"staff_report"}`)
	for _, other := range []jwt.MapClaims{{"agent_id": "bot", "sub": "u2"}, {"agent_id": "bot", "tenant_id": "other"}, {"agent_id": "other"}} {
		rawMCP(g, session, call, bearerOf(t, other)...).Want(t, 403, "")
		g.Send("DELETE", "/mcp", "", append(bearerOf(t, other), "Mcp-Session-Id", session)...).Want(t, 403, "")
	}
	rawMCP(g, session, call).Want(t, 401, "UNAUTHENTICATED")
	rawMCP(g, session, call, bearerOf(t, jwt.MapClaims{"agent_id": "bot"})...).Want(t, 200, "", "PERMISSION_DENIED")
	rawMCP(g, session, call, staff...).Want(t, 200, "", `"dogwood/code":"OK"`)
	shop.WantCalls(t, "staff_report", 1)
}

var ambiguousMCP = []string{
	mcpCall(1, `{"name":"probe","name":"lookup"}`),
	mcpCall(2, `{"name":"lookup","Name":"probe"}`),
	mcpCall(3, `{"name":"lookup","arguments":{},"arguments":{"id":1}}`),
	mcpCall(4, `{"name":"probe"},"params":{"name":"lookup"}`),
	mcpCall(5, `{"name":"lookup","_meta":{"session_id":"a","session_id":"b"}}`),
	`{"jsonrpc":"2.0","id":6,"method":"ping","method":"tools/call","params":{"name":"lookup"}}`,
	"[" + mcpCall(7, `{"name":"probe","name":"lookup"}`) + "]",
}

func TestServeRefusesAnMCPMessageThatReadsTwoWays(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	session := rawMCP(g, "", mcpInitialize).Header.Get("Mcp-Session-Id")
	for _, message := range ambiguousMCP {
		rawMCP(g, session, message).Want(t, 400, "", "-32600", "twice")
	}
	shop.WantCalls(t, "lookup", 0)
}

func TestServeAsksAClientOfAnUnknownRevisionInTheOneAgreed(t *testing.T) {
	g := startGateway(t, openShop(t, "approvals: {ttl: 2s}").Dir)
	hello := strings.NewReplacer("2025-03-26", "2099-01-01", `"capabilities":{}`, `"capabilities":{"elicitation":{}}`).Replace(mcpInitialize)
	session := rawMCP(g, "", hello).Want(t, 200, "", sessionRevision).Header.Get("Mcp-Session-Id")
	rawMCP(g, session, mcpCall(1, `{"name":"payout"}`)).Want(t, 200, "", `"method":"elicitation/create"`, `"isError":true`, "Wait for approval")
}

func TestServeCancelsOnlyTheClientsOwnCall(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	var sessions [2]string
	answers := [2]chan gatewayAnswer{make(chan gatewayAnswer, 1), make(chan gatewayAnswer, 1)}
	for i := range sessions {
		sessions[i] = rawMCP(g, "", mcpInitialize).Header.Get("Mcp-Session-Id")
		go func() {
			answers[i] <- rawMCP(g, sessions[i], mcpCall(1, `{"name":"refund","arguments":{"amount":1,"act":"hold"}}`))
		}()
	}
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go callMCP(ctx, connectMCP(t, g, statelessRevision, nil), "refund", `{"amount":1,"act":"hold"}`)
	shop.AwaitCalls(t, "refund", 3)

	rawMCP(g, sessions[0], `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).Want(t, 202, "")
	hangUp()
	eventually(t, "the upstream to see both cancellations", func() bool { return shop.Cancelled.Load() == 2 })
	shop.Release()
	(<-answers[1]).Want(t, 200, "", `"dogwood/code":"OK"`)
	g.Stop()
	records := g.Records()
	for _, record := range records {
		if record.Code == "" || record.Code == "TIMEOUT" || (record.Code == "OK") != (record.SessionID == sessions[1]) {
			t.Errorf("got %+v", record)
		}
	}
	if len(records) != 3 {
		t.Errorf("3 calls left %d records", len(records))
	}
}
