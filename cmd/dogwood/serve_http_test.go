package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

func TestServeInvokesAndRefuses(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	g.AwaitLog(`tools=10 policies=3`)
	g.Send("GET", "/healthz", "").Want(t, 200, "")
	g.Send("GET", "/readyz", "").Want(t, 200, "")

	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	g.Invoke("lookup", `{"id":9007199254740993}`, "Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01", "X-Dogwood-Roles", "a, b").
		Want(t, 200, "OK", `"result":{"id":9007199254740993}`, traceID)
	if h := shop.Headers(); h.Get("X-Trace-Id") != traceID || h.Get("X-Dogwood-User") != "u1" || h.Get("X-Dogwood-Roles") != "a,b" {
		t.Errorf("the upstream got %v", h)
	}
	g.Invoke("lookup", `{"rows":[1,2,3,4,5]}`).Want(t, 200, "OK", `"truncated":true`, "2 of 5 rows")
	g.Invoke("lokup", `{}`).Want(t, 404, "UNKNOWN_TOOL", "lookup")
	g.Invoke("lookup", `{"id":"5"}`).Want(t, 400, "INVALID_ARGUMENTS")
	g.Invoke("picky", `{"a":1,"a":2}`).Want(t, 400, "INVALID_ARGUMENTS")
	g.Invoke("picky", `{"a":2}`).Want(t, 403, "POLICY_DENIED")
	g.Invoke("staff_report", `{}`).Want(t, 403, "PERMISSION_DENIED")
	g.Invoke("save_note", `{}`).Want(t, 503, "UNAVAILABLE")
	shop.WantCalls(t, "picky", 0)
	g.Stop()
	if records := g.Records(); len(records) != 8 {
		t.Errorf("8 calls left %d records", len(records))
	}
}

func TestServeAnswersTheDocumentedCallFromTheExamples(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := copyExamples(testenv.Root(t), dir); err != nil {
		t.Fatal(err)
	}
	startGateway(t, dir, "--mock").
		Invoke("query_order", `{"order_id": "20230415-001", "user_id": "u1", "tenant_id": "acme"}`, "X-Dogwood-Tenant", "acme").
		Want(t, 200, "OK", "138****8000")
}

func TestServeListsWhatACallerCouldUse(t *testing.T) {
	g := startGateway(t, openShop(t, "").Dir, "--mock")
	for format, key := range map[string]string{"": "inputSchema", "mcp": "inputSchema", "openai": "parameters", "anthropic": "input_schema"} {
		list := g.Send("GET", "/v1/tools?format="+format, "").Want(t, 200, "", `"picky"`, key)
		if strings.Contains(list.Body, "staff_report") || strings.Contains(list.Body, "unpermitted") {
			t.Errorf("%s: got %s", format, list.Body)
		}
	}
	g.Send("GET", "/v1/tools", "", "X-Dogwood-Roles", "staff").Want(t, 200, "", "staff_report")
	g.Send("GET", "/v1/tools?format=xml", "").Want(t, 400, "INVALID_REQUEST", "anthropic")
	g.Invoke("save_note", `{}`).Want(t, 200, "OK", `{"saved":true}`)
}

func TestServeRunsACallInTwoSteps(t *testing.T) {
	g := startGateway(t, openShop(t, "agents: [{id: support, budget: {max_tokens: 100}}]\nserver: {drain_timeout: 100ms}").Dir)
	authorize := func() string {
		answer := g.Send("POST", "/v1/authorize", `{"tool_name":"save_note","parameters":{"text":"hi"},"trace_id":"t1"}`)
		return "/v1/calls/" + answer.Want(t, 200, "OK", `"run":true`, `"folder":"inbox"`).CallID + "/result"
	}
	path := authorize()
	g.Send("POST", path, `{"result":1}`, "X-Dogwood-User", "u2").Want(t, 404, "NOT_FOUND")
	g.Send("POST", path, `{}`).Want(t, 400, "INVALID_REQUEST")
	g.Send("POST", path, `{"result":1,"error":"no"}`).Want(t, 400, "INVALID_REQUEST")
	g.Send("POST", path, `{"result":{"id_card":"X-1"}}`).Want(t, 200, "OK", `{"id_card":"***"}`)
	g.Send("POST", path, `{"result":1}`).Want(t, 404, "NOT_FOUND")
	g.Send("POST", authorize(), `{"error":"the disk is full"}`).Want(t, 502, "TOOL_ERROR", "the disk is full")
	g.Send("POST", authorize(), `{"error":{"message":"no","error_type":"permission","refused":true}}`).Want(t, 502, "TOOL_ERROR", `"error_type":"permission"`)
	authorize()

	g.Send("POST", "/v1/traces/t1/steps", `{"model":"m","input_tokens":-5}`).Want(t, 400, "INVALID_REQUEST")
	g.Send("POST", "/v1/traces/t1/steps", `{"model":"m","input_tokens":90,"output_tokens":20}`).Want(t, 200, "OK")
	g.Send("POST", "/v1/invoke", `{"tool_name":"lookup","trace_id":"t1"}`).Want(t, 429, "BUDGET_EXCEEDED")
	g.Stop()
	unknown := 0
	for _, record := range g.Records() {
		if record.ExecutionStatus == trace.Unknown {
			unknown++
		}
	}
	if unknown != 1 {
		t.Errorf("one call never had its result, and %d are UNKNOWN", unknown)
	}
}

