package runtime

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// storedBreaker is a tool's circuit breaker, which all gateways share. None is stored while the tool is healthy.
// The breaker is closed, and counts calls, as long as OpenUntil is zero.
type storedBreaker struct {
	Tool       string     `json:"tool"`
	Version    string     `json:"version"`
	Counts     callCounts `json:"counts,omitempty"`
	OpenUntil  time.Time  `json:"open_until,omitzero"`
	ProbeUntil time.Time  `json:"probe_until,omitzero"`
}

func (b *storedBreaker) closed() bool { return b.OpenUntil.IsZero() }

const breakerIndex = "breakers"

func breakerKey(tool *workspace.Tool) string { return "breaker:" + tool.ID() }

func putBreaker(r *run, state *snapshot, breaker storedBreaker) {
	tool := r.tool()
	breaker.Tool, breaker.Version = tool.Name, tool.Version.String()
	ttl := tool.Breaker.Window
	if !breaker.closed() {
		ttl = tool.Breaker.OpenFor + tool.Timeout + 24*time.Hour
	}
	state.put(breakerKey(r.tool()), session.Marshal(breaker), ttl).Index = breakerIndex
}

// passBreaker refuses the call while the breaker is open. Once the breaker is half open, it lets one call through as a probe.
func passBreaker(r *run) bool {
	if r.state.entry(breakerKey(r.tool())).Value == nil {
		return true
	}
	var breaker storedBreaker
	if r.state.read(breakerKey(r.tool()), &breaker); breaker.closed() {
		r.breakerHasFailures = breaker.Counts.sum().Failures > 0
		return true
	}
	now := r.decision.Now
	if now.Before(breaker.OpenUntil) || now.Before(breaker.ProbeUntil) {
		wait := breaker.OpenUntil.Sub(now)
		if wait <= 0 {
			wait = time.Second
		}
		r.stopForNow(decide.Unavailable, fmt.Sprintf("Try again in %s: %s has been failing, and is being left alone.", roughly(wait), r.tool().Name), wait)
		return false
	}
	breaker.ProbeUntil, r.probe = now.Add(r.tool().MaxTimeout+time.Second), true
	putBreaker(r, r.state, breaker)
	return true
}

// health is what the outcome of a call says about its tool.
type health int

const (
	healthy health = iota
	failing
	untested // the caller hung up, or the call could not be sent
)

func healthOf(ctx context.Context, failure *ToolError) health {
	switch {
	case failure == nil || ((failure.Reach == Errored || failure.Reach == Refused) && failure.Type != ToolRateLimited && failure.Type != ServiceDown):
		return healthy
	case ctx.Err() != nil, failure.unsendable():
		return untested
	}
	return failing
}

// updateBreaker counts a call, and opens or closes the breaker.
func updateBreaker(ctx context.Context, r *run, shown health) {
	if r.options.Unguarded || r.observing || r.cached != nil || r.detached {
		return
	}
	tool, tally, now := r.tool(), &toolGuard(r).tally, r.now()
	if !r.probe && (shown == untested || !tally.count(now, tool.Breaker.Window, shown == failing, r.breakerHasFailures)) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	tally.sharing.Lock()
	defer tally.sharing.Unlock()
	counts := tally.take()
	if !r.probe && len(counts) == 0 {
		return // Another call has already stored this call's count.
	}
	opened := false
	state := r.snapshotOf(breakerKey(r.tool()))
	err := state.update(ctx, func() error {
		var breaker storedBreaker
		state.read(breakerKey(r.tool()), &breaker)
		breaker.Counts = breaker.Counts.add(now, tool.Breaker.Window, counts...)
		opened = r.probe && shown == failing || !r.probe && breaker.closed() && counts.sum().Failures > 0 && breaker.Counts.trip(tool.Breaker)
		switch {
		case opened:
			putBreaker(r, state, storedBreaker{OpenUntil: now.Add(tool.Breaker.OpenFor)})
		case r.probe && shown == healthy:
			state.put(breakerKey(r.tool()), nil, 0)
		case r.probe:
			putBreaker(r, state, storedBreaker{OpenUntil: now})
		case breaker.closed():
			putBreaker(r, state, breaker)
		}
		return nil
	})
	if err != nil {
		r.options.Logger.Error("the breaker could not be stored", "tool", tool.ID(), "error", err)
	} else if opened || r.probe && shown == healthy {
		r.options.Logger.Warn("breaker changed", "tool", tool.ID(), "open", opened)
	}
}

// BreakerState is a breaker that is not closed.
type BreakerState struct {
	Tool, Version string
	HalfOpen      bool
}

// Breakers returns the breakers that are not closed.
func (e *Engine) Breakers(ctx context.Context) ([]BreakerState, error) {
	entries, err := e.options.Store.List(ctx, breakerIndex)
	var states []BreakerState
	for _, entry := range entries {
		var breaker storedBreaker
		if json.Unmarshal(entry.Value, &breaker) == nil && !breaker.closed() {
			states = append(states, BreakerState{Tool: breaker.Tool, Version: breaker.Version, HalfOpen: !e.now().Before(breaker.OpenUntil)})
		}
	}
	return states, err
}
