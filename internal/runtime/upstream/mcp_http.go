package upstream

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
)

// httpLink is MCP's streamable HTTP. Each request has its own response, so a
// fault in one touches no other.
type httpLink struct {
	endpoint  *endpoint
	caller    *atomic.Pointer[string] // see mcpConfig.callerToken
	received  func(m *message, during *request)
	alive     context.Context
	end       context.CancelCauseFunc
	sessionID atomic.Value // a string
	revision  atomic.Value // a string
	listening sync.Once
}

var errForgotten = errors.New("the server has forgotten the session")

func newHTTPLink(config *mcpConfig, received func(*message, *request)) *httpLink {
	l := &httpLink{endpoint: newEndpoint(config.URL, config.Headers).with(config.tokens), caller: &config.callerToken, received: received}
	l.alive, l.end = context.WithCancelCause(context.Background())
	return l
}

func (l *httpLink) ready(revision string) { l.revision.Store(revision) }
func (l *httpLink) ended() error          { return context.Cause(l.alive) }

func (l *httpLink) close() {
	wasAlive := l.ended() == nil
	l.end(errClosed)
	if wasAlive && l.sessionID.Load() != nil {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		if response, err := l.send(ctx, http.MethodDelete, nil, nil); err == nil {
			_ = response.Body.Close()
		}
	}
	l.endpoint.close()
}

func (l *httpLink) send(ctx context.Context, method string, body []byte, header http.Header) (*http.Response, error) {
	request, err := l.endpoint.request(method, body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Accept", "application/json, text/event-stream")
	if id, ok := l.sessionID.Load().(string); ok {
		request.Header.Set("Mcp-Session-Id", id)
	}
	if revision, ok := l.revision.Load().(string); ok && revision != "" {
		request.Header.Set("Mcp-Protocol-Version", revision)
	}
	if token := l.caller.Load(); token != nil && oauth.CallerIn(ctx) == "" {
		ctx = oauth.WithCaller(ctx, *token)
	}
	return l.endpoint.send(ctx, request)
}

func (l *httpLink) tell(ctx context.Context, message []byte) error {
	response, err := l.send(ctx, http.MethodPost, message, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return statusError(response)
	}
	if l.sessionID.Load() != nil { // The first notification is the one that ends the handshake, so listening can begin.
		l.listening.Do(func() { go l.listen() })
	}
	return nil
}

func (l *httpLink) ask(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	// The response may outlive the call by a moment: see release.
	reading, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)()
	if err := ctx.Err(); err != nil {
		return nil, unsent{err}
	}
	response, err := l.send(reading, http.MethodPost, r.encode(), r.header)
	if err != nil {
		stop()
		return nil, errors.Join(err, ctx.Err())
	}
	result, err := l.receive(reading, r, response)
	if err != nil {
		stop()
		_ = response.Body.Close()
		return nil, errors.Join(err, ctx.Err())
	}
	go release(response, stop)
	return result, nil
}

// release waits briefly for the end of a stream that has delivered its
// answer, because a connection is reused only if it was read to the end.
func release(response *http.Response, stop context.CancelFunc) {
	defer stop()
	defer time.AfterFunc(grace, stop).Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorText)
	_ = response.Body.Close()
}

func (l *httpLink) receive(ctx context.Context, r *request, response *http.Response) (jsonvalue.Raw, error) {
	if response.StatusCode/100 != 2 {
		return nil, l.refusal(r, response)
	}
	if id := response.Header.Get("Mcp-Session-Id"); id != "" && r.method == "initialize" {
		l.sessionID.Store(id)
	}
	if mediaType(response) == "text/event-stream" {
		return l.await(ctx, r, response)
	}
	body, err := readBody(response)
	if err != nil {
		return nil, err
	}
	if m, ok := parseMessage(body); ok && (m.answers() == r.id || m.Error != nil) {
		return m.outcome()
	}
	return nil, errNotMCP
}

