package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// collector sends spans over OTLP/HTTP. It stands in for OpenTelemetry's own client,
// which imports grpc-go and would add over 10 MB to the binary.
type collector struct {
	url    string
	header http.Header
	gzip   bool
	client *http.Client
}

// exporterOption reads one of OpenTelemetry's standard variables.
func exporterOption(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

func newCollector(address string) (*collector, error) {
	header, err := exporterHeaders()
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = exporterTLS(); err != nil {
		return nil, err
	}
	millis, err := strconv.Atoi(cmp.Or(exporterOption("TIMEOUT"), "10000"))
	if err != nil {
		return nil, errors.New("OTEL_EXPORTER_OTLP_TIMEOUT is not a number of milliseconds")
	}
	c := &collector{address, header, exporterOption("COMPRESSION") == "gzip", &http.Client{Transport: transport, Timeout: time.Duration(millis) * time.Millisecond}}
	if c.gzip {
		header.Set("Content-Encoding", "gzip")
	}
	header.Set("Content-Type", "application/x-protobuf")
	return c, nil
}

func exporterHeaders() (http.Header, error) {
	header := http.Header{"User-Agent": {"dogwood"}}
	for pair := range strings.FieldsFuncSeq(exporterOption("HEADERS"), func(r rune) bool { return r == ',' }) {
		name, escaped, whole := strings.Cut(pair, "=")
		value, err := url.PathUnescape(escaped)
		if err != nil || !whole { // The text may contain an API key, so the error does not quote it.
			return nil, errors.New("write OTEL_EXPORTER_OTLP_HEADERS as name=value,name=value, with %2C for a comma and %25 for a percent sign")
		}
		header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, nil
}

func exporterTLS() (*tls.Config, error) {
	config := new(tls.Config)
	if path := exporterOption("CERTIFICATE"); path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CERTIFICATE: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CERTIFICATE: %s holds no PEM certificate", path)
		}
	}
	if path := exporterOption("CLIENT_CERTIFICATE"); path != "" {
		own, err := tls.LoadX509KeyPair(path, exporterOption("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY: %w", err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

// Start implements otlptrace.Client.
func (c *collector) Start(context.Context) error { return nil }

// Stop implements otlptrace.Client.
func (c *collector) Stop(context.Context) error {
	c.client.CloseIdleConnections()
	return nil
}

// UploadTraces implements otlptrace.Client. It tries again until the context ends,
// if the collector says that it is busy.
func (c *collector) UploadTraces(ctx context.Context, spans []*otlp.ResourceSpans) error {
	// The protocol gives TracesData the same fields as an export request.
	body, err := proto.Marshal(&otlp.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	if c.gzip {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(body) // Writing to a buffer cannot fail.
		_ = packer.Close()
		body = packed.Bytes()
	}
	_, err = backoff.Retry(ctx, func() (any, error) { return nil, c.post(ctx, body) }, backoff.WithMaxElapsedTime(20*time.Second))
	return err
}

func (c *collector) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header = c.header
	response, err := c.client.Do(request)
	if err != nil {
		return backoff.Permanent(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, 64<<10)) // This lets the connection be used again.
	if response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("the collector answered %s", response.Status)
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")); seconds > 0 {
			return fmt.Errorf("%w: %w", err, backoff.RetryAfter(seconds))
		}
		return err
	}
	return backoff.Permanent(err)
}
