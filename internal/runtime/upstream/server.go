package upstream

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const (
	checkEvery   = 2 * time.Second // between the checks of a healthy upstream
	checkTimeout = 5 * time.Second
	recheckAfter = 100 * time.Millisecond // after a failed check; it doubles up to a limit
)

// driver speaks one protocol.
type driver interface {
	// check connects if it has to, and says why the upstream cannot take calls.
	check(ctx context.Context) error
	// call returns a *runtime.ToolError, an unsent, or any other error if the answer was lost.
	call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error)
	close()
}

// server is one upstream with its health.
type server struct {
	settings settings.Upstream
	driver   driver
	drift    *driftWatch
	log      *slog.Logger

	calls   sync.WaitGroup
	down    atomic.Pointer[runtime.ToolError]
	checked chan struct{} // closed after the first check
	suspect chan struct{} // asks for a check now
	stop    context.CancelFunc
	stopped chan struct{}
}

func startServer(settings settings.Upstream, options Options) *server {
	s := &server{
		settings: settings,
		log:      options.Logger.With("upstream", settings.Name),
		checked:  make(chan struct{}),
		suspect:  make(chan struct{}, 1),
		stopped:  make(chan struct{}),
	}
	s.drift = &driftWatch{upstream: settings.Name, log: s.log, report: options.OnDrift}
	longestPause := time.Second
	switch {
	case settings.HTTP != nil:
		s.driver = &httpDriver{endpoint: newEndpoint(settings.HTTP.URL, settings.HTTP.Headers), health: settings.HTTP.Health}
	case settings.GRPC != nil:
		s.driver = &grpcDriver{settings: settings.GRPC, dir: options.Dir}
	default:
		s.driver = newMCPDriver(settings.MCP, options.Dir, s.log, s.drift)
		if settings.MCP.URL == "" {
			longestPause = 5 * time.Second // Each try starts a process.
		}
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	go s.watch(ctx, longestPause)
	return s
}

// watch checks the upstream until ctx is done. It takes two failures in a row to
// put a working upstream down, so that one dropped connection refuses no call.
func (s *server) watch(ctx context.Context, longestPause time.Duration) {
	defer close(s.stopped)
	firstDone := sync.OnceFunc(func() { close(s.checked) })
	defer firstDone()
	failedLast, pause := true, recheckAfter
	for {
		err := s.driver.check(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil || failedLast {
			s.record(err)
		}
		firstDone()
		if failedLast = err != nil; failedLast {
			sleep(ctx, pause, nil)
			pause = min(2*pause, longestPause)
		} else {
			pause = recheckAfter
			sleep(ctx, recheckAfter, nil)
			sleep(ctx, checkEvery, s.suspect)
		}
	}
}

func sleep(ctx context.Context, pause time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	case <-wake:
	}
}

func (s *server) record(err error) {
	if err == nil {
		if s.down.Swap(nil) != nil {
			s.log.Info("upstream is back")
		}
	} else if s.down.Swap(notReached(err)) == nil {
		s.log.Warn("upstream is down", "error", hide(err.Error(), secrets(s.settings)))
	}
}

// call returns only *runtime.ToolError, worded for the model.
func (s *server) call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	select {
	case <-s.checked:
	case <-ctx.Done():
		return runtime.Reply{}, notReached(ctx.Err())
	}
	if down := s.down.Load(); down != nil {
		failure := *down
		return runtime.Reply{}, &failure
	}
	reply, err := s.driver.call(ctx, call)
	if err == nil {
		return reply, nil
	}
	if answer, ok := errors.AsType[*runtime.ToolError](err); ok && !wasUnsent(err) {
		failure := *answer
		failure.Message = hide(failure.Message, append(secrets(s.settings), addresses(s.settings)...))
		return runtime.Reply{}, &failure
	}
	if ctx.Err() == nil {
		select {
		case s.suspect <- struct{}{}:
		default:
		}
	}
	if wasUnsent(err) {
		if ctx.Err() == nil {
			s.log.Warn("call was not sent", "tool", call.Tool.Name, "trace_id", call.TraceID, "error", hide(err.Error(), secrets(s.settings)))
		}
		return runtime.Reply{}, notReached(err)
	}
	return runtime.Reply{}, lost(ctx)
}

// retire closes the upstream once its calls have finished, or ctx is done.
func (s *server) retire(ctx context.Context) {
	idle := make(chan struct{})
	go func() {
		s.calls.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-ctx.Done():
	}
	s.stop()
	<-s.stopped
	s.driver.close()
}
