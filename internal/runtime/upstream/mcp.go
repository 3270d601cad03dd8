package upstream

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// listEvery finds drift in a server that changes its tools without saying so.
const listEvery = 30 * time.Second

// mcpDriver keeps one session with an MCP server, and opens another when it ends.
type mcpDriver struct {
	settings *settings.MCPUpstream
	dir      string
	log      *slog.Logger
	drift    *driftWatch
	open     context.Context
	shut     context.CancelFunc

	mu     sync.Mutex
	latest *opening

	// Only check uses these.
	listed   *session
	listedAt time.Time
}

// opening is one try at a session, which every caller that needs one waits for.
type opening struct {
	done    chan struct{}
	session *session
	err     error
}

func (o *opening) over() bool {
	select {
	case <-o.done:
		return o.err != nil || o.session.ended() != nil
	default:
		return false
	}
}

func newMCPDriver(settings *settings.MCPUpstream, dir string, log *slog.Logger, drift *driftWatch) *mcpDriver {
	d := &mcpDriver{settings: settings, dir: dir, log: log, drift: drift}
	d.open, d.shut = context.WithCancel(context.Background())
	return d
}

// session returns the live session. A caller that gives up does not stop a start.
func (d *mcpDriver) session(ctx context.Context) (*session, error) {
	d.mu.Lock()
	if d.open.Err() != nil {
		d.mu.Unlock()
		return nil, unsent{errClosed}
	}
	if d.latest == nil || d.latest.over() {
		d.latest = d.reopen(d.latest)
	}
	try := d.latest
	d.mu.Unlock()
	select {
	case <-try.done:
	case <-ctx.Done():
		return nil, unsent{ctx.Err()}
	}
	if try.err != nil {
		// Only the text is kept: the handshake's answer says nothing about this call.
		if _, unset := errors.AsType[settings.UnsetVariable](try.err); !unset {
			return nil, unsent{errors.New(try.err.Error())}
		}
		return nil, unsent{try.err}
	}
	return try.session, nil
}

func (d *mcpDriver) reopen(last *opening) *opening {
	next := &opening{done: make(chan struct{})}
	go func() {
		defer close(next.done)
		if last != nil && last.session != nil {
			d.log.Warn("reconnecting to the MCP server", "cause", last.session.ended())
			last.session.close() // Two copies of a server may not be able to run at once.
		}
		next.session, next.err = openSession(d.open, d.settings, d.dir, d.log)
	}()
	return next
}

// use runs an exchange, and once more on a new session if the old one turned out
// to have ended before it took the request.
func (d *mcpDriver) use(ctx context.Context, exchange func(*session) error) error {
	for retried := false; ; retried = true {
		s, err := d.session(ctx)
		if err != nil {
			return err
		}
		if err = exchange(s); retried || !wasUnsent(err) || s.ended() == nil {
			return err
		}
	}
}

func (d *mcpDriver) call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	var result jsonvalue.Raw
	err := d.use(ctx, func(s *session) (err error) {
		name, header := nameUpstream(call.Tool), http.Header{}
		if err := setCallHeaders(header, call); err != nil {
			return err
		}
		if s.stateless {
			mirrorArguments(header, d.drift.inputSchema(name), call.Arguments)
		}
		s.calls.Add(1)
		defer s.calls.Add(-1)
		meta := callMeta(call)
		defer s.followProgress(meta, call.Progress)()
		result, err = s.request(ctx, "tools/call", jsonvalue.Object{"name": name, "arguments": call.Arguments, "_meta": meta}, header)
		if refusal, ok := errors.AsType[*rpcError](err); ok {
			if s.stateless && refusal.Code == codeHeaderMismatch {
				s.changed.Store(true) // The tool's schema may ask for other headers now.
			}
			return refusal.toolError(s.stateless)
		}
		return err
	})
	if err != nil {
		return runtime.Reply{}, err
	}
	return replyOf(result)
}

// callMeta carries to a server on standard input what headers carry over HTTP.
func callMeta(call *runtime.Invocation) jsonvalue.Object {
	meta := jsonvalue.Object{}
	for name, value := range map[string]string{"traceparent": call.Traceparent, "dogwood/trace_id": call.TraceID, "dogwood/idempotency_key": call.IdempotencyKey} {
		if value != "" {
			meta[name] = value
		}
	}
	return meta
}

func (d *mcpDriver) check(ctx context.Context) error {
	return d.use(ctx, func(s *session) error {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		if s.changed.Swap(false) || s != d.listed || time.Since(d.listedAt) > listEvery {
			d.listed, d.listedAt = s, time.Now()
			tools, err := s.listTools(ctx)
			if err == nil {
				d.drift.observe(tools)
				return nil
			}
			if answered(err) || errors.Is(err, errNotMCP) {
				d.log.Warn("cannot list the MCP server's tools, so drift goes unseen")
			}
			if ctx.Err() != nil {
				return nil // A slow list is no reason to refuse calls; the next check pings.
			}
		}
		busy := s.calls.Load() > 0
		err := s.ping(ctx)
		if !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		if busy || s.calls.Load() > 0 {
			return nil // A server with one thread is silent while it works.
		}
		s.close()
		return errors.New("the server does not answer a ping")
	})
}

func (d *mcpDriver) close() {
	d.mu.Lock()
	d.shut()
	last := d.latest
	d.mu.Unlock()
	if last != nil {
		<-last.done
		if last.session != nil {
			last.session.close()
		}
	}
}
