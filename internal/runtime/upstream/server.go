package upstream

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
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
	// outdated holds the contracts from before the reload that created this server.
	// A call that was checked against one of them is refused, because the rules for the new address may not allow it.
	outdated map[*contract.Contract]bool

	onNotice func(method string, params jsonvalue.Raw)
	missed   atomic.Bool // a client may have read a list while this server was down
	calls    sync.WaitGroup
	down     atomic.Pointer[runtime.ToolError]
	checked  chan struct{} // closed after the first check
	checkNow chan struct{} // a send triggers a health check
	stop     context.CancelFunc
	stopped  chan struct{}
}

func startServer(settings settings.Upstream, options Options, owner *Owner) *server {
	s := &server{
		settings: settings,
		onNotice: options.OnNotice,
		log:      options.Logger.With("upstream", settings.Name),
		checked:  make(chan struct{}),
		checkNow: make(chan struct{}, 1),
		stopped:  make(chan struct{}),
	}
	s.drift = &driftWatch{upstream: settings.Name, log: s.log, report: options.OnDrift}
	longestPause := time.Second
	switch {
	case settings.HTTP != nil:
		tokens := oauth.New(settings.Name, settings.HTTP.URL, settings.HTTP.OAuth)
		s.driver = &httpDriver{endpoint: newEndpoint(settings.HTTP.URL, settings.HTTP.Headers).with(tokens), health: settings.HTTP.Health}
	case settings.GRPC != nil:
		s.driver = newGRPCDriver(settings.GRPC, options.Dir)
	default:
		config := &mcpConfig{
			MCPUpstream: settings.MCP, name: settings.Name, dir: options.Dir, adopted: options.Adopted != "", owner: owner, log: s.log, onNotice: s.notice,
			tokens: oauth.New(settings.Name, settings.MCP.URL, settings.MCP.OAuth),
		}
		if config.tokens.PerUser() {
			s.driver = newPerUserDriver(config)
		} else {
			s.driver = newMCPDriver(config, s.drift)
		}
		if settings.MCP.URL == "" {
			longestPause = 5 * time.Second // Each try starts a process.
		}
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	go s.watch(ctx, longestPause)
	return s
}

// watch checks the upstream until ctx is done.
// A working upstream is marked down only after two failures in a row, so that one dropped connection refuses no call.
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
			sleep(ctx, checkEvery, s.checkNow)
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
		if s.settings.MCP != nil && s.missed.Swap(false) {
			s.notice(PromptsChanged, nil)
			s.notice(ResourcesChanged, nil)
		}
	} else if s.down.Swap(notReached(err)) == nil {
		s.log.Warn("upstream is down", "error", hide(err.Error(), secrets(s.settings)))
	}
}

func (s *server) notice(method string, params jsonvalue.Raw) {
	if method == ToolsChanged {
		s.checkSoon()
	}
	if s.onNotice != nil {
		s.onNotice(method, params)
	}
}

func (s *server) checkSoon() {
	select {
	case s.checkNow <- struct{}{}:
	default:
	}
}

// hide removes the upstream's secrets and address from a text.
func (s *server) hide(text string) string {
	return hide(text, append(secrets(s.settings), addresses(s.settings)...))
}

// await waits for the first check, and says why the upstream cannot take calls.
func (s *server) await(ctx context.Context) *runtime.ToolError {
	select {
	case <-s.checked:
	case <-ctx.Done():
		return notReached(ctx.Err())
	}
	if down := s.down.Load(); down != nil {
		return new(*down)
	}
	return nil
}

// call runs a call. Any error is a *runtime.ToolError whose message is written for the model.
func (s *server) call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	if failure := s.await(ctx); failure != nil {
		return runtime.Reply{}, failure
	}
	reply, err := s.driver.call(ctx, call)
	if err == nil {
		return reply, nil
	}
	if answer, ok := errors.AsType[*runtime.ToolError](err); ok && !wasUnsent(err) {
		failure := *answer
		failure.Message = s.hide(failure.Message)
		failure.Unshown = hide(failure.Unshown, secrets(s.settings)) // The evidence keeps this text.
		return runtime.Reply{}, &failure
	}
	if ctx.Err() == nil {
		s.checkSoon()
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
