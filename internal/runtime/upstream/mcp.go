package upstream

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// listEvery is how often a server's tools are listed again, to find drift in a server that sends no notification.
const listEvery = 30 * time.Second

// mcpConfig holds everything that is needed to open a session.
type mcpConfig struct {
	*settings.MCPUpstream
	name     string
	dir      string
	adopted  bool   // see Options.Adopted
	owner    *Owner // nil if clients share the server
	log      *slog.Logger
	onNotice func(method string, params jsonvalue.Raw)
	roots    atomic.Pointer[[]string] // the roots that the client last reported

	tokens *oauth.Tokens // nil without OAuth
	// callerToken is the latest token of the user who owns this session. It is used for requests that belong to no call.
	callerToken atomic.Pointer[string]
}

// mcpDriver keeps one session with an MCP server, and opens another when it ends.
type mcpDriver struct {
	*mcpConfig
	drift *driftWatch
	open  context.Context
	shut  context.CancelFunc

	mu          sync.Mutex
	latest      *opening
	subscribers map[string]int // by URI

	// Only check uses these.
	listed   *session
	listedAt time.Time
}

// opening is one attempt to open a session. Every caller that needs a session waits for the same attempt.
type opening struct {
	done    chan struct{}
	session *session
	err     error
}

func (o *opening) isDead() bool {
	select {
	case <-o.done:
		return o.err != nil || o.session.ended() != nil
	default:
		return false
	}
}

func newMCPDriver(config *mcpConfig, drift *driftWatch) *mcpDriver {
	d := &mcpDriver{mcpConfig: config, drift: drift, subscribers: map[string]int{}}
	d.open, d.shut = context.WithCancel(context.Background())
	return d
}

// session returns the live session, and opens one if necessary. Cancelling ctx does not stop the opening.
func (d *mcpDriver) session(ctx context.Context) (*session, error) {
	d.mu.Lock()
	if d.open.Err() != nil {
		d.mu.Unlock()
		return nil, unsent{errClosed}
	}
	if d.latest == nil || d.latest.isDead() {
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
		if refusal, ok := errors.AsType[*runtime.ToolError](try.err); ok && refusal.Type == runtime.ToolPermission && d.tokens != nil {
			return nil, unsent{&oauth.Error{Reason: "the server refused the one that it was sent", Denied: d.tokens.PerUser()}}
		}
		// Only the text is kept, because a ToolError from the handshake must not be mistaken for this call's outcome.
		if !errors.As(try.err, new(settings.UnsetVariable)) && !errors.As(try.err, new(*oauth.Error)) {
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
		if next.session, next.err = openSession(d.open, d.mcpConfig); next.err == nil {
			go d.resubscribe(next.session)
		}
	}()
	return next
}

// use runs an exchange with the server.
// If the session turns out to have ended before the request was sent, it tries once more on a new session.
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

func (d *mcpDriver) check(ctx context.Context) error {
	return d.use(ctx, func(s *session) error {
		if s.changed.Swap(false) || s != d.listed || time.Since(d.listedAt) > listEvery {
			if err := d.list(ctx, s); err == nil {
				return nil
			} else if errors.Is(err, context.DeadlineExceeded) {
				s.ignoresPing = false
				return nil // A slow list is no reason to refuse calls; the next check pings.
			}
		} else if s.ignoresPing {
			return nil
		}
		if d.adopted {
			return nil // An adopted server is not restarted for being silent. Its client never did that, and the server may hold the client's work.
		}
		busy := s.busy()
		err := s.ping(ctx)
		if !errors.Is(err, context.DeadlineExceeded) {
			s.answersPing = true
			return err
		}
		if busy || s.busy() {
			return nil // A single-threaded server cannot answer a ping while it runs a call.
		}
		// Some servers ignore methods that they do not know, but every server knows tools/list.
		if !s.answersPing && !errors.Is(d.list(ctx, s), context.DeadlineExceeded) || s.busy() {
			s.ignoresPing = !s.answersPing
			return nil
		}
		s.close()
		return errors.New("the server has stopped answering")
	})
}

func (d *mcpDriver) list(ctx context.Context, s *session) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	d.listed, d.listedAt = s, time.Now()
	tools, err := s.list(ctx, "tools/list", "tools", nil)
	if err == nil {
		d.drift.observe(tools)
	} else if s.Capabilities["tools"] != nil && (answered(err) || errors.Is(err, errNotMCP)) {
		d.log.Warn("cannot list the MCP server's tools, so drift goes unseen")
	}
	return err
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
