// Package runtime is the engine. Package decide says whether a call may run, and this package adds everything
// that has state or side effects. Every command that judges a call goes through these two packages.
package runtime

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Audit receives the record of every call. It must not keep a pointer to a record after a method returns.
type Audit interface {
	// Ready returns an error while records cannot be written.
	Ready() error
	// Intent records that a call is about to act, and returns once the record is on disk.
	Intent(ctx context.Context, record *trace.Record) error
	// Record takes a call's outcome, which replaces any intent with its call id.
	Record(ctx context.Context, record *trace.Record) error
	// Hold takes the record of a call that was refused because Ready failed. It
	// never waits, and may drop the record.
	Hold(record *trace.Record)
}

// Options holds an engine's dependencies.
type Options struct {
	Store   Store
	Backend Backend
	Audit   Audit            // nil: no records
	Now     func() time.Time // nil: the real clock
	Logger  *slog.Logger     // nil: no logs

	// Disk returns the file system that a tool shares with this process, or nil.
	Disk func(*workspace.Workspace, *workspace.Tool) decide.Disk
	// Evidence adds each call's evidence to its record, for an Audit that encrypts it.
	Evidence bool
	// Started is like Audit.Intent, but does not wait for the disk. Detached calls need it if Audit is set.
	Started func(*trace.Record) error
	// OnApproval is told of each new approval, and must not block.
	OnApproval func(*Approval)
	// Unguarded turns off everything that only protects a real tool or a real store: rate
	// limits, concurrency caps, the breaker, the cache, retries, time-outs and expiry.
	Unguarded bool
}

// Engine runs calls. It is safe for concurrent use.
type Engine struct {
	options   Options
	workspace atomic.Pointer[workspace.Workspace]

	guards   sync.Map // guardKey to *guard
	keyLocks keyLocks
	replies  func() *otter.Cache[string, cachedReply]
	waiting  waitingCalls
	prompts  atomic.Pointer[promptFilter]
	pages    func() *otter.Cache[int64, cachedPage]
}

// New makes an engine. It is cheap, and starts nothing.
func New(ws *workspace.Workspace, options Options) *Engine {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	e := &Engine{options: options, replies: sync.OnceValue(newReplyCache), pages: sync.OnceValue(newPageCache)}
	e.SetWorkspace(ws)
	return e
}

// Workspace returns the workspace that decides new calls.
func (e *Engine) Workspace() *workspace.Workspace { return e.workspace.Load() }

// SetWorkspace replaces the workspace. A call that has passed its checks finishes with the workspace that decided it.
func (e *Engine) SetWorkspace(ws *workspace.Workspace) { e.workspace.Store(ws) }

// now returns the time with the precision of a record's timestamp, so that replay sees the same time.
func (e *Engine) now() time.Time { return e.options.Now().UTC().Truncate(time.Millisecond) }

// lifetime returns how long the store should keep an entry: ttl, or longer if the entry must last until the time held. See heldUntil.
func (e *Engine) lifetime(ttl time.Duration, held int64) time.Duration {
	if e.options.Unguarded {
		return 0
	}
	if held != 0 {
		ttl = max(ttl, time.UnixMilli(held).Sub(e.now()))
	}
	return ttl
}
