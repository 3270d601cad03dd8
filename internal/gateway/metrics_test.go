package gateway

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

const fragileTools = `
{name: fragile, version: 1, description: Breaks at once., permission: read, upstream: shop, retries: 0,
 breaker: {min_requests: 2, open_for: 1h}, input_schema: {type: object, properties: {act: {type: string}}}}
---
{name: hasty, version: 1, description: Has no time., permission: read, timeout: 200ms, input_schema: {type: object}}
---
{name: drifter, version: 1, description: As it was., permission: read, upstream: moved, input_schema: {type: object}}
`

// serveTroubledShop gives a gateway on which everything that is measured has happened.
func serveTroubledShop(t *testing.T) *served {
	moved := mcp.NewServer(&mcp.Implementation{Name: "moved"}, nil)
	moved.AddTool(&mcp.Tool{Name: "drifter", Description: "As it is now.", InputSchema: jsonvalue.Object{"type": "object"}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{}, nil
		})
	others := http.NewServeMux()
	others.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return moved }, nil))
	server := httptest.NewServer(others)
	t.Cleanup(server.Close)
	s := serveShop(t, fmt.Sprintf(`{telemetry: {trace_idle: 200ms}, approvals: {webhook: "%[1]s/gone"},
 upstreams: [{name: moved, mcp: {url: "%[1]s/mcp"}}, {name: sick, http: {url: "%[1]s", health: /gone}}]}`, server.URL),
		"contracts/fragile.yaml", fragileTools)
	for range 3 {
		s.invoke("fragile", `{"act":"break"}`)
	}
	s.invoke("payout", `{}`)
	return s
}

func TestEveryCallIsCountedOnceUnderItsFinalCode(t *testing.T) {
	s := serveTroubledShop(t)
	s.invoke("lookup", `{"id":1}`, "X-Dogwood-Roles", "b, a")
	s.invoke("lookup", `{"id":1}`, "X-Dogwood-Roles", "a, b")
	s.invoke("refund", `{"amount":900}`)
	s.invoke("staff_report", `{}`, "X-Dogwood-Roles", "a, staff")
	s.send("/v1/invoke", `{`)
	first, _ := s.send("/v1/authorize", `{"tool_name":"save_note"}`)
	s.awaitMetrics("dogwood_calls_awaiting_result 1")
	s.send("/v1/calls/"+first.CallID+"/result", `{"error":"no room"}`)
	s.send("/v1/authorize", `{"tool_name":"hasty"}`)
	s.send("/v1/authorize", `{"tool_name":"unpermitted"}`)
	s.send("/v1/traces/t/steps", `{"model":"qwen","input_tokens":800,"output_tokens":64}`)

	calls := func(tool, role, code string, count int) string {
		return fmt.Sprintf(`dogwood_calls_total{code=%q,tool_name=%q,user_role=%q,version="1.0.0"} %d`, code, tool, role, count)
	}
	counted := []string{
		calls("lookup", "a", "OK", 2), calls("refund", "(none)", "POLICY_DENIED", 1), calls("staff_report", "staff", "OK", 1),
		calls("save_note", "(none)", "TOOL_ERROR", 1), calls("hasty", "(none)", "TIMEOUT", 1), calls("unpermitted", "(none)", "POLICY_DENIED", 1),
		calls("fragile", "(none)", "TOOL_ERROR", 2), calls("fragile", "(none)", "UNAVAILABLE", 1), calls("payout", "(none)", "CONFIRMATION_REQUIRED", 1),
	}
	if page := s.awaitMetrics(counted...); strings.Count(page, "\ndogwood_calls_total") != len(counted) {
		t.Errorf("other calls were counted:\n%s", page)
	}
	s.write("policies/broken.cedar", "permit (")
	page := s.awaitMetrics(
		`dogwood_call_duration_seconds_count{tool_name="fragile"} 3`, `dogwood_tool_duration_seconds_count{tool_name="fragile"} 2`,
		`dogwood_breaker_state{tool_name="fragile",version="1.0.0"} 2`, `dogwood_breaker_state{tool_name="lookup",version="1.0.0"} 0`,
		`dogwood_upstream_drift_total{tool_name="drifter",upstream="moved"} 1`, `dogwood_upstream_up{upstream="moved"} 1`, `dogwood_upstream_up{upstream="sick"} 0`,
		`dogwood_requests_refused_total{code="INVALID_REQUEST"} 1`, `dogwood_model_tokens_total{model="qwen",type="input"} 800`,
		"dogwood_trace_tokens_sum 864", "dogwood_trace_calls_count 11", "dogwood_approvals_pending 1", "dogwood_calls_awaiting_result 0", "dogwood_reload_ok 0")

	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "observability.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, metric := range regexp.MustCompile(`# TYPE (\S+)`).FindAllStringSubmatch(page, -1) {
		if name := metric[1]; !strings.HasPrefix(name, "dogwood_process_") && !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/observability.md lacks %s", name)
		}
	}
}

func TestCallersCannotMakeLabelsWithoutBound(t *testing.T) {
	s := serveShop(t, "{}")
	flood := func(from int) string {
		for i := from; i < from+40; i++ {
			who := []string{"X-Dogwood-Roles", fmt.Sprint("role", i), "X-Dogwood-Agent", fmt.Sprint("made-up", i), "X-Dogwood-User", fmt.Sprint("made-up", i)}
			s.invoke(fmt.Sprint("made-up", i), `{}`, who...)
			s.send("/v1/invoke", fmt.Sprintf(`{"tool_name":"lookup","tool_version":"made-up%d"}`, i), who...)
			s.send("/v1/traces/t/steps", fmt.Sprintf(`{"model":"model%d"}`, i), who...)
		}
		return s.awaitMetrics(fmt.Sprintf(`dogwood_model_steps_total{model="(other)"} %d`, from+8))
	}
	before, after := flood(0), flood(40)
	if strings.Count(after, "\n") != strings.Count(before, "\n") || strings.Contains(after, "made-up") {
		t.Errorf("the series grew, or hold a made-up name:\n%s", after)
	}
	s.invoke("staff_report", `{}`, "X-Dogwood-Roles", "staff")
	s.awaitMetrics(`dogwood_calls_total{code="OK",tool_name="staff_report",user_role="staff",version="1.0.0"} 1`)
}
