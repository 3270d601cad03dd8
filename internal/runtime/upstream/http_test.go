package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

func routed(route contract.Upstream) *contract.Contract {
	tool := writeTool("refund")
	tool.Upstream, tool.Upstream.Name = route, "up"
	return tool
}

func echoRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = io.WriteString(w, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body)))
}

func TestEachArgumentGoesToOnePlace(t *testing.T) {
	t.Parallel()
	r := startRig(t, httpAt(serve(t, echoRequest).URL+"/api/"))
	for _, c := range []struct {
		route           contract.Upstream
		arguments, want string
	}{
		{contract.Upstream{}, `{"n":12345678901234567890,"x":1.10}`, `POST /api/refund {"n":12345678901234567890,"x":1.10}`},
		{contract.Upstream{Tool: "pay back"}, `{}`, `POST /api/pay%20back {}`},
		{contract.Upstream{Method: "get", Path: "/orders/{id}"}, `{"id":"a/b?c#d%","tag":["x","y&z"],"none":null,"o":{"k":1}}`, `GET /api/orders/a%2Fb%3Fc%23d%25?o=%7B%22k%22%3A1%7D&tag=x&tag=y%26z`},
		{contract.Upstream{Method: "GET", Path: "my 订单/{id}.json?v=2"}, `{"id":"a/b"}`, `GET /api/my%20%E8%AE%A2%E5%8D%95/a%2Fb.json?v=2`},
		{contract.Upstream{Method: "DELETE", Path: "/orders/{id}/"}, `{"id":7,"force":true}`, `DELETE /api/orders/7/?force=true`},
		{contract.Upstream{Method: "PATCH", Path: "/orders/{id}", Query: []string{"dry", "absent"}}, `{"id":7,"dry":true,"note":"x"}`, `PATCH /api/orders/7?dry=true {"note":"x"}`},
		{contract.Upstream{Method: "PUT", Path: "/tags", Body: "tags"}, `{"tags":["a"],"dry":true}`, `PUT /api/tags?dry=true ["a"]`},
		{contract.Upstream{Path: "/tags", Body: "tags"}, `{}`, `POST /api/tags`},
	} {
		equal(t, r.succeeds(routed(c.route), c.arguments), string(jsonvalue.Quote(c.want)))
	}
	for _, arguments := range []string{`{"id":"."}`, `{"id":".."}`, `{"id":"../admin"}`, `{"id":"a\\.."}`, `{"id":""}`, `{"id":[1]}`, `{}`} {
		equal(t, r.fails(routed(contract.Upstream{Path: "/orders/{id}"}), arguments, runtime.NotReached, "Set id").Type, runtime.ParamInvalid)
	}
	r.fails(routed(contract.Upstream{Path: "/{a}{b}/x"}), `{"a":".","b":"."}`, runtime.NotReached, "Set b")
	r.fails(routed(contract.Upstream{Method: "GET", Path: "/orders?tenant=acme"}), `{"tenant":"other"}`, runtime.NotReached, "Leave out tenant")
}

func TestAnArgumentFillsExactlyOneSegment(t *testing.T) {
	testenv.Seed(t, 500)
	driver, tool := &httpDriver{endpoint: newEndpoint("http://127.0.0.1/a b", nil)}, routed(contract.Upstream{Path: "/ü [x]/{id}/end"})
	rapid.Check(t, func(rt *rapid.T) {
		id := rapid.StringOf(rapid.RuneFrom([]rune("./\\%2eEfF?#; \x00\n键{}"))).Draw(rt, "id")
		request, err := driver.requestFor(&runtime.Invocation{Tool: tool, Arguments: jsonvalue.Object{"id": id}})
		if err != nil {
			if id != "" && id != "." && !strings.Contains(id, "..") {
				rt.Fatalf("refused: %v", err)
			}
			return
		}
		segments := strings.Split(request.URL.RequestURI(), "/")
		if got, _ := url.PathUnescape(segments[3]); len(segments) != 5 || got != id || got == "." || got == ".." || segments[4] != "end" {
			rt.Fatalf("sent %s", request.URL.RequestURI())
		}
	})
}

