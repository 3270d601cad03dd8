package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"math"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// begin starts a call's span, and returns the call with that span as its tool's parent.
func (s *spans) begin(call decide.Call, knownTool bool) (*decide.Call, oteltrace.Span) {
	// A name that the model made up could be any text, a secret included.
	name, tool := "execute_tool", unknown
	if knownTool {
		name, tool = name+" "+call.Tool, call.Tool
	}
	ctx, span := s.tracer.Start(parent(call.Traceparent, call.Caller, call.TraceID), name, texts(
		"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", tool,
		"gen_ai.agent.name", call.Caller.Agent, "gen_ai.conversation.id", call.SessionID))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	call.Traceparent = carrier["traceparent"]
	return &call, span
}

func endCall(span oteltrace.Span, how outcome) {
	span.SetAttributes(present(
		"dogwood.code", string(how.code), "dogwood.tool.version", how.version, "dogwood.error_type", how.errorType,
		"dogwood.trace_id", how.traceID, "dogwood.call_id", how.callID, "dogwood.approval_id", how.approvalID)...)
	if len(how.policies) > 0 {
		span.SetAttributes(attribute.StringSlice("dogwood.policies", how.policies))
	}
	if !slices.Contains([]decide.Code{decide.OK, decide.Shadowed, decide.ConfirmationRequired}, how.code) {
		span.SetAttributes(attribute.String("error.type", string(how.code)))
		span.SetStatus(codes.Error, "")
	}
	span.End()
}

// step makes the span of a model step, which has just ended.
func (s *spans) step(caller decide.Caller, step *trace.Record, traceparent string) {
	took := time.Duration(min(step.ExecutionDurationMS, math.MaxInt32) * float64(time.Millisecond))
	_, span := s.tracer.Start(parent(traceparent, caller, step.TraceID), strings.TrimSpace("chat "+step.Model),
		oteltrace.WithSpanKind(oteltrace.SpanKindClient), oteltrace.WithTimestamp(time.Now().Add(-took)),
		texts("gen_ai.operation.name", "chat", "gen_ai.request.model", step.Model, "gen_ai.agent.name", caller.Agent,
			"gen_ai.conversation.id", step.SessionID, "dogwood.trace_id", step.TraceID))
	span.SetAttributes(attribute.Int64("gen_ai.usage.input_tokens", step.InputTokens), attribute.Int64("gen_ai.usage.output_tokens", step.OutputTokens))
	span.End()
}

func texts(pairs ...string) oteltrace.SpanStartOption {
	return oteltrace.WithAttributes(present(pairs...)...)
}

// present turns alternating keys and values into attributes, and skips the empty values.
func present(pairs ...string) []attribute.KeyValue {
	attributes := make([]attribute.KeyValue, 0, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			attributes = append(attributes, attribute.String(pair[0], pair[1]))
		}
	}
	return attributes
}

type traceKey struct{}

// parent continues the caller's trace. Without one, the spans of one trace_id still share a trace.
func parent(traceparent string, caller decide.Caller, traceID string) context.Context {
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": traceparent})
	if traceID == "" {
		return ctx
	}
	return context.WithValue(ctx, traceKey{}, caller.Tenant+"\x00"+caller.User+"\x00"+traceID)
}

// ids derives a new trace's id from the context's trace_id, so that all gateways agree on it.
type ids struct{}

func (g ids) NewIDs(ctx context.Context) (id oteltrace.TraceID, span oteltrace.SpanID) {
	if name, ok := ctx.Value(traceKey{}).(string); ok {
		sum := sha256.Sum256([]byte(name))
		copy(id[:], sum[:])
	} else {
		_, _ = rand.Read(id[:]) // It never fails.
	}
	return id, g.NewSpanID(ctx, id)
}

func (ids) NewSpanID(context.Context, oteltrace.TraceID) (span oteltrace.SpanID) {
	_, _ = rand.Read(span[:])
	return span
}