// refusal classifies an HTTP error. MCP uses 404 for an unknown session, and many servers use 400.
// In both cases the request was not processed.
func (l *httpLink) refusal(r *request, response *http.Response) error {
	failure, code := statusError(response), response.StatusCode
	m, isMessage := parseMessage([]byte(failure.Message))
	if isMessage && m.Error != nil && m.answers() == r.id && code == http.StatusBadRequest && m.Error.Code == codeBadParams {
		return m.Error
	}
	aboutSession := code == http.StatusNotFound || code == http.StatusBadRequest && (r.method == "ping" || sessionWords.MatchString(failure.Message))
	if aboutSession && l.sessionID.Load() != nil {
		l.end(errForgotten)
		return unsent{errForgotten}
	}
	if isMessage && m.Error != nil {
		if m.answers() == r.id && failure.Type == runtime.ParamInvalid {
			return m.Error
		}
		failure.Message, failure.Detail = errorText(m.Error.Message, failure.Message), string(m.Error.Data)
	}
	if r.call == nil { // These errors are read by people, who need the status.
		failure.Message = fmt.Sprintf("the server answered %d %s", code, http.StatusText(code))
	}
	return failure
}

var sessionWords = lazy.Regexp(`(?i)session|not initialized`)

// maxFailedPolls is how many polls in a row may fail before an answer counts as lost.
const maxFailedPolls = 3

// await reads a stream until the answer arrives.
// A server may end the stream early and expect the client to resume it from the last event. Resuming never sends the request again.
func (l *httpLink) await(ctx context.Context, r *request, response *http.Response) (jsonvalue.Raw, error) {
	stream := eventStream{retry: recheckAfter}
	for {
		before := stream.lastID
		m, err := l.readUntil(r, &stream, response.Body)
		if err == nil {
			return m.outcome()
		}
		if stream.lastID == "" || errors.As(err, new(*runtime.ToolError)) {
			return nil, err
		}
		_ = response.Body.Close()
		if stream.lastID == before {
			stream.retry = max(stream.retry, recheckAfter) // No new event arrived, so the next poll can wait.
		}
		body := l.poll(ctx, &stream)
		if body == nil {
			return nil, err
		}
		response.Body = body // for the caller to close
	}
}

// poll reopens a stream after its last event. It returns nil if the server refuses.
func (l *httpLink) poll(ctx context.Context, stream *eventStream) io.ReadCloser {
	for failures := range maxFailedPolls {
		sleep(ctx, stream.retry+time.Duration(failures)*recheckAfter, nil)
		response, err := l.send(ctx, http.MethodGet, nil, http.Header{"Last-Event-Id": {stream.lastID}})
		if err != nil {
			continue
		}
		if response.StatusCode/100 == 2 {
			return response.Body
		}
		if _ = response.Body.Close(); response.StatusCode < 500 && response.StatusCode != http.StatusTooManyRequests {
			break
		}
	}
	return nil
}

// readUntil handles the messages of a stream up to the answer to a request.
func (l *httpLink) readUntil(r *request, stream *eventStream, body io.Reader) (message, error) {
	reader := bufio.NewReader(body)
	for {
		data, err := stream.next(reader)
		if err != nil {
			return message{}, err
		}
		m, ok := parseMessage(data)
		switch {
		case len(bytes.TrimSpace(data)) == 0:
		case !ok:
			return m, errNotMCP
		case m.Method == "":
			if r != nil && m.answers() == r.id {
				return m, nil
			}
		default:
			l.received(&m, r)
		}
	}
}

// listen reads the stream on which a server sends messages outside any request, for as long as the server offers one.
func (l *httpLink) listen() {
	for l.ended() == nil {
		response, err := l.send(l.alive, http.MethodGet, nil, nil)
		if err == nil {
			offered := response.StatusCode == http.StatusOK && mediaType(response) == "text/event-stream"
			if offered {
				_, _ = l.readUntil(nil, new(eventStream), response.Body) // It is opened again however it ends.
			}
			if _ = response.Body.Close(); !offered {
				return
			}
		}
		sleep(l.alive, checkEvery, nil)
	}
}