func TestHeadersSayWhoCallsAndErrorsHideSecrets(t *testing.T) {
	t.Setenv("ORDERS_KEY", "sk-live-123$x\n")
	var got atomic.Pointer[http.Header]
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		got.Store(&r.Header)
		http.Error(w, r.Header.Get("Authorization")+" is not valid at "+r.Host, http.StatusUnauthorized)
	})
	settings := httpAt(server.URL)
	settings.HTTP.Headers = map[string]string{"authorization": "Bearer ${ORDERS_KEY}", "X-Plain": "$HOME $${HOME}"}
	r := startRig(t, settings)
	equal(t, r.fails(writeTool("refund"), `{}`, runtime.Refused, "").Message, "Bearer *** is not valid at ***")
	for name, want := range map[string]string{
		"Authorization": "Bearer sk-live-123$x", "X-Plain": "$HOME ${HOME}", "Content-Type": "application/json", "X-Trace-Id": "t1", "Idempotency-Key": "k1",
		"X-Dogwood-Agent": "support", "X-Dogwood-User": "张三", "X-Dogwood-Tenant": "acme", "X-Dogwood-Roles": "a,b",
	} {
		equal(t, got.Load().Get(name), want)
	}
	call := invocation(writeTool("refund"), `{}`)
	call.Caller.User = "u\r\nX-Dogwood-Roles: admin"
	_, err := r.Call(t.Context(), call)
	equal(t, fmt.Sprint(err), "The value for X-Dogwood-User holds a control character.")
	call.Caller.User = "admin "
	_, err = r.Call(t.Context(), call)
	equal(t, fmt.Sprint(err), "The value for X-Dogwood-User starts or ends with a space.")
	call.Caller.User, call.Caller.Roles = "u", []string{"cn=staff,admin", "b"}
	_, _ = r.Call(t.Context(), call) // The server refuses every call.
	equal(t, got.Load().Get("X-Dogwood-Roles"), "cn=staff%2Cadmin,b")
}

func TestTheTextOfAServerErrorHidesSecrets(t *testing.T) {
	t.Setenv("ORDERS_KEY", "sk-live-123")
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "cannot use "+r.Header.Get("Authorization"), http.StatusInternalServerError)
	})
	settings := httpAt(server.URL)
	settings.HTTP.Headers = map[string]string{"authorization": "Bearer ${ORDERS_KEY}"}
	equal(t, startRig(t, settings).fails(writeTool("refund"), `{}`, runtime.Failed, "").Unshown, "cannot use Bearer ***\n")
}

// answering has the server answer as the query says.
func answering(t *testing.T) (*rig, *contract.Contract) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.FormValue("type"))
		w.Header().Set("Retry-After", r.FormValue("after"))
		w.Header().Set("Location", "/elsewhere?status=200")
		status, _ := strconv.Atoi(r.FormValue("status"))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, r.FormValue("body"))
	})
	return startRig(t, httpAt(server.URL)), routed(contract.Upstream{Method: "GET"})
}

func TestABodyBecomesJSON(t *testing.T) {
	t.Parallel()
	r, tool := answering(t)
	for _, c := range [][3]string{
		{"application/json; charset=utf-8", "\uFEFF{\"z\": 9007199254740993,\n \"a\": 1.50}", `{"z":9007199254740993,"a":1.50}`},
		{"application/hal+json", "42", "42"},
		{"text/plain", `{"phone": "1"}`, `{"phone":"1"}`},
		{"text/plain", "42", `"42"`},
		{"", "[ok] done\n", `"[ok] done\n"`},
		{"application/json", "", "null"},
		{"application/json", `{"a": `, ""},
		{"application/json", `{"a":1,"a":2}`, ""},
		{"application/json", `{} {}`, ""},
	} {
		arguments := fmt.Sprintf(`{"status":200,"type":%q,"body":%s}`, c[0], jsonvalue.Quote(c[1]))
		if c[2] == "" {
			r.fails(tool, arguments, runtime.Lost, "not valid JSON")
		} else {
			equal(t, r.succeeds(tool, arguments), c[2])
		}
	}
}

