package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/gateway/telemetry"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// shop is a gateway in the test's process, and also its tools, its audit log and its log.
type shop struct {
	*Gateway
	t *testing.T

	mu       sync.Mutex
	runs     map[string]int
	written  strings.Builder // records and log lines
	diskFull bool
	storeErr error

	connection context.Context // of every request
	hangUp     context.CancelFunc
}

var errDiskFull = errors.New("write /var/audit: no space left on device")

func openShop(t *testing.T) *shop {
	t.Helper()
	settings := t.TempDir() + "/upstreams.yaml"
	if err := os.WriteFile(settings, []byte(`upstreams: [{name: shop, http: {url: "http://127.0.0.1"}}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	ws, problems := workspace.Load("testdata/shop", []string{settings})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	s := &shop{t: t, runs: map[string]int{}}
	s.connection, s.hangUp = context.WithCancel(t.Context())
	logger := slog.New(slog.NewTextHandler(s, &slog.HandlerOptions{Level: slog.LevelDebug}))
	store, log := state.NewMemory(time.Now), shopAudit{s}
	observer, err := telemetry.New(ws.Settings.Telemetry, "test", logger)
	if err != nil {
		t.Fatal(err)
	}
	engine := runtime.New(ws, runtime.Options{Store: store, Backend: s, Audit: observer.Audit(log), Logger: logger})
	s.Gateway = New(Options{
		Engine: engine, Identity: identity.Local{ApproverToken: "token"}, Observer: observer, Logger: logger,
		Ready: func(ctx context.Context) error { return checkReady(ctx, failingStore{store, s}, log.Ready, logger) },
	})
	t.Cleanup(func() { engine.Close(context.Background()) })
	return s
}

// failingStore fails once the shop has a storeErr.
type failingStore struct {
	runtime.Store
	shop *shop
}

func (f failingStore) Commit(ctx context.Context, change runtime.Change) error {
	if f.shop.storeErr != nil {
		return f.shop.storeErr
	}
	return f.Store.Commit(ctx, change)
}

func (s *shop) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written.Write(text)
}

func (s *shop) Available(*contract.Contract) error { return nil }

func (s *shop) Call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	s.mu.Lock()
	s.runs[call.Tool.Name]++
	s.mu.Unlock()
	time.Sleep(time.Millisecond) // so that parallel calls overlap
	switch call.Arguments["act"] {
	case "fail":
		return runtime.Reply{}, &runtime.ToolError{Reach: runtime.Refused, Type: runtime.ParamInvalid, Message: fmt.Sprint("no such card: ", call.Arguments["id_card"])}
	case "parts":
		text := jsonvalue.Quote(string(jsonvalue.Encode(call.Arguments)))
		return runtime.Reply{Result: jsonvalue.Encode(call.Arguments), Content: fmt.Appendf(nil, `[{"type":"text","text":%s},{"type":"image","mimeType":"image/png","data":"AAAA"}]`, text)}, nil
	case "progress":
		for _, done := range []float64{1, 2, 1, 2, 3} { // as after a retry
			upstream.ExchangeIn(ctx).Client.Tell("notifications/progress", fmt.Appendf(nil, `{"progressToken":"p1","progress":%v,"total":3}`, done))
		}
	case "hang up":
		if s.hangUp(); ctx.Err() != nil {
			return runtime.Reply{}, ctx.Err()
		}
	case "panic":
		panic(fmt.Sprint(call.Arguments))
	}
	return runtime.Reply{Result: jsonvalue.Encode(call.Arguments)}, nil
}

type shopAudit struct{ *shop }

func (a shopAudit) Intent(ctx context.Context, r *trace.Record) error { return a.Record(ctx, r) }

func (a shopAudit) Record(_ context.Context, r *trace.Record) error {
	if err := a.Ready(); err != nil {
		return err
	}
	return json.MarshalWrite(a.shop, r)
}

func (shopAudit) Hold(*trace.Record) {}

func (a shopAudit) Ready() error {
	if a.diskFull {
		return errDiskFull
	}
	return nil
}

var apiRouter = sync.OnceValues(func() (routers.Router, error) {
	document, err := openapi3.NewLoader().LoadFromData(openAPI)
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(document) // It validates the document too.
})

// send makes a request, and checks the answer against the OpenAPI document.
func (s *shop) send(method, path, body string, headers ...string) (a answer, status int, text string) {
	request := httptest.NewRequestWithContext(s.connection, method, "http://localhost"+path, strings.NewReader(body))
	headers = append([]string{"Content-Type", "application/json", "X-Dogwood-User", "u1", "Authorization", "Bearer token"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := httptest.NewRecorder()
	s.ServeHTTP(response, request)
	text = response.Body.String()
	_ = json.Unmarshal(response.Body.Bytes(), &a) // Not every route answers in this shape.
	if path != "/mcp" {
		request.Body = io.NopCloser(strings.NewReader(body))
		if err := fitsTheDocument(request, response.Result()); err != nil {
			s.t.Errorf("%s %s: %v", method, path, err)
		}
	}
	return a, response.Code, text
}

func fitsTheDocument(request *http.Request, response *http.Response) error {
	router, err := apiRouter()
	if err != nil {
		return err
	}
	route, params, err := router.FindRoute(request)
	if err != nil {
		return err
	}
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: params, Route: route,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	if response.StatusCode < 300 {
		err = openapi3filter.ValidateRequest(context.Background(), input)
	}
	return errors.Join(err, openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: response.StatusCode, Header: response.Header, Body: response.Body,
	}))
}

func (s *shop) invoke(tool, arguments string, headers ...string) (answer, string) {
	a, _, text := s.send("POST", "/v1/invoke", fmt.Sprintf(`{"tool_name":%q,"parameters":%s}`, tool, arguments), headers...)
	return a, text
}

func (s *shop) callMCP(tool, arguments string) string {
	body, headers := statelessMCP("tools/call", fmt.Sprintf(`"name":%q,"arguments":%s,`, tool, arguments), "", "Mcp-Name", tool)
	_, _, text := s.send("POST", "/mcp", body, headers...)
	return text
}

func inParallel(n int, work func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { work(i) })
	}
	all.Wait()
}

func TestParallelCallsCannotPassACapTogether(t *testing.T) {
	s := openShop(t)
	inParallel(20, func(i int) {
		if i%2 == 0 {
			s.invoke("refund", `{"amount":100}`, "X-Dogwood-Session", fmt.Sprint(i%4))
		} else {
			s.callMCP("refund", `{"amount":100}`)
		}
	})
	if s.runs["refund"] != 5 {
		t.Errorf("20 refunds of 100 against a cap of 500 ran %d times", s.runs["refund"])
	}
}

func TestAnApprovalOrRequestIDRunsOnce(t *testing.T) {
	s := openShop(t)
	waiting, _ := s.invoke("payout", `{"amount":1}`)
	s.send("POST", "/v1/approvals/"+waiting.ApprovalID+"/approve", "{}")
	inParallel(20, func(int) {
		s.invoke("payout", `{"amount":1}`)
		s.send("POST", "/v1/invoke", `{"tool_name":"refund","parameters":{"amount":1},"request_id":"r1"}`)
	})
	if s.runs["payout"] != 1 || s.runs["refund"] != 1 {
		t.Errorf("got %v", s.runs)
	}
}

func TestHangingUpCancelsAReadAndLetsAWriteEnd(t *testing.T) {
	if read, text := openShop(t).invoke("probe", `{"act":"hang up"}`); read.Code != "TOOL_ERROR" {
		t.Errorf("the read ended as %s", text)
	}
	s := openShop(t)
	const write = `{"tool_name":"refund","parameters":{"amount":1,"act":"hang up"},"request_id":"r1"}`
	s.send("POST", "/v1/invoke", write)
	s.connection = t.Context()
	if retry, _, text := s.send("POST", "/v1/invoke", write); retry.Code != "OK" || s.runs["refund"] != 1 {
		t.Errorf("the write ran %d times, and its retry got %s", s.runs["refund"], text)
	}
}

func TestAnAnswerHasEveryField(t *testing.T) {
	_, _, text := openShop(t).send("POST", "/v1/invoke", `{}`)
	const want = `{"ok":false,"code":"INVALID_REQUEST","message":"Fix the request: tool_name is missing.","suggestion":"","retryable":false,` +
		`"retry_after_ms":0,"error_type":"","result":null,"truncated":false,"trace_id":"","call_id":"","approval_id":""}`
	if strings.TrimSpace(text) != want {
		t.Errorf("got %s", text)
	}
}

func TestAMaskedValueAppearsNowhere(t *testing.T) {
	const secret = "ID-110101-SECRET"
	s := openShop(t)
	calls := [][2]string{
		{"lookup", `{"id_card":"%s"}`}, {"lookup", `{"id_card":["%s"]}`}, {"lookup", `{"id_card":"%s","id_card":1}`},
		{"lokup", `{"id_card":"%s"}`}, {"payout", `{"id_card":"%s"}`}, {"probe", `{"id_card":"%s","act":"fail"}`},
		{"probe", `{"id_card":"%s","act":"parts"}`}, {"probe", `{"id_card":"%s","act":"panic"}`}, {"lookup", `{"id_card":"%s" x}`},
	}
	inParallel(len(calls), func(i int) {
		tool, arguments := calls[i][0], fmt.Sprintf(calls[i][1], secret)
		_, overHTTP := s.invoke(tool, arguments)
		for _, text := range []string{overHTTP, s.callMCP(tool, arguments)} {
			if strings.Contains(text, secret) || !strings.Contains(text, `code":`) {
				t.Errorf("%s %s: got %s", tool, arguments, text)
			}
		}
	})
	if written := s.written.String(); strings.Contains(written, secret) || !strings.Contains(written, `"id_card":"***"`) {
		t.Errorf("the records and the log are:\n%s", written)
	}
	if _, _, queue := s.send("GET", "/v1/approvals", ""); !strings.Contains(queue, secret) {
		t.Errorf("the approver does not see what they approve: %s", queue)
	}
}

