package upstream

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// endpoint is a URL with its headers and its connections.
// It uses the transport directly, because an http.Client would follow a redirect to any host.
type endpoint struct {
	// target expands the variables on first use; the environment does not change.
	target    func() (target, error)
	transport *http.Transport
	tokens    *oauth.Tokens // nil without OAuth
}

type target struct {
	url    url.URL
	header http.Header
}

func newEndpoint(address string, headers map[string]string) *endpoint {
	return &endpoint{
		target: sync.OnceValues(func() (target, error) { return resolveTarget(address, headers) }),
		transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment, // This never proxies loopback addresses.
			DialContext:         (&net.Dialer{Timeout: checkTimeout}).DialContext,
			TLSHandshakeTimeout: checkTimeout,
			ForceAttemptHTTP2:   true,
			DisableCompression:  true,
			MaxIdleConnsPerHost: 512,
			// Node and uvicorn close an idle connection after 5 seconds.
			// A write that is sent just as they close it has an unknown outcome, so this side closes first.
			IdleConnTimeout:        4 * time.Second,
			MaxResponseHeaderBytes: 1 << 20,
		},
	}
}

func resolveTarget(address string, headers map[string]string) (target, error) {
	address, err := settings.ExpandVariables(address)
	if err != nil {
		return target{}, err
	}
	parsed, err := settings.ParseServerURL(address, "http", "https")
	if err != nil {
		return target{}, err
	}
	request := http.Request{Header: http.Header{"User-Agent": {"dogwood"}}}
	if parsed.User != nil {
		password, _ := parsed.User.Password()
		request.SetBasicAuth(parsed.User.Username(), password)
		parsed.User = nil
	}
	// A secret that was read from a file often ends in a newline.
	err = expandAll(headers, func(name, value string) { request.Header.Set(name, strings.TrimSpace(value)) })
	return target{url: *parsed, header: request.Header}, err
}

func (e *endpoint) with(tokens *oauth.Tokens) *endpoint {
	e.tokens = tokens
	return e
}

// request starts a request to the endpoint's own URL, with a JSON body or none.
func (e *endpoint) request(method string, body []byte) (*http.Request, error) {
	to, err := e.target()
	if err != nil {
		return nil, unsent{err}
	}
	request := &http.Request{Method: method, URL: &to.url, Host: to.header.Get("Host"), Header: http.Header{}}
	if body != nil {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.ContentLength = int64(len(body))
		request.Header["Content-Type"] = jsonType
	}
	for name, values := range to.header {
		request.Header[name] = values
	}
	return request, nil
}

var jsonType = []string{"application/json"}

// maxRedirects stops a redirect loop.
const maxRedirects = 5

// send makes a request. It returns an unsent error if it could not get a token or a connection.
func (e *endpoint) send(ctx context.Context, request *http.Request) (*http.Response, error) {
	if e.tokens == nil {
		return e.sendWithRedirects(ctx, request)
	}
	response, err := e.tokens.Send(ctx, request, e.sendWithRedirects)
	if errors.As(err, new(*oauth.Error)) {
		err = unsent{err}
	}
	return response, err
}

// sendWithRedirects follows only 307 and 308, which mean that the request was not processed.
// It stays on the same origin, because the headers hold credentials.
func (e *endpoint) sendWithRedirects(ctx context.Context, request *http.Request) (*http.Response, error) {
	for redirects := 0; ; redirects++ {
		response, err := e.sendOnce(ctx, request)
		if err != nil || response.StatusCode != http.StatusTemporaryRedirect && response.StatusCode != http.StatusPermanentRedirect {
			return response, err
		}
		next, err := response.Location()
		if err != nil || !sameOrigin(request, next) || redirects == maxRedirects {
			return response, nil
		}
		_ = response.Body.Close()
		next.Host, next.User = request.URL.Host, nil
		request = request.Clone(ctx)
		request.URL = next
	}
}

// sameOrigin reports whether a redirect stays on the request's server.
// The Host header from the settings also counts as that server's name.
func sameOrigin(request *http.Request, to *url.URL) bool {
	return to.Scheme == request.URL.Scheme && (strings.EqualFold(to.Host, request.URL.Host) || to.Host != "" && strings.EqualFold(to.Host, request.Host))
}

func (e *endpoint) sendOnce(ctx context.Context, request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request = request.WithContext(ctx)
	if request.GetBody != nil {
		request.Body, _ = request.GetBody()
		request.GetBody = nil // With GetBody set, net/http could send a write a second time.
	}
	response, err := e.transport.RoundTrip(request)
	if err != nil && !connected.Load() {
		err = unsent{err}
	}
	return response, err
}

func (e *endpoint) close() { e.transport.CloseIdleConnections() }

// describeCall returns the headers that identify the caller and the trace. Those with an empty value are not to be sent.
func describeCall(call *runtime.Invocation) [7][2]string {
	return [...][2]string{
		{"X-Trace-Id", call.TraceID},
		{"Traceparent", call.Traceparent},
		{"X-Dogwood-Agent", call.Caller.Agent},
		{"X-Dogwood-User", call.Caller.User},
		{"X-Dogwood-Tenant", call.Caller.Tenant},
		{"X-Dogwood-Roles", joinRoles(call.Caller.Roles)},
		{"Idempotency-Key", call.IdempotencyKey},
	}
}

// joinRoles joins roles with commas.
// It escapes the commas inside a role, such as an LDAP name, so that one role does not read as several.
func joinRoles(roles []string) string {
	escaped := make([]string, len(roles))
	for i, role := range roles {
		escaped[i] = strings.ReplaceAll(role, ",", "%2C")
	}
	return strings.Join(escaped, ",")
}

func setCallHeaders(header http.Header, call *runtime.Invocation) error {
	for _, pair := range describeCall(call) {
		// net/http would reject this header, which would look like an outage and open the breaker for every caller.
		if strings.ContainsFunc(pair[1], func(r rune) bool { return r < ' ' || r == 0x7f }) {
			return unsendable(runtime.ParamInvalid, "The value for %s holds a control character.", pair[0])
		}
		if strings.Trim(pair[1], " ") != pair[1] { // HTTP would drop the space, and the header would then name someone else.
			return unsendable(runtime.ParamInvalid, "The value for %s starts or ends with a space.", pair[0])
		}
		if pair[1] != "" {
			header[pair[0]] = []string{pair[1]}
		}
	}
	return nil
}

// readBody reads a response's body, up to the size limit for a result.
func readBody(response *http.Response) ([]byte, error) {
	switch length := response.ContentLength; {
	case response.Body == http.NoBody || response.Request.Method == http.MethodHead:
		return nil, nil
	case length > trace.MaxLine:
		return nil, errTooLarge
	case length >= 0:
		body := make([]byte, length)
		_, err := io.ReadFull(response.Body, body)
		return body, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, trace.MaxLine+1))
	if len(body) > trace.MaxLine {
		return nil, errTooLarge
	}
	return body, err
}

func mediaType(response *http.Response) string {
	name, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(name))
}
