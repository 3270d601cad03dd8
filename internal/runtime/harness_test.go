package runtime_test

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// harness is an engine with a clock, a tool and an audit log that a test controls.
type harness struct {
	*runtime.Engine
	t     testing.TB
	store runtime.Store

	mu       sync.Mutex
	now      time.Time
	tool     func(context.Context, *runtime.Invocation) (runtime.Reply, error) // nil: the mocks, else {}
	received []string                                                          // the arguments of each attempt
	records  []trace.Record
	intents  int
	auditErr error
	unready  error
	held     []trace.Record
	storeErr error
	commit   func(runtime.Change) error // nil: the store's
	log      bytes.Buffer
}

const permitAll = "-- policies/all.cedar --\n@id(\"all\") permit (principal, action, resource);\n"

func newHarness(t testing.TB, archive string) *harness {
	h := &harness{t: t, now: time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)}
	h.store = state.NewMemory(h.clock)
	h.Engine = runtime.New(workspacetest.Load(t, archive), runtime.Options{Store: h, Backend: h, Audit: h, Now: h.clock, Logger: slog.New(slog.NewTextHandler(&h.log, nil))})
	return h
}

// oneTool is a workspace with one tool t, which is permitted.
func oneTool(permission, schema, more string) string {
	return permitAll + "-- contracts/t.yaml --\nname: t\nversion: 1\ndescription: d\npermission: " + permission + "\ninput_schema: " + schema + "\n" + more + "\n"
}

func locked[T any](h *harness, read func() T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return read()
}

func (h *harness) clock() time.Time { return locked(h, func() time.Time { return h.now }) }
func (h *harness) advance(d time.Duration) {
	locked(h, func() any { h.now = h.now.Add(d); return nil })
}
func (h *harness) reached() int { return locked(h, func() int { return len(h.received) }) }

func (h *harness) Available(*contract.Contract) error { return nil }

func (h *harness) Call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	locked(h, func() any { h.received = append(h.received, string(jsonvalue.Encode(call.Arguments))); return nil })
	if h.tool != nil {
		return h.tool(ctx, call)
	}
	if mock := call.Mock(); mock != nil {
		return runtime.MockReply(mock)
	}
	return runtime.Reply{Result: jsonvalue.Raw("{}")}, nil
}

func (h *harness) Ready() error { return h.unready }

func (h *harness) Hold(r *trace.Record) { h.held = append(h.held, *r) }

func (h *harness) Intent(context.Context, *trace.Record) error {
	return locked(h, func() error { h.intents++; return h.auditErr })
}

func (h *harness) Record(_ context.Context, r *trace.Record) error {
	return locked(h, func() error { h.records = append(h.records, *r); return h.auditErr })
}

func (h *harness) Load(ctx context.Context, keys []string) ([]runtime.Entry, error) {
	if h.storeErr != nil {
		h.advance(time.Minute) // so that nobody waits for the outage to end
		return nil, h.storeErr
	}
	return h.store.Load(ctx, keys)
}

func (h *harness) Commit(ctx context.Context, change runtime.Change) error {
	if h.storeErr != nil {
		return h.storeErr
	}
	if h.commit != nil {
		return h.commit(change)
	}
	return h.store.Commit(ctx, change)
}

func (h *harness) List(ctx context.Context, index string) ([]runtime.Entry, error) {
	return h.store.List(ctx, index)
}

var user = decide.Caller{Agent: "a", User: "u1", Tenant: "acme", Roles: []string{"member"}}

func call(tool, arguments string, changes ...func(*decide.Call)) *decide.Call {
	c := &decide.Call{Caller: user, Tool: tool, Arguments: jsonvalue.Raw(arguments), TraceID: "trace"}
	for _, change := range changes {
		change(c)
	}
	return c
}

func asUser(id string) func(*decide.Call)      { return func(c *decide.Call) { c.Caller.User = id } }
func inSession(id string) func(*decide.Call)   { return func(c *decide.Call) { c.SessionID = id } }
func withRequest(id string) func(*decide.Call) { return func(c *decide.Call) { c.RequestID = id } }

// expect runs a call of the tool t and checks its code.
func (h *harness) expect(want decide.Code, arguments string, changes ...func(*decide.Call)) *runtime.Answer {
	h.t.Helper()
	answer := h.Run(context.Background(), call("t", arguments, changes...))
	if answer.Code != want {
		h.t.Fatalf("%s: got %s (%s; %v), want %s", arguments, answer.Code, answer.Message, answer.Decision.Err, want)
	}
	return answer
}

func (h *harness) approve(id string) {
	h.t.Helper()
	if _, err := h.AnswerApproval(context.Background(), runtime.Approver{User: "u1", Tenant: "acme", Own: true}, id, true, ""); err != nil {
		h.t.Fatal(err)
	}
}

// together runs n calls at once, and counts their codes.
func (h *harness) together(n int, each func(i int) *decide.Call) map[decide.Code]int {
	codes := map[decide.Code]int{}
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			code := h.Run(context.Background(), each(i)).Code
			locked(h, func() any { codes[code]++; return nil })
		})
	}
	group.Wait()
	return codes
}

func failing(failure runtime.ToolError) func(context.Context, *runtime.Invocation) (runtime.Reply, error) {
	return func(context.Context, *runtime.Invocation) (runtime.Reply, error) { return runtime.Reply{}, &failure }
}

func answering(result string) func(context.Context, *runtime.Invocation) (runtime.Reply, error) {
	return func(context.Context, *runtime.Invocation) (runtime.Reply, error) {
		return runtime.Reply{Result: jsonvalue.Raw(result)}, nil
	}
}

func when(condition string) string {
	return "-- policies/p.cedar --\n@id(\"p\") forbid (principal, action, resource) when { " + condition + " };\n"
}