func TestBothKindsOfContentAreKeptAndMasked(t *testing.T) {
	text := openShop(t).callMCP("probe", `{"act":"parts","id_card":"X-1"}`)
	for _, want := range []string{`"structuredContent":{"act":"parts","id_card":"***"}`, `\"id_card\":\"***\"`, `"data":"AAAA"`} {
		if !strings.Contains(text, want) {
			t.Errorf("got %s, want it to hold %s", text, want)
		}
	}
}

func TestAFullAuditDiskRefusesCallsBeforeTheTool(t *testing.T) {
	s := openShop(t)
	s.diskFull = true
	for _, tool := range [][2]string{{"refund", `{"amount":1}`}, {"lookup", `{}`}} {
		if a, text := s.invoke(tool[0], tool[1]); a.Code != "UNAVAILABLE" || len(s.runs) > 0 || strings.Contains(text, "/var") {
			t.Errorf("got %s after %v", text, s.runs)
		}
	}
	if _, status, text := s.send("GET", "/readyz", ""); status != 503 || !strings.Contains(text, "audit log") {
		t.Errorf("got %d %s", status, text)
	}
	s.diskFull = false
	if a, text := s.invoke("refund", `{"amount":500}`); !a.OK {
		t.Errorf("once there is room, got %s", text)
	}
}

