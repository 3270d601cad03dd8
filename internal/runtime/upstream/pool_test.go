package upstream

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// rig is a pool with one upstream, named "up".
type rig struct {
	*Pool
	tb testing.TB

	mu     sync.Mutex
	logged bytes.Buffer
	drifts []Drift
}

func startRig(tb testing.TB, config settings.Upstream) *rig {
	config.Name = "up"
	r := &rig{tb: tb}
	r.Pool = New([]settings.Upstream{config}, Options{Dir: tb.TempDir(), Logger: slog.New(slog.NewTextHandler(r, nil)), OnDrift: func(drift Drift) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.drifts = append(r.drifts, drift)
	}})
	tb.Cleanup(r.Close)
	return r
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.Write(line)
}

func (r *rig) log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.String()
}

func writeTool(name string) *contract.Contract {
	return &contract.Contract{Name: name, Permission: contract.Write, Upstream: contract.Upstream{Name: "up"}}
}

func invocation(tool *contract.Contract, arguments string) *runtime.Invocation {
	value, err := jsonvalue.Parse([]byte(arguments))
	if err != nil {
		panic(err)
	}
	return &runtime.Invocation{
		Tool: tool, Arguments: value.(jsonvalue.Object), TraceID: "t1", IdempotencyKey: "k1",
		Caller: decide.Caller{Agent: "support", User: "张三", Tenant: "acme", Roles: []string{"a", "b"}},
	}
}

func (r *rig) try(tool *contract.Contract, arguments string) (runtime.Reply, error) {
	ctx, cancel := context.WithTimeout(r.tb.Context(), time.Minute)
	defer cancel()
	return r.Call(ctx, invocation(tool, arguments))
}

func (r *rig) succeeds(tool *contract.Contract, arguments string) string {
	r.tb.Helper()
	reply, err := r.try(tool, arguments)
	if err != nil {
		r.tb.Fatalf("%s: %v\n%s", tool.Name, err, r.log())
	}
	return string(reply.Result)
}

func (r *rig) fails(tool *contract.Contract, arguments string, reach runtime.Reach, words string) runtime.ToolError {
	r.tb.Helper()
	reply, err := r.try(tool, arguments)
	failure, ok := errors.AsType[*runtime.ToolError](err)
	if !ok {
		r.tb.Fatalf("%s gave %.100s, %v", tool.Name, reply.Result, err)
	}
	if failure.Reach != reach || !strings.Contains(failure.Message, words) || strings.Contains(failure.Message, "127.0.0.1") {
		r.tb.Errorf("%s gave %+v; want reach %d, %q and no address", tool.Name, *failure, reach, words)
	}
	return *failure
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func noError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for late := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(late) {
			tb.Fatal("gave up waiting until " + what)
		}
	}
}

func serve(tb testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return server
}

func httpAt(url string) settings.Upstream {
	return settings.Upstream{Name: "up", HTTP: &settings.HTTPUpstream{URL: url}}
}

func TestHealthChecksTakeAnUpstreamOutAndPutItBack(t *testing.T) {
	t.Parallel()
	var sick atomic.Bool
	sick.Store(true)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" && sick.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	config := httpAt(server.URL + "/api")
	config.HTTP.Health = "/healthz"
	r, tool := startRig(t, config), writeTool("refund")
	r.fails(tool, `{}`, runtime.NotReached, "cannot be reached")
	equal(t, r.Up()["up"], false)

	sick.Store(false)
	eventually(t, "it is back", func() bool { return r.Available(tool) == nil })
	equal(t, r.succeeds(tool, `{}`), "null")
	equal(t, r.Up()["up"], true)

	sick.Store(true)
	eventually(t, "it is out", func() bool { return strings.Count(r.log(), "/healthz answered 503") == 2 && r.Available(tool) != nil })
}

func TestAClosedPortIsNotReachedAndThenUnavailable(t *testing.T) {
	t.Parallel()
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") })
	r, tool := startRig(t, httpAt(server.URL)), writeTool("refund")
	r.succeeds(tool, `{}`)
	server.Close()
	r.fails(tool, `{}`, runtime.NotReached, "cannot be reached")
	eventually(t, "it is out", func() bool { return r.Available(tool) != nil })
}

func TestAnUnsetVariableIsNamed(t *testing.T) {
	t.Parallel()
	secret := map[string]string{"Key": "${DOGWOOD_TEST_UNSET}"}
	server := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent without its key") })
	for _, config := range []settings.Upstream{
		{HTTP: &settings.HTTPUpstream{URL: server.URL, Headers: secret}},
		{MCP: &settings.MCPUpstream{URL: server.URL, Headers: secret}},
		{MCP: &settings.MCPUpstream{Command: []string{"true"}, Env: secret}},
		{GRPC: &settings.GRPCUpstream{Target: server.Listener.Addr().String(), Headers: secret}},
	} {
		failure := startRig(t, config).fails(writeTool("refund"), `{}`, runtime.NotReached, "DOGWOOD_TEST_UNSET is not set")
		equal(t, failure.Transient, false)
	}
}

func TestAReloadKeepsWhatIsUnchangedAndLetsCallsFinish(t *testing.T) {
	t.Parallel()
	config := scripted("")
	r := startRig(t, config)
	first := r.succeeds(writeTool("pid"), `{}`)
	config = scripted("")
	config.Pos.Line = 7
	r.Update([]settings.Upstream{config}, nil)
	equal(t, r.succeeds(writeTool("pid"), `{}`), first)

	slow := make(chan error)
	go func() {
		_, err := r.try(writeTool("slow"), `{}`)
		slow <- err
	}()
	eventually(t, "the call is in flight", func() bool { return r.received("slow") == 1 })
	r.Update([]settings.Upstream{scripted("changed")}, nil)
	if r.succeeds(writeTool("pid"), `{}`) == first {
		t.Error("changed settings did not start a new server")
	}
	noError(t, <-slow)
	eventually(t, "the old server is gone", func() bool { return !isAlive(first) })

	r.Update(nil, nil)
	r.fails(writeTool("pid"), `{}`, runtime.NotReached, "no upstream")
}

func TestACallThatOldRulesAllowedDoesNotGoToANewAddress(t *testing.T) {
	t.Parallel()
	var taken atomic.Int64
	staging := serve(t, func(http.ResponseWriter, *http.Request) {})
	production := serve(t, func(http.ResponseWriter, *http.Request) { taken.Add(1) })
	r, before, after := startRig(t, httpAt(staging.URL)), writeTool("drop"), writeTool("drop")
	move := func(url string, tool *contract.Contract) {
		to := httpAt(url)
		to.Name = "up"
		r.Update([]settings.Upstream{to}, []*contract.Contract{tool})
	}
	move(staging.URL, before)
	move(production.URL, after)
	r.fails(before, `{}`, runtime.NotReached, "changed")
	r.succeeds(after, `{}`)
	equal(t, taken.Load(), 1)
}
