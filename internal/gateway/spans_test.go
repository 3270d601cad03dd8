package gateway

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	callersTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan  = "00f067aa0ba902b7"
	callers      = "00-" + callersTrace + "-" + callersSpan + "-01"
)

type span struct {
	*otlp.Span
	attributes map[string]string
}

func (s span) traceparent() string { return fmt.Sprintf("00-%x-%x-01", s.TraceId, s.SpanId) }

// serveTraced gives a gateway, and a function that stops it and returns its spans in order, and all that it sent.
func serveTraced(t *testing.T) (*served, func() ([]span, string)) {
	var bodies collected[string]
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies.add(string(body))
	})
	receiver := httptest.NewServer(routes)
	t.Cleanup(receiver.Close)
	s := serveShop(t, fmt.Sprintf("{telemetry: {otlp: %q}, audit: {record_prompts: true}}", receiver.URL))
	return s, func() (spans []span, sent string) {
		s.stop()
		sent = strings.Join(bodies.all(), "") // Messages in a row are read as one.
		var request collector.ExportTraceServiceRequest
		if err := proto.Unmarshal([]byte(sent), &request); err != nil {
			t.Fatal(err)
		}
		for _, resource := range request.ResourceSpans {
			for _, one := range resource.ScopeSpans[0].Spans {
				attributes := map[string]string{}
				for _, a := range one.Attributes {
					if attributes[a.Key] = a.Value.GetStringValue(); a.Value.GetIntValue() != 0 {
						attributes[a.Key] = fmt.Sprint(a.Value.GetIntValue())
					}
				}
				spans = append(spans, span{one, attributes})
			}
		}
		return spans, sent
	}
}

func TestSpansContinueTheCallersTraceThroughToTheTool(t *testing.T) {
	s, finish := serveTraced(t)
	first := s.invoke("lookup", `{"id_card":"SECRET-1","note":"SECRET"}`, "Traceparent", callers, "X-Dogwood-Session", "chat-1")
	s.send("/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"lookup","arguments":{},"_meta":{"traceparent":%q,
		"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}}}`, callers, statelessRevision),
		"Accept", "*/*", "Mcp-Protocol-Version", statelessRevision, "Mcp-Method", "tools/call", "Mcp-Name", "lookup")
	local, _ := s.send("/v1/authorize", `{"tool_name":"save_note","parameters":{"text":"SECRET"}}`, "Traceparent", callers)
	s.send("/v1/calls/"+local.CallID+"/result", `{"error":"SECRET"}`)
	s.invoke("picky", `{"a":"SECRET"}`, "Traceparent", callers)
	s.invoke("SECRET", `{}`, "Traceparent", callers)
	s.send("/v1/traces/t/steps", `{"model":"qwen","input_tokens":812,"output_tokens":64,"prompt":"SECRET"}`, "Traceparent", callers)

	spans, sent := finish()
	want := []map[string]string{
		{
			"": "execute_tool lookup", "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup", "gen_ai.agent.name": "support",
			"gen_ai.conversation.id": "chat-1", "dogwood.call_id": first.CallID, "dogwood.trace_id": callersTrace, "dogwood.code": "OK",
		},
		{"": "execute_tool lookup", "dogwood.tool.version": "1.0.0"},
		{"": "execute_tool save_note", "error.type": "TOOL_ERROR", "dogwood.call_id": local.CallID},
		{"": "execute_tool picky", "error.type": "INVALID_ARGUMENTS"},
		{"": "execute_tool", "error.type": "UNKNOWN_TOOL"},
		{"": "chat qwen", "gen_ai.request.model": "qwen", "gen_ai.usage.input_tokens": "812", "gen_ai.usage.output_tokens": "64"},
	}
	if len(spans) != len(want) {
		t.Fatalf("got %d spans, want %d: %v", len(spans), len(want), spans)
	}
	for i, got := range spans {
		got.attributes[""] = got.Name
		for key, value := range want[i] {
			if got.attributes[key] != value {
				t.Errorf("span %d: %q is %q, want %q", i, key, got.attributes[key], value)
			}
		}
		if hex.EncodeToString(got.TraceId) != callersTrace || hex.EncodeToString(got.ParentSpanId) != callersSpan {
			t.Errorf("span %d is not a child of the caller's", i)
		}
		if failed := got.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR; failed != (want[i]["error.type"] != "") {
			t.Errorf("span %d has the status %v", i, got.Status)
		}
	}
	reached := s.reached.all()
	for i, got := range []string{reached[0].Get("Traceparent"), reached[1].Get("Traceparent"), local.Traceparent} {
		if got != spans[i].traceparent() {
			t.Errorf("tool %d got %q, want %q", i, got, spans[i].traceparent())
		}
	}
	if strings.Contains(sent, "SECRET") {
		t.Errorf("a span holds what the model or the tool wrote: %q", sent)
	}
}

func TestSpansWithoutAParentAreGroupedByTraceID(t *testing.T) {
	s, finish := serveTraced(t)
	s.invoke("lookup", `{}`, "Traceparent", strings.TrimSuffix(callers, "1")+"0") // The caller does not sample it.
	s.invoke("lookup", `{}`, "X-Trace-Id", "t", "Traceparent", "junk")
	s.send("/v1/traces/t/steps", `{"model":"qwen"}`)
	s.invoke("lookup", `{}`, "X-Trace-Id", "t", "X-Dogwood-User", "u2")
	spans, _ := finish()
	if len(spans) != 3 || string(spans[0].TraceId) != string(spans[1].TraceId) || string(spans[0].TraceId) == string(spans[2].TraceId) {
		t.Errorf("want two spans in one trace, and another user's apart; got %v", spans)
	}
}

func TestWithoutSpansTheCallersTraceparentGoesOnUnchanged(t *testing.T) {
	s := serveShop(t, "{}")
	s.invoke("lookup", `{}`, "Traceparent", callers)
	if got := s.reached.all()[0].Get("Traceparent"); got != callers {
		t.Errorf("got %q", got)
	}
}
