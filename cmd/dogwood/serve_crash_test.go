package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

func TestServeHoldsACapAcrossKill9(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	g.Invoke("refund", `{"amount":100}`).Want(t, 200, "OK")
	for range 2 {
		go g.Invoke("refund", `{"amount":100,"act":"hold"}`)
	}
	shop.AwaitCalls(t, "refund", 3)
	g.Kill()

	again := startGateway(t, shop.Dir)
	codes := inParallel(20, func(i int) string {
		return again.Invoke("refund", `{"amount":100}`, "X-Dogwood-Session", fmt.Sprint(i)).Code
	})
	if codes["OK"] != 2 || codes["POLICY_DENIED"] != 18 {
		t.Errorf("got %v", codes)
	}
	shop.WantCalls(t, "refund", 5)
	statuses := map[string]int{}
	for _, record := range again.Records() {
		statuses[record.Status()]++
	}
	if statuses[trace.Success] != 3 || statuses[trace.Unknown] != 2 || statuses[trace.Skipped] != 18 {
		t.Errorf("the audit log has %v", statuses)
	}
}

func TestServeRunsAnApprovalOrRequestIDOnceAcrossKill9(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	const (
		finished = `{"tool_name":"refund","parameters":{"amount":1},"request_id":"r1"}`
		cutOff   = `{"tool_name":"refund","parameters":{"amount":2,"act":"hold"},"request_id":"r2"}`
		secret   = "ID-110101-SECRET"
	)
	g.Send("POST", "/v1/invoke", finished).Want(t, 200, "OK")
	go g.Send("POST", "/v1/invoke", cutOff)
	shop.AwaitCalls(t, "refund", 2)
	g.Approve(g.Invoke("payout", `{"amount":1}`).ApprovalID)
	g.Invoke("payout", `{"amount":1}`).Want(t, 200, "OK")
	g.Approve(g.Invoke("payout", `{"amount":2}`).ApprovalID)
	g.Invoke("lookup", `{"id_card":"`+secret+`"}`).Want(t, 200, "OK")
	g.Kill()
	shop.Release()

	again := startGateway(t, shop.Dir)
	again.Send("POST", "/v1/invoke", finished).Want(t, 200, "OK", `{"amount":1}`)
	again.Send("POST", "/v1/invoke", strings.Replace(finished, ":1", ":3", 1)).Want(t, 409, "IDEMPOTENCY_CONFLICT")
	again.Send("POST", "/v1/invoke", cutOff).Want(t, 409, "OUTCOME_UNKNOWN")
	again.Invoke("payout", `{"amount":1}`).Want(t, 202, "CONFIRMATION_REQUIRED")
	if codes := inParallel(10, func(int) string { return again.Invoke("payout", `{"amount":2}`).Code }); codes["OK"] != 1 {
		t.Errorf("got %v", codes)
	}
	shop.WantCalls(t, "refund", 2)
	shop.WantCalls(t, "payout", 2)
	for _, record := range again.Records() {
		if text := fmt.Sprintf("%s %s %+v", record.Parameters, record.Result, record); strings.Contains(text, secret) {
			t.Errorf("a recovered record holds a masked value: %s", text)
		}
	}
}

func TestServeStdioGatewaysShareOneState(t *testing.T) {
	shop := openShop(t, "")
	clients := make([]*mcp.ClientSession, 3)
	inParallel(len(clients), func(i int) string {
		transport := &mcp.CommandTransport{Command: gatewayCommand(shop.Dir, "--stdio", "--agent", "support", "--user", "u1")}
		client, err := newMCPClient(nil).Connect(t.Context(), transport, nil)
		if err != nil {
			t.Error(err)
			return ""
		}
		clients[i] = client
		t.Cleanup(func() {
			if err := client.Close(); err != nil {
				t.Errorf("the gateway ended with %v", err)
			}
		})
		return ""
	})
	if t.Failed() {
		return
	}
	codes := inParallel(20, func(i int) string { return callMCP(t.Context(), clients[i%3], "refund", `{"amount":100}`).Code })
	if codes["OK"] != 5 || codes["POLICY_DENIED"] != 15 {
		t.Errorf("got %v", codes)
	}
	inParallel(9, func(i int) string {
		return callMCP(t.Context(), clients[i%3], "refund", `{"amount":0}`, "dogwood/request_id", "r1").Code
	})
	shop.WantCalls(t, "refund", 6)
}
