package upstream

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// stdioLink exchanges lines of JSON-RPC with a child process.
type stdioLink struct {
	process  *process
	log      *slog.Logger
	received func(m *message, during *request)
	lines    chan outgoing
	alive    context.Context // its cause says why the link ended
	end      context.CancelCauseFunc
	// called is set at the first tool call. From then on, what the server prints
	// may hold a masked value, so its text is neither logged nor kept.
	called atomic.Bool
	strays int

	mu      sync.Mutex
	pending map[int64]chan answer
}

type outgoing struct {
	line    []byte
	written chan error
}

type answer struct {
	result jsonvalue.Raw
	err    error
}

func newStdioLink(config *mcpConfig, received func(*message, *request)) (*stdioLink, error) {
	child, err := startProcess(config)
	if err != nil {
		return nil, err
	}
	l := &stdioLink{process: child, log: config.log, received: received, lines: make(chan outgoing), pending: map[int64]chan answer{}}
	l.alive, l.end = context.WithCancelCause(context.Background())
	return l, nil
}

func (l *stdioLink) start() {
	go l.write()
	go l.read()
}

func (l *stdioLink) ready(string) {}
func (l *stdioLink) ended() error { return context.Cause(l.alive) }

func (l *stdioLink) close() {
	l.end(errClosed)
	l.process.stop()
}

func (l *stdioLink) ask(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	if r.call != nil && !l.called.Swap(true) {
		l.process.stderr.discard()
	}
	answered := make(chan answer, 1)
	l.mu.Lock()
	l.pending[r.id] = answered
	l.mu.Unlock()
	defer l.claim(r.id)
	if err := l.tell(ctx, r.encode()); err != nil {
		return nil, err
	}
	select {
	case a := <-answered:
		return a.result, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.alive.Done():
	}
	select {
	case a := <-answered: // The server answered, and then exited.
		return a.result, a.err
	default:
		return nil, l.ended()
	}
}

// tell passes the line to the writer goroutine.
// That way a server that stops reading cannot block a caller past its deadline, and a caller that gives up cannot leave half a line.
func (l *stdioLink) tell(ctx context.Context, message []byte) error {
	if err := ctx.Err(); err != nil {
		return unsent{err}
	}
	out := outgoing{append(message, '\n'), make(chan error, 1)}
	select {
	case l.lines <- out:
	case <-ctx.Done():
		return unsent{ctx.Err()}
	case <-l.alive.Done():
		return unsent{l.ended()}
	}
	select {
	case err := <-out.written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *stdioLink) write() {
	for l.ended() == nil {
		select {
		case <-l.alive.Done():
		case out := <-l.lines:
			n, err := l.process.stdin.Write(out.line)
			if err != nil {
				l.process.stop()
				<-l.alive.Done() // The reader delivers the remaining output, and then ends the link with the exit status.
				if err = l.ended(); n == 0 {
					err = unsent{err}
				}
			}
			out.written <- err
		}
	}
}

// claim removes a request from the pending ones, and returns the channel for its answer.
func (l *stdioLink) claim(id int64) chan answer {
	l.mu.Lock()
	defer l.mu.Unlock()
	answered := l.pending[id]
	delete(l.pending, id)
	return answered
}

func (l *stdioLink) deliver(id int64, a answer) {
	if answered := l.claim(id); answered != nil {
		answered <- a
	}
}
