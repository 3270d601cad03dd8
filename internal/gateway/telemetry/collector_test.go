package telemetry

import (
	"compress/gzip"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	service "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

func upload(t *testing.T, address string) error {
	c, err := newCollector(address)
	if err != nil {
		return err
	}
	return c.UploadTraces(t.Context(), []*otlp.ResourceSpans{{SchemaUrl: "marker"}})
}

func TestTheStandardVariablesShapeAnExport(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		unpacked, err := gzip.NewReader(r.Body)
		if err != nil || r.Header.Get("Content-Encoding") != "gzip" {
			t.Errorf("the body is not gzip: %v", err)
			return
		}
		body, _ := io.ReadAll(unpacked)
		var request service.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &request); err != nil || len(request.ResourceSpans) != 1 || request.ResourceSpans[0].SchemaUrl != "marker" {
			t.Errorf("got %v, %v", &request, err)
		}
		if r.Header.Get("Authorization") != "Basic a+b==" || r.Header.Get("X-Team") != "a,b" || r.Header.Get("X-General") != "" {
			t.Errorf("got the headers %v", r.Header)
		}
	}))
	defer server.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-general=1")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "authorization=Basic%20a+b==, x-team = a%2Cb,")
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	if err := upload(t, server.URL); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown authority gave %v", err)
	}
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", authority)
	if err := upload(t, server.URL); err != nil {
		t.Error(err)
	}
}

func TestAWrongVariableIsNamedAndNotQuoted(t *testing.T) {
	for name, value := range map[string]string{"HEADERS": "hunter2", "TIMEOUT": "10s", "CERTIFICATE": "collector.go", "CLIENT_CERTIFICATE": "absent.pem"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_"+name, value)
			if _, err := newCollector(""); err == nil || !strings.Contains(err.Error(), "OTLP_"+name) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestOnlyABusyCollectorIsTriedAgain(t *testing.T) {
	for status, want := range map[int]int64{http.StatusServiceUnavailable: 2, http.StatusUnauthorized: 1} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				w.WriteHeader(status)
			}
		}))
		if err := upload(t, server.URL); requests.Load() != want || (err == nil) != (want == 2) {
			t.Errorf("%d: got %v after %d requests", status, err, requests.Load())
		}
		server.Close()
	}
}
