package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// This file sends the same calls through gateways with different rules, for the tests of replay.

// toolCall is a call that a test sends.
type toolCall struct {
	user, tenant, session, tool, arguments, requestID string
	after                                             time.Duration // since the call before it
}

// site is a running workspace.
type site interface {
	send(c toolCall) (callID, approvalID string)
	approve(id string)
	stop()
}

// echoTool answers with its arguments and a price, or fails as the argument act says.
type echoTool struct{ succeeds atomic.Bool }

func (e *echoTool) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var arguments map[string]any
	_ = json.NewDecoder(r.Body).Decode(&arguments)
	if e.succeeds.Load() {
		delete(arguments, "act")
	}
	w.Header().Set("Content-Type", "application/json")
	switch arguments["act"] {
	case "refuse":
		w.WriteHeader(http.StatusBadRequest)
	case "break":
		http.Error(w, "a break", http.StatusInternalServerError)
		return
	}
	arguments["price"], arguments["phone"] = 300, "13812348000"
	_ = json.NewEncoder(w).Encode(arguments)
}

func newEchoTool(t *testing.T) (tool *echoTool, upstreams string) {
	tool = &echoTool{}
	server := httptest.NewServer(tool)
	t.Cleanup(server.Close)
	return tool, fmt.Sprintf("upstreams: [{name: tool, http: {url: %q}}]\n", server.URL)
}

// processSite is dogwood serve. Its clock cannot be moved.
type processSite struct{ *gatewayProcess }

func (g processSite) send(c toolCall) (callID, approvalID string) {
	answer := g.Send("POST", "/v1/invoke", fmt.Sprintf(`{"tool_name":%q,"session_id":%q,"trace_id":%q,"request_id":%q,"parameters":%s}`,
		c.tool, c.session, "t"+c.session, c.requestID, c.arguments), "X-Dogwood-User", c.user, "X-Dogwood-Tenant", c.tenant)
	if answer.Code != "CONFIRMATION_REQUIRED" {
		answer.ApprovalID = ""
	}
	return answer.CallID, answer.ApprovalID
}

func (g processSite) approve(id string) { g.Approve(id) }
func (g processSite) stop()             { g.Stop() }

// clockedSite is two gateways' engines that take turns, with one state, real logs, and a clock that the calls move.
type clockedSite struct {
	now     time.Time
	engines []*runtime.Engine
	closers []func() error
	turn    int
}

func mustLoad(dir string) *workspace.Workspace {
	ws, problems := workspace.Load(dir, nil)
	if problems.HasErrors() {
		panic(problems.Err())
	}
	return ws
}

func newClockedSite(dir string, start time.Time) *clockedSite {
	s, ws := &clockedSite{now: start}, mustLoad(dir)
	clock := func() time.Time { return s.now }
	store, tools := state.NewMemory(clock), upstream.New(ws.Settings.Upstreams, upstream.Options{Dir: dir})
	s.closers = append(s.closers, func() error { tools.Close(); return nil })
	for range 2 {
		log, err := audit.Open(audit.OptionsOf(dir, ws.Settings.Audit))
		if err != nil {
			panic(err)
		}
		s.closers = append(s.closers, log.Close)
		s.engines = append(s.engines, runtime.New(ws, runtime.Options{Store: store, Backend: tools, Audit: timeless{log}, Evidence: true, Now: clock}))
	}
	return s
}

// timeless is a log for calls that take no time on the site's clock, and are not waited for on disk.
type timeless struct{ *audit.Log }

func (timeless) Intent(context.Context, *trace.Record) error { return nil }

func (l timeless) Record(ctx context.Context, r *trace.Record) error {
	r.ExecutionDurationMS = 0
	return l.Log.Record(ctx, r)
}

func (s *clockedSite) send(c toolCall) (callID, approvalID string) {
	s.now, s.turn = s.now.Add(c.after+time.Millisecond), s.turn+1
	answer := s.engines[s.turn%2].Run(context.Background(), &decide.Call{
		Caller: decide.Caller{Agent: "support", User: c.user, Tenant: c.tenant}, Tool: c.tool, Arguments: []byte(c.arguments),
		SessionID: c.session, TraceID: "t" + c.session, RequestID: c.requestID,
	})
	if answer.Code != decide.ConfirmationRequired {
		return answer.CallID, ""
	}
	return answer.CallID, answer.ApprovalID
}

func (s *clockedSite) approve(id string) {
	if _, err := s.engines[0].AnswerApproval(context.Background(), runtime.Approver{Local: true}, id, true, ""); err != nil {
		panic(err)
	}
}

func (s *clockedSite) stop() {
	for _, closer := range s.closers {
		if err := closer(); err != nil {
			panic(err)
		}
	}
}

func openLogIn(dir string) *audit.Source {
	log, err := audit.OpenSource(context.Background(), []string{filepath.Join(dir, ".dogwood", "audit")}, nil)
	if err != nil {
		panic(err)
	}
	return log
}

func recordsIn(dir string) map[string]*trace.Record {
	log, records := openLogIn(dir), map[string]*trace.Record{}
	defer log.Close()
	for r, err := range log.Within(context.Background(), audit.Window{}) {
		if err != nil {
			panic(err)
		}
		records[r.CallID] = r
	}
	return records
}