func TestServeRefusesMalformedRequests(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	for body, says := range map[string]string{
		``:                                       "JSON object",
		`[]`:                                     "JSON object",
		`{"tool_name":"lookup"`:                  "ends too early",
		`{"tool_name":"lookup"} {}`:              "more text",
		`{"parameters":{}}`:                      "tool_name is missing",
		`{"tool_name":7}`:                        "tool_name must be a string",
		`{"Tool_Name":"lookup"}`:                 "write tool_name",
		`{"tool_name":"lookup","user_id":"u2"}`:  "unknown key",
		`{"tool_name":"lookup","Tool_Name":"b"}`: "twice",
		`{"tool_name":"b","tool_name":"lookup"}`: "twice",
		`{"tool_name":"lookup","parameters":{},"p\u0061rameters":{}}`:                     "twice",
		`{"tool_name":"lookup","context_tags":{"a":"1","a":"2"}}`:                         "each key once",
		`{"tool_name":"lookup","trace_id":"a\r\nb"}`:                                      "control characters",
		"{\"tool_name\":\"lookup\",\"session_id\":\"\xff\"}":                              "UTF-8",
		`{"tool_name":"lookup","request_id":"` + strings.Repeat("r", 257) + `"}`:          "256 bytes",
		`{"tool_name":"lookup","context_tags":{"a":"` + strings.Repeat("r", 1025) + `"}}`: "1024 bytes",
		`{"tool_name":"lookup","parameters":` + strings.Repeat("[", 1<<20):                "depth",
	} {
		g.Send("POST", "/v1/invoke", body).Want(t, 400, "INVALID_REQUEST", says)
	}
	for _, path := range []string{"/v1/invoke", "/mcp"} {
		const good = `{"tool_name":"lookup"}`
		g.Send("POST", path, good, "Content-Type", "text/plain").Want(t, 415, "INVALID_REQUEST")
		g.Send("POST", path, good, "Origin", "https://shop.example").Want(t, 403, "FORBIDDEN")
		g.Send("POST", path, good, "Host", "shop.example").Want(t, 403, "FORBIDDEN")
	}
	shop.WantCalls(t, "lookup", 0)
	g.Send("POST", "/v1/invoke", "\uFEFF{\r\n\"tool_name\": \"lookup\"\r\n}\r\n", "Content-Type", "Application/JSON; charset=utf-8").Want(t, 200, "OK")
}

func TestServeRefusesLargeAndSlowRequests(t *testing.T) {
	shop := openShop(t, "server: {read_timeout: 1s}")
	g := startGateway(t, shop.Dir)
	// A call may take longer than its request had to arrive.
	held := make(chan gatewayAnswer)
	go func() { held <- g.Invoke("refund", `{"amount":1,"act":"hold"}`) }()
	shop.AwaitCalls(t, "refund", 1)

	patient := startGatewayWith(t, shop.Dir, []string{"DOGWOOD_SERVER_READ_TIMEOUT=1m"})
	send := func(g *gatewayProcess, path, rest string) string {
		conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
		if err != nil {
			return err.Error()
		}
		defer func() { _ = conn.Close() }()
		_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
		go func() {
			_, _ = io.WriteString(conn, "POST "+path+" HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"+rest)
		}()
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return err.Error()
		}
		return response.Status[:3]
	}
	cases := []struct {
		to               *gatewayProcess
		path, rest, want string
	}{
		{patient, "/v1/invoke", "Content-Length: 5000000\r\n\r\n", "413"},
		{patient, "/mcp", "Content-Length: 5000000\r\n\r\n", "413"},
		{patient, "/v1/invoke", "Transfer-Encoding: chunked\r\n\r\n400001\r\n" + strings.Repeat(" ", 4<<20+1) + "\r\n", "413"},
		{patient, "/v1/invoke", "X-Padding: " + strings.Repeat("x", 100<<10) + "\r\n\r\n", "431"},
		{g, "/v1/invoke", "Content-Length: 100\r\n\r\n{", "408"},
		{g, "/mcp", "Content-Length: 100\r\n\r\n{", "408"},
		{g, "/v1/invoke", "", "unexpected EOF"}, // Headers that never end get no answer, only a close.
	}
	inParallel(len(cases), func(i int) string {
		if got := send(cases[i].to, cases[i].path, cases[i].rest); got != cases[i].want {
			t.Errorf("%s %.40q: got %s, want %s", cases[i].path, cases[i].rest, got, cases[i].want)
		}
		return ""
	})
	shop.Release()
	(<-held).Want(t, 200, "OK")
}

func TestServeOutlivesABadUpstream(t *testing.T) {
	shop := openShop(t, "")
	g := startGateway(t, shop.Dir)
	for _, c := range []struct {
		tool, arguments string
		status          int
		code            string
	}{
		{"probe", `{"act":"hold"}`, 504, "TIMEOUT"},
		{"refund", `{"amount":1,"act":"die"}`, 502, "TOOL_ERROR"},
		{"refund", `{"amount":1,"act":"flood"}`, 502, "TOOL_ERROR"},
		{"refund", `{"amount":1,"act":"babble"}`, 502, "TOOL_ERROR"},
	} {
		answer := g.Invoke(c.tool, c.arguments).Want(t, c.status, c.code)
		if answer.Message == "" || strings.Contains(answer.Body, "127.0.0.1") {
			t.Errorf("%s: got %s", c.arguments, answer.Body)
		}
		g.Invoke("refund", `{"amount":1}`).Want(t, 200, "OK")
	}
}
