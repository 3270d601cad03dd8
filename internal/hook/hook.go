// Package hook answers the events that a coding agent sends before and after each of
// its tool calls, and installs the command that receives them. Each event has a
// process of its own.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/user"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/assembly"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/guard/shell"
	"github.com/dogwood-cli/dogwood/internal/hosts"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Most hosts run the call when a hook times out, so our own deadline comes well before theirs.
const (
	deadline    = 15 * time.Second
	hostTimeout = time.Minute
)

// Config is what the command line says of one run.
type Config struct {
	Host    string
	Project string // the project's folder, as an absolute path
	// Load reads the workspace, and fails if it has any error.
	Load   func() (*workspace.Workspace, error)
	In     io.Reader
	Out    io.Writer
	Logger *slog.Logger
}

// Run answers one event. After an error nothing was written to Out, and the host must be told to block.
func Run(ctx context.Context, config Config) error { return runWithin(ctx, config, deadline) }

func runWithin(ctx context.Context, config Config, limit time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer was ready within %s", limit))
	defer cancel()
	h, done := &handler{Config: config}, make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the hook crashed: %v", cause)
			}
		}()
		// A call that waits for another gives up a little earlier, so that its refusal is recorded.
		waits, cancel := context.WithTimeout(ctx, limit*4/5)
		defer cancel()
		done <- h.handle(waits)
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-done:
		if h.storage != nil {
			if err := h.storage.Close(); err != nil {
				h.Logger.Warn("the state could not be closed", "error", err)
			}
		}
		if err == nil && h.answer != nil {
			_, err = fmt.Fprintf(h.Out, "%s\n", jsonvalue.Encode(h.answer))
		}
		return err
	}
}

// handler is the work on one event.
type handler struct {
	Config
	host    *host
	event   *event
	engine  *runtime.Engine
	storage io.Closer
	answer  object // nil: say nothing
}

func (h *handler) handle(ctx context.Context) (err error) {
	if h.host, err = hostNamed(h.Host); err != nil {
		return err
	}
	if h.event, err = readEvent(h.host, h.In); err != nil {
		return fmt.Errorf("read the event of %s: %w", h.Host, err)
	}
	if other := h.event.sentBy; other != "" && !Installed(other, h.Project) {
		return fmt.Errorf("%s runs the hooks of %s too, but needs its own: run dogwood hook install %[1]s", other, h.Host)
	} else if other != "" || h.event.tool == "" {
		return nil
	}
	go prepare(h.event)
	ws, err := h.Load()
	if err != nil {
		return err
	}
	storage, err := assembly.OpenBrief(ws, h.Logger)
	if err != nil {
		return err
	}
	use := h.use()
	h.storage, h.engine = storage, storage.Engine(ws, runtime.Options{
		Started: storage.Log.Started,
		Disk: func(ws *workspace.Workspace, tool *workspace.Tool) decide.Disk {
			return ws.LocalDisk(tool, use.Calls[0].Tags[guard.DirTag])
		},
	})
	if h.event.after {
		return h.complete(ctx, use)
	}
	return h.authorize(ctx, use)
}

// prepare builds what the engine would build on first use, on another core while the workspace loads.
func prepare(e *event) {
	output.Prepare()
	if text(e.input, "command") != "" {
		shell.Prepare()
	}
	runtime.PrepareDetached()
	_, _ = user.Current() // It keeps its answer.
}

// use returns the event's calls, under the names that the rules know.
func (h *handler) use() runtime.Detached {
	e, caller := h.event, decide.Caller{Agent: h.Host}
	if account, err := user.Current(); err == nil {
		caller.User = account.Username
	}
	use := runtime.Detached{Key: cmp.Or(e.id, decide.Digest(e.tool, string(jsonvalue.Canonical(e.input)))), Asks: e.asks}
	for _, call := range hosts.Translate(h.Host, hosts.Call{Tool: e.tool, Arguments: e.input, Dir: cmp.Or(e.dir, h.Project)}) {
		use.Calls = append(use.Calls, &decide.Call{
			Caller: caller, Tool: call.Tool, Arguments: jsonvalue.Encode(call.Arguments), SessionID: e.session, TraceID: cmp.Or(e.turn, e.session),
			Tags: map[string]string{guard.DirTag: call.Dir, guard.ProjectTag: h.Project},
		})
	}
	return use
}

func (h *handler) authorize(ctx context.Context, use runtime.Detached) error {
	var refusals, questions []string
	for _, a := range h.engine.AuthorizeDetached(ctx, use) {
		switch {
		case a.Code == decide.Unavailable:
			return errors.New(a.Message)
		case !a.Run:
			refusals = append(refusals, h.refusal(a))
		case a.Question != "":
			questions = append(questions, a.Question)
		}
	}
	switch {
	case h.engine.Observing():
	case refusals != nil:
		h.answer = h.host.decide("deny", strings.Join(refusals, "\n"))
	case questions != nil:
		h.answer = h.host.decide("ask", strings.Join(slices.Compact(questions), "\n"))
	}
	return nil
}

func (h *handler) refusal(a *runtime.Answer) string {
	switch a.Code {
	case decide.ConfirmationRequired:
		return fmt.Sprintf("%s To approve it, a person runs: dogwood -C %s approvals approve %s", a.Message, shellWord(h.engine.Workspace().Dir), a.ApprovalID)
	case decide.OK:
		return "This call has run before with the same request_id, and is not run again. Its result was: " + textOf(a.Result)
	}
	return cmp.Or(a.Message, string(a.Code)) // Codex runs a call that is denied with no reason.
}

func (h *handler) complete(ctx context.Context, use runtime.Detached) error {
	e := h.event
	answers, err := h.engine.CompleteDetached(ctx, use, e.reply, e.failure)
	if err != nil {
		return fmt.Errorf("the call ran, but its outcome could not be stored: %w", err)
	}
	if h.engine.Observing() || answers == nil {
		return nil
	}
	// Each call of a patch was given the same result. The strictest view of it is shown.
	shown := viewOf(e, answers[0])
	for _, a := range answers[1:] {
		if other := viewOf(e, a); other.change > shown.change {
			shown = other
		}
	}
	if shown.change != unchanged || shown.message != "" {
		h.answer = h.host.show(e, shown)
	}
	return nil
}
