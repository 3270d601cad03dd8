package upstream

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// grpcChannel is the HTTP/2 connection to one gRPC server. The client on top of it is
// Connect's, because grpc-go would add over 10 MB to the binary.
type grpcChannel struct {
	url       string
	header    http.Header
	transport *http.Transport
}

func newGRPCChannel(config *settings.GRPCUpstream) (*grpcChannel, error) {
	target, err := settings.ExpandVariables(config.Target)
	if err != nil {
		return nil, err
	}
	network, address, err := parseGRPCTarget(target)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: checkTimeout}
	transport := &http.Transport{
		Protocols: new(http.Protocols), DialContext: dialer.DialContext,
		TLSHandshakeTimeout: checkTimeout, IdleConnTimeout: time.Minute, DisableCompression: true,
	}
	server := url.URL{Scheme: "http", Host: address}
	if config.Plaintext {
		transport.Protocols.SetUnencryptedHTTP2(true)
	} else {
		transport.Protocols.SetHTTP2(true)
		server.Scheme, transport.Proxy = "https", http.ProxyFromEnvironment
	}
	if network == "unix" {
		server.Host = "localhost"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, network, address)
		}
	}
	header := http.Header{"User-Agent": {"dogwood"}}
	err = expandAll(config.Headers, func(name, value string) {
		if value = strings.TrimSpace(value); strings.HasSuffix(strings.ToLower(name), "-bin") {
			value = connect.EncodeBinaryHeader([]byte(value))
		}
		header.Set(name, value)
	})
	return &grpcChannel{server.String(), header, transport}, err
}

// parseGRPCTarget reads the forms of gRPC's naming scheme that name one server.
func parseGRPCTarget(target string) (network, address string, err error) {
	if path, ok := strings.CutPrefix(target, "unix:"); ok {
		return "unix", strings.TrimPrefix(path, "//"), nil
	}
	parsed, err := url.Parse("//" + strings.TrimPrefix(target, "dns:///"))
	if err != nil || parsed.Host == "" || parsed.Path != "" || parsed.User != nil {
		return "", "", errors.New("write the target as host:port, dns:///host:port or unix:path")
	}
	if parsed.Port() == "" {
		return "tcp", net.JoinHostPort(parsed.Hostname(), "443"), nil
	}
	return "tcp", parsed.Host, nil
}

// Do implements connect.HTTPClient. It adds the headers from the settings, and follows no redirect.
func (c *grpcChannel) Do(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, values := range c.header {
		if request.Header[name] == nil || name == "User-Agent" {
			request.Header[name] = values
		}
	}
	request.GetBody = nil // With GetBody set, net/http could send a write a second time.
	return c.transport.RoundTrip(request)
}

func grpcOptions() connect.ClientOption {
	return connect.WithClientOptions(connect.WithGRPC(), connect.WithReadMaxBytes(trace.MaxLine))
}
