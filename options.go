package dogwood

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Options holds an engine's dependencies. Every field is optional.
type Options struct {
	Backend Backend // nil: Run refuses every call as UNAVAILABLE
	Store   Store   // nil: state lives in this engine's memory, and ends with it
	Audit   Audit   // nil: no records
	Now     func() time.Time
}

// Backend runs a tool for a call that passed every check. An error means that the tool
// may have acted, unless it wraps ErrDeclined. The model reads the error's text.
type Backend func(ctx context.Context, call Invocation) (JSON, error)

// ErrDeclined says that a tool did not act.
// The call then does not count toward its totals, and its approval and request id can be used again.
var ErrDeclined = errors.New("declined")

// Invocation is a call that passed every check.
type Invocation struct {
	Caller         Caller
	Tool, Version  string
	Arguments      JSON   // as they were checked, with defaults and cleaned paths
	IdempotencyKey string // "" without a request id
}

// Audit receives the masked record of each call, and must copy any record that it keeps.
// A write is also recorded before it runs, under the same call_id. If that fails, the write does not run.
type Audit func(ctx context.Context, record *Record) error

// Record is one line of a trace file, which its Marshal method writes.
type Record = trace.Record

// Store keeps sessions, totals and approvals. It is a map with a compare-and-swap over several keys.
// These are the types that you need to implement one.
type (
	Store   = runtime.Store
	Entry   = runtime.Entry
	Change  = runtime.Change
	Limited = runtime.Limited
)

// ErrConflict is a Store's answer to a change whose keys are not at the expected versions.
var ErrConflict = runtime.ErrConflict

// OpenStore opens the state file or server that the workspace's settings name, which
// gateways may share. A relative path starts at dir. Close it when the engine is done.
func OpenStore(ws *Workspace, dir string) (interface {
	Store
	io.Closer
}, error) {
	return state.Open(ws.loaded.Settings.State, dir)
}

func (o Options) forEngine() runtime.Options {
	options := runtime.Options{Backend: backend{o.Backend}, Store: o.Store, Now: o.Now}
	if o.Now == nil {
		options.Now = time.Now
	}
	if o.Store == nil {
		options.Store = state.NewMemory(options.Now)
	}
	if o.Audit != nil {
		options.Audit = audit{o.Audit}
	}
	return options
}

type backend struct{ run Backend }

func (b backend) Available(*contract.Contract) error {
	if b.run == nil {
		return &runtime.ToolError{Message: "there is no backend"}
	}
	return nil
}

func (b backend) Call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	result, err := b.run(ctx, Invocation{call.Caller, call.Tool.Name, call.Tool.Version.String(), jsonvalue.Encode(call.Arguments), call.IdempotencyKey})
	if err != nil && ctx.Err() != nil {
		return runtime.Reply{}, err
	} else if err != nil {
		return runtime.Reply{}, toolError(err)
	} else if result == nil {
		result = JSON("null")
	}
	return runtime.Reply{Result: result}, nil
}

func toolError(err error) *runtime.ToolError {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrDeclined):
		return &runtime.ToolError{Reach: runtime.Refused, Message: err.Error()}
	}
	return &runtime.ToolError{Reach: runtime.Failed, Message: err.Error()}
}

type audit struct{ take Audit }

func (audit) Ready() error                                       { return nil }
func (audit) Hold(*Record)                                       {}
func (a audit) Intent(ctx context.Context, record *Record) error { return a.take(ctx, record) }
func (a audit) Record(ctx context.Context, record *Record) error { return a.take(ctx, record) }
