package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const tracesPath = "/v1/traces"

// spans exports spans in batches. It drops spans when the collector is too slow, so it never delays a call.
type spans struct {
	provider *sdktrace.TracerProvider
	tracer   oteltrace.Tracer
}

func newSpans(address, version string, log *slog.Logger) (*spans, error) {
	// An environment variable may have replaced the address that the loader checked.
	if !settings.IsWebAddress(address) {
		return nil, errors.New("telemetry.otlp is not an http or https URL; write it like http://127.0.0.1:4318")
	}
	endpoint, _ := url.Parse(address)
	endpoint.Path = strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), tracesPath) + tracesPath
	client, err := newCollector(endpoint.String())
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	exporter, err := otlptrace.New(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("telemetry.otlp: %w", err)
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "dogwood"), attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(loggedExporter{exporter, log}), sdktrace.WithResource(service), sdktrace.WithIDGenerator(ids{}))
	return &spans{provider, provider.Tracer("github.com/dogwood-cli/dogwood")}, nil
}

func (s *spans) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	_ = s.provider.Shutdown(ctx) // A collector that is down must not fail a clean stop.
}

// loggedExporter logs export failures itself. The SDK's global error handler would print them in a different format from the log.
type loggedExporter struct {
	sdktrace.SpanExporter
	log *slog.Logger
}

func (e loggedExporter) ExportSpans(ctx context.Context, batch []sdktrace.ReadOnlySpan) error {
	if err := e.SpanExporter.ExportSpans(ctx, batch); err != nil {
		e.log.Warn("spans did not reach telemetry.otlp", "spans", len(batch), "error", err)
	}
	return nil
}