func TestNotReadyWithoutTheStore(t *testing.T) {
	s := openShop(t)
	s.storeErr = errors.New("dial tcp 127.0.0.1:6379: connection refused")
	if _, status, text := s.send("GET", "/readyz", ""); status != 503 || !strings.Contains(text, "state store") || strings.Contains(text, "6379") {
		t.Errorf("got %d %s", status, text)
	}
}

func TestTheOpenAPIDocumentDescribesEveryRoute(t *testing.T) {
	s := openShop(t)
	untried := s.api()
	delete(untried, "/mcp")
	delete(untried, "/mcp/{$}")
	delete(untried, "GET /openapi.json")
	try := func(method, path, body string) answer {
		a, status, text := s.send(method, path, body)
		if status >= 300 {
			t.Errorf("%s %s: got %d %s", method, path, status, text)
		}
		_, pattern := s.routes.Handler(httptest.NewRequest(method, path, nil))
		delete(untried, pattern)
		return a
	}
	first := try("POST", "/v1/invoke", `{"tool_name":"payout","tool_version":"1.0.0","session_id":"s","trace_id":"t","request_id":"r","context_tags":{"a":"b"}}`)
	second := try("POST", "/v1/ask", `{"tool_name":"send_email"}`)
	try("POST", "/v1/ask", `{"tool_name":"save_note"}`)
	try("GET", "/v1/approvals", "")
	try("POST", "/v1/approvals/"+first.ApprovalID+"/approve", "{}")
	try("POST", "/v1/approvals/"+second.ApprovalID+"/reject", `{"reason":"no"}`)
	try("GET", "/v1/approvals/"+first.ApprovalID, "")
	try("POST", "/v1/calls/"+try("POST", "/v1/authorize", `{"tool_name":"save_note"}`).CallID+"/result", `{"result":null}`)
	try("POST", "/v1/traces/t/steps", `{"model":"m","input_tokens":1,"output_tokens":2,"cost":0.5,"prompt":"p"}`)
	for _, path := range []string{"/v1/tools", "/v1/tools?format=openai", "/healthz", "/readyz"} {
		try("GET", path, "")
	}
	for pattern := range untried {
		t.Errorf("%s was not tried", pattern)
	}
	for _, code := range decide.Codes {
		if statuses[code] == 0 || !strings.Contains(string(openAPI), `"`+string(code)+`"`) {
			t.Errorf("the code %s lacks a status, or a place in the document", code)
		}
	}
}
