package upstream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// startTimeout leaves time for npx or uvx to fetch a server.
const startTimeout = 2 * time.Minute

// session is a link whose handshake is done.
type session struct {
	link
	*mcpConfig
	Description
	open context.Context // done once it is closed
	shut context.CancelFunc

	lastID    atomic.Int64
	changed   atomic.Bool  // the server said that its tools changed
	asking    atomic.Int64 // how many questions wait for a client
	questions sync.Map     // a question's id to what cancels it
	listens   sync.Map     // a resource's URI to what stops listening for it

	mu        sync.Mutex
	running   map[string]*running  // by token
	abandoned map[string]time.Time // for each user, when they last gave up on a call
	lastUser  string
	manyUsers bool
	logLevel  string

	answersPing, ignoresPing bool // Only the health check uses these.
}

func openSession(ctx context.Context, config *mcpConfig) (*session, error) {
	s := &session{mcpConfig: config, running: map[string]*running{}, abandoned: map[string]time.Time{}}
	s.open, s.shut = context.WithCancel(context.Background())
	if config.URL != "" {
		s.link = newHTTPLink(config, s.received)
	} else {
		stdio, err := newStdioLink(config, s.received)
		if err != nil {
			return nil, err
		}
		s.link = stdio
		stdio.start()
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := s.handshake(ctx); err != nil {
		return nil, s.abandon(err)
	}
	return s, nil
}

func (s *session) close() {
	s.shut()
	s.link.close()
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

// answered reports whether an error is the server's own refusal.
func answered(err error) bool {
	failure, ok := errors.AsType[*runtime.ToolError](err)
	return ok && failure.Reach == runtime.Refused || errors.As(err, new(*RPCError))
}

func (s *session) request(ctx context.Context, method string, params jsonvalue.Object) (jsonvalue.Raw, error) {
	return s.send(ctx, &request{method: method, params: params})
}

// send sends one request, and tells the server if ctx ends before the answer.
// The session assigns its own request ids, so clients that chose the same id do not clash.
func (s *session) send(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	if r.id = s.lastID.Add(1); s.Stateless {
		s.makeStateless(r)
	}
	result, err := s.ask(ctx, r)
	// Over stateless HTTP, closing the response has already cancelled the request.
	if _, overHTTP := s.link.(*httpLink); err != nil && ctx.Err() != nil && !wasUnsent(err) && r.method != "initialize" && (!overHTTP || !s.Stateless) {
		go func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
			defer cancel()
			// The caller has gone, so a failure cannot be reported.
			_ = s.tell(ctx, notification("notifications/cancelled", jsonvalue.Object{"requestId": jsonvalue.FromInt(r.id)}))
		}()
	}
	return result, err
}

func (s *session) ping(ctx context.Context) error {
	timeout := checkTimeout
	if !s.answersPing {
		timeout = time.Second // This server may never answer pings, in which case check falls back to tools/list.
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	method := "ping"
	if s.Stateless {
		method = "server/discover"
	}
	_, err := s.request(ctx, method, nil)
	if failure, ok := errors.AsType[*runtime.ToolError](err); ok && failure.Type == runtime.ToolRateLimited || errors.As(err, new(*RPCError)) {
		return nil // A refusal still shows that the server is up.
	}
	return err
}
