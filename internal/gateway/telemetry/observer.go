// Package telemetry turns a gateway's calls into Prometheus metrics and
// OpenTelemetry spans. Neither ever holds an argument, a result or a message.
package telemetry

import (
	"context"
	"log/slog"
	"sync"
	"time"

	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Observer stands between the front ends and the engine. It is safe for concurrent use.
type Observer struct {
	*metrics
	traces  *traceTally
	spans   *spans   // nil without telemetry.otlp
	waiting sync.Map // a two-step call's id to its *observation
}

// New makes an observer. Close sends the spans that it still holds.
func New(settings settings.Telemetry, version string, log *slog.Logger) (*Observer, error) {
	o := &Observer{metrics: newMetrics(version)}
	o.traces = newTraceTally(o.registry, settings.TraceIdle)
	var err error
	if settings.OTLP != "" {
		o.spans, err = newSpans(settings.OTLP, version, log)
	}
	return o, err
}

// Close is called once the engine is closed.
func (o *Observer) Close() {
	if o.spans != nil {
		o.spans.close()
	}
}

// observation is a call that has begun.
type observation struct {
	call  *decide.Call // as the engine gets it
	start time.Time
	span  oteltrace.Span // nil without spans
	roles []string       // the tool's allowed roles, if the tool is known
}

// outcome is how a call ended. Its tool and version are a contract's, or empty.
type outcome struct {
	tool, version               string
	code                        decide.Code
	errorType                   string
	policies                    []string
	traceID, callID, approvalID string
}

// Run is Engine.Run, observed.
func (o *Observer) Run(ctx context.Context, engine *runtime.Engine, call *decide.Call) *runtime.Answer {
	seen := o.begin(engine.Workspace(), call)
	answer := engine.Run(ctx, seen.call)
	o.end(&seen, o.outcomeOf(answer))
	return answer
}

// Ask is Engine.Ask, observed. Only a call that waits for approval is counted here.
// Any other call is about to be sent, and is counted then.
func (o *Observer) Ask(ctx context.Context, engine *runtime.Engine, call *decide.Call) *runtime.Answer {
	answer := engine.Ask(ctx, call)
	if answer != nil {
		seen := o.begin(engine.Workspace(), call)
		o.end(&seen, o.outcomeOf(answer))
	}
	return answer
}

type twoStepKey struct{}

// Authorize is Engine.Authorize, observed. It also returns the traceparent that the caller's tool should continue.
// A call that may run is counted when it ends with a result or a time-out. Only the audit log sees that, so observedAudit counts it.
func (o *Observer) Authorize(ctx context.Context, engine *runtime.Engine, call *decide.Call) (*runtime.Answer, string) {
	seen := o.begin(engine.Workspace(), call)
	answer := engine.Authorize(context.WithValue(ctx, twoStepKey{}, &seen), seen.call)
	if answer.Run {
		return answer, seen.call.Traceparent
	}
	o.end(&seen, o.outcomeOf(answer))
	return answer, ""
}

// Step counts a model step that the engine has accepted.
func (o *Observer) Step(caller decide.Caller, step *trace.Record, traceparent string) {
	o.countStep(step)
	o.traces.add(caller, step.TraceID, usage{steps: 1, tokens: step.InputTokens + step.OutputTokens}, time.Now())
	if o.spans != nil {
		o.spans.step(caller, step, traceparent)
	}
}

func (o *Observer) begin(ws *workspace.Workspace, call *decide.Call) observation {
	seen := observation{call: call, start: time.Now()}
	versions := ws.Versions(call.Tool)
	if len(versions) > 0 {
		seen.roles = versions[len(versions)-1].AllowedRoles
	}
	if o.spans != nil {
		seen.call, seen.span = o.spans.begin(*call, len(versions) > 0)
	}
	return seen
}

func (o *Observer) end(seen *observation, how outcome) {
	now := time.Now()
	o.countCall(how, o.roleLabel(seen.call.Caller.Roles, seen.roles), now.Sub(seen.start))
	o.traces.add(seen.call.Caller, seen.call.TraceID, usage{calls: 1}, now)
	if seen.span != nil {
		endCall(seen.span, how)
	}
}

func (o *Observer) outcomeOf(a *runtime.Answer) outcome {
	how := outcome{code: a.Code, errorType: a.ErrorType, policies: a.Decision.Policies, traceID: a.TraceID, callID: a.CallID, approvalID: a.ApprovalID}
	if tool := a.Decision.Tool; tool != nil {
		how.tool, how.version = tool.Name, o.versions.get(tool.Version)
	}
	return how
}

// Audit wraps the engine's audit log. Only the audit records show how long a tool took, and when a two-step call ends.
func (o *Observer) Audit(log runtime.Audit) runtime.Audit { return observedAudit{log, o} }

type observedAudit struct {
	runtime.Audit
	observer *Observer
}

func (a observedAudit) Intent(ctx context.Context, r *trace.Record) error {
	err := a.Audit.Intent(ctx, r)
	// The call's time-out starts after Intent returns, so the call cannot end before it is stored here.
	if seen, twoStep := ctx.Value(twoStepKey{}).(*observation); twoStep && err == nil {
		a.observer.waiting.Store(r.CallID, seen)
	}
	return err
}

func (a observedAudit) Record(ctx context.Context, r *trace.Record) error {
	err := a.Audit.Record(ctx, r)
	if r.IsModel() {
		return err
	}
	if r.ObservedCode != "" {
		a.observer.observed.WithLabelValues(r.ObservedCode).Inc()
	}
	if r.ExecutionStatus != trace.Skipped && r.ServedFrom == "" && r.ObservedCode != string(decide.UnknownTool) {
		a.observer.toolDuration.get(r.ToolName).Observe(r.ExecutionDurationMS / 1000)
	}
	if seen, twoStep := a.observer.waiting.Load(r.CallID); twoStep {
		a.observer.waiting.Delete(r.CallID)
		a.observer.end(seen.(*observation), outcome{
			tool: r.ToolName, version: r.ToolVersion, code: decide.Code(r.Code), errorType: r.ErrorType,
			policies: r.Policies, traceID: r.TraceID, callID: r.CallID, approvalID: r.ApprovalID,
		})
	}
	return err
}
