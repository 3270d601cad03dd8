package telemetry

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

type discard struct{}

func (discard) Hold(*trace.Record)                          {}
func (discard) Ready() error                                { return nil }
func (discard) Intent(context.Context, *trace.Record) error { return nil }
func (discard) Record(context.Context, *trace.Record) error { return nil }

// BenchmarkObserver shows what metrics and spans add to a mocked call, with five calls to a trace.
func BenchmarkObserver(b *testing.B) {
	ws := workspacetest.Load(b, `
-- contracts/ping.yaml --
{name: ping, version: 1, description: Answers., permission: read, input_schema: {type: object}, mocks: [{result: pong}]}
-- policies/all.cedar --
permit (principal, action, resource);
`)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer collector.Close()
	for _, mode := range []struct{ name, otlp string }{{"engine alone", ""}, {"metrics", ""}, {"metrics and spans", collector.URL}} {
		b.Run(mode.name, func(b *testing.B) {
			observer, err := New(settings.Telemetry{OTLP: mode.otlp, TraceIdle: time.Minute}, "test", slog.New(slog.DiscardHandler))
			if err != nil {
				b.Fatal(err)
			}
			defer observer.Close()
			audit, run := observer.Audit(discard{}), observer.Run
			if mode.name == "engine alone" {
				audit = discard{}
				run = func(ctx context.Context, e *runtime.Engine, call *decide.Call) *runtime.Answer {
					return e.Run(ctx, call)
				}
			}
			engine := runtime.New(ws, runtime.Options{Store: state.NewMemory(time.Now), Backend: upstream.Mocks{}, Audit: audit, Unguarded: true})
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				call := &decide.Call{Tool: "ping", Caller: decide.Caller{Agent: "a", Roles: []string{"r"}}, TraceID: strconv.Itoa(i / 5)}
				if answer := run(b.Context(), engine, call); answer.Code != decide.OK {
					b.Fatal(answer.Message)
				}
			}
		})
	}
}