func TestAStatusSaysHowFarTheCallGot(t *testing.T) {
	t.Parallel()
	r, tool := answering(t)
	for status, want := range map[int]runtime.ToolError{
		303: {Reach: runtime.Failed, Type: runtime.UnknownError, Message: "The tool answered 303 See Other. Only a 307 or 308 to the same origin is followed."},
		403: {Reach: runtime.Refused, Type: runtime.ToolPermission, Message: "why"},
		408: {Reach: runtime.Failed, Type: runtime.ServiceDown, Message: "The tool answered 408 Request Timeout.", Transient: true, Unshown: "why"},
		422: {Reach: runtime.Refused, Type: runtime.ParamInvalid, Message: "why"},
		429: {Reach: runtime.Refused, Type: runtime.ToolRateLimited, Message: "why", Transient: true},
		501: {Reach: runtime.Failed, Type: runtime.ServiceDown, Message: "The tool answered 501 Not Implemented.", Unshown: "why"},
		503: {Reach: runtime.Failed, Type: runtime.ServiceDown, Message: "The tool answered 503 Service Unavailable.", Transient: true, Unshown: "why"},
	} {
		want.RetryAfter = 3 * time.Second
		equal(t, r.fails(tool, fmt.Sprintf(`{"status":%d,"body":"why","after":3}`, status), want.Reach, ""), want)
	}
	now := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"Sat, 31 Jan 2026 12:01:30 GMT": 90 * time.Second, "Sat, 31 Jan 2026 11:00:00 GMT": 0,
		"0.5": time.Second / 2, "1e300": 24 * time.Hour, "-1": 0, "NaN": 0, "soon": 0,
	} {
		equal(t, retryAfter(header, now), want)
	}
}

func TestAWriteOnABrokenConnectionIsSentOnce(t *testing.T) {
	t.Parallel()
	var dropped atomic.Int64
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" {
			dropped.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	r := startRig(t, httpAt(server.URL))
	for _, route := range []contract.Upstream{{}, {Method: "GET"}, {Method: "DELETE"}, {Method: "PUT", Body: "absent"}} {
		r.succeeds(writeTool("warm"), `{}`) // net/http repeats a request only on a connection that it has used.
		route.Path = "/drop"
		r.fails(routed(route), `{}`, runtime.Lost, "ended before it answered")
		equal(t, dropped.Swap(0), 1)
	}
}

func TestAFloodOrAHangCostsOneHTTPCall(t *testing.T) {
	t.Parallel()
	hanging, cancelled := make(chan struct{}), make(chan struct{})
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/flood":
			flood(w)
		case "/announced":
			w.Header().Set("Content-Length", strconv.Itoa(trace.MaxLine+1))
		case "/hang":
			close(hanging)
			<-r.Context().Done()
			close(cancelled)
		}
	})
	r := startRig(t, httpAt(server.URL))
	r.fails(writeTool("flood"), `{}`, runtime.Lost, "16 MiB")
	r.fails(writeTool("announced"), `{}`, runtime.Lost, "16 MiB")

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-hanging
		cancel()
	}()
	for _, want := range []runtime.Reach{runtime.Lost, runtime.NotReached} { // The second starts out cancelled.
		_, err := r.Call(ctx, invocation(writeTool("hang"), `{}`))
		failure, _ := errors.AsType[*runtime.ToolError](err)
		equal(t, failure.Reach, want)
	}
	<-cancelled
	r.succeeds(writeTool("fine"), `{}`)
}

func flood(w io.Writer) {
	chunk := []byte(strings.Repeat("x", 64<<10))
	for {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

// BenchmarkHTTPCall puts a call through the pool beside the same request from a bare client.
func BenchmarkHTTPCall(b *testing.B) {
	const arguments = `{"order_id":"A1"}`
	server := serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"status":"shipped"}`) })
	b.Run("pool", func(b *testing.B) {
		r, call := startRig(b, httpAt(server.URL)), invocation(writeTool("query"), arguments)
		for b.Loop() {
			_, err := r.Call(b.Context(), call)
			noError(b, err)
		}
	})
	b.Run("http.Client", func(b *testing.B) {
		for b.Loop() {
			response, err := server.Client().Post(server.URL+"/query", "application/json", strings.NewReader(arguments))
			noError(b, err)
			_, err = io.ReadAll(response.Body)
			noError(b, errors.Join(err, response.Body.Close()))
		}
	})
}
