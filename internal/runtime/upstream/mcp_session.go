package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// startTimeout leaves time for npx or uvx to fetch a server.
const startTimeout = 2 * time.Minute

// statefulRevisions open with initialize, newest first. statelessRevision has no
// handshake, and each of its requests says who asks.
var statefulRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

const statelessRevision = "2026-07-28"

var clientInfo = jsonvalue.Object{"name": "dogwood", "version": "1"}

// session is a link whose handshake is done.
type session struct {
	link
	stateless bool
	lastID    atomic.Int64
	calls     atomic.Int64 // in flight
	changed   atomic.Bool  // the server said that its tools changed
	progress  sync.Map     // a running call's token to its decide.Progress
}

func openSession(ctx context.Context, settings *settings.MCPUpstream, dir string, log *slog.Logger) (*session, error) {
	s := new(session)
	if settings.URL != "" {
		s.link = newHTTPLink(settings, s.notified)
	} else {
		started, err := startStdioLink(settings, dir, log, s.notified)
		if err != nil {
			return nil, err
		}
		s.link = started
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := s.handshake(ctx); err != nil {
		return nil, s.abandon(err)
	}
	return s, nil
}

// abandon closes a session on which no tool was called, and adds to the error
// what a command wrote on standard error.
func (s *session) abandon(err error) error {
	s.close()
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the server did not answer in time: %w", err)
	}
	if stdio, ok := s.link.(*stdioLink); ok {
		if tail := stdio.process.stderr.String(); tail != "" {
			return fmt.Errorf("%w; its standard error ends with:\n%s", err, tail)
		}
	}
	return err
}

// handshake tries initialize first: every server in use answers it, if only with
// an error, whereas some exit on any other first request.
func (s *session) handshake(ctx context.Context) error {
	raw, err := s.request(ctx, "initialize", jsonvalue.Object{"protocolVersion": statefulRevisions[0], "capabilities": jsonvalue.Object{}, "clientInfo": clientInfo}, nil)
	if err != nil {
		if answered(err) && s.discover(ctx) {
			return nil
		}
		return err
	}
	var result struct {
		Revision string `json:"protocolVersion"`
	}
	if json.Unmarshal(raw, &result) != nil || !slices.Contains(statefulRevisions, result.Revision) {
		if s.discover(ctx) {
			return nil
		}
		return fmt.Errorf("the server speaks MCP revision %.40q, which this dogwood does not", result.Revision)
	}
	s.ready(result.Revision)
	return s.tell(ctx, notification("notifications/initialized", nil))
}

func (s *session) discover(ctx context.Context) bool {
	s.stateless = true
	s.ready(statelessRevision)
	raw, err := s.request(ctx, "server/discover", nil, nil)
	var result struct {
		Revisions []string `json:"supportedVersions"`
	}
	return err == nil && json.Unmarshal(raw, &result) == nil && slices.Contains(result.Revisions, statelessRevision)
}

// answered reports whether an error is the server's own refusal.
func answered(err error) bool {
	failure, ok := errors.AsType[*runtime.ToolError](err)
	return ok && failure.Reach == runtime.Refused || errors.As(err, new(*rpcError))
}

// request sends one request, and tells the server if ctx ends before the answer.
// Ids are the session's own, so callers who chose the same one stay apart.
func (s *session) request(ctx context.Context, method string, params jsonvalue.Object, header http.Header) (jsonvalue.Raw, error) {
	r := &request{id: s.lastID.Add(1), method: method, params: params, header: header}
	if s.stateless {
		r.makeStateless()
	}
	result, err := s.ask(ctx, r)
	// Over stateless HTTP, closing the response has told it.
	if _, overHTTP := s.link.(*httpLink); err != nil && ctx.Err() != nil && !wasUnsent(err) && method != "initialize" && (!overHTTP || !s.stateless) {
		go func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
			defer cancel()
			_ = s.tell(ctx, notification("notifications/cancelled", jsonvalue.Object{"requestId": jsonvalue.FromInt(r.id)})) // Nobody is left to tell of a failure.
		}()
	}
	return result, err
}

func (s *session) ping(ctx context.Context) error {
	method := "ping"
	if s.stateless {
		method = "server/discover"
	}
	_, err := s.request(ctx, method, nil, nil)
	if failure, ok := errors.AsType[*runtime.ToolError](err); ok && failure.Type == runtime.ToolRateLimited || errors.As(err, new(*rpcError)) {
		return nil // It is there to say no.
	}
	return err
}
