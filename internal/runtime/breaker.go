package runtime

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

// storedBreaker is a tool's breaker, for all gateways. There is none while the
// tool is healthy. It is closed, and counts calls, as long as OpenUntil is zero.
type storedBreaker struct {
	Tool       string     `json:"tool"`
	Version    string     `json:"version"`
	Counts     callCounts `json:"counts,omitempty"`
	OpenUntil  time.Time  `json:"open_until,omitzero"`
	ProbeUntil time.Time  `json:"probe_until,omitzero"`
}

func (b *storedBreaker) closed() bool { return b.OpenUntil.IsZero() }

const breakerIndex = "breakers"

func (f *flight) breakerKey() string { return "breaker:" + f.tool().ID() }

func (f *flight) putBreaker(state *snapshot, breaker storedBreaker) {
	tool := f.tool()
	breaker.Tool, breaker.Version = tool.Name, tool.Version.String()
	ttl := tool.Breaker.Window
	if !breaker.closed() {
		ttl = tool.Breaker.OpenFor + tool.Timeout + 24*time.Hour
	}
	state.put(f.breakerKey(), encode(breaker), ttl).Index = breakerIndex
}

// passBreaker refuses the call while the breaker is open, and makes it the one
// probe once it is half open.
func (f *flight) passBreaker() bool {
	if f.state.entry(f.breakerKey()).Value == nil {
		return true
	}
	var breaker storedBreaker
	if f.state.read(f.breakerKey(), &breaker); breaker.closed() {
		f.troubled = breaker.Counts.sum().Failures > 0
		return true
	}
	now := f.decision.Now
	if now.Before(breaker.OpenUntil) || now.Before(breaker.ProbeUntil) {
		wait := breaker.OpenUntil.Sub(now)
		if wait <= 0 {
			wait = time.Second
		}
		f.stopForNow(Unavailable, fmt.Sprintf("Try again in %s: %s has been failing, and is being left alone.", roughly(wait), f.tool().Name), wait)
		return false
	}
	breaker.ProbeUntil, f.probe = now.Add(f.tool().Timeout+time.Second), true
	f.putBreaker(f.state, breaker)
	return true
}

// health is what a call showed of its tool.
type health int

const (
	healthy health = iota
	failing
	untested // the caller hung up
)

func healthOf(ctx context.Context, failure *ToolError) health {
	switch {
	case failure == nil || (failure.Reach == Refused && failure.Type != ToolRateLimited && failure.Type != ServiceDown):
		return healthy
	case ctx.Err() != nil, failure.unsendable():
		return untested
	}
	return failing
}

// tellBreaker counts a call, and opens or closes the breaker.
func (f *flight) tellBreaker(ctx context.Context, shown health) {
	if f.options.Unguarded || f.cached != nil {
		return
	}
	tool, tally, now := f.tool(), &f.toolGuard().tally, f.now()
	if !f.probe && (shown == untested || !tally.count(now, tool.Breaker.Window, shown == failing, f.troubled)) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	tally.sharing.Lock()
	defer tally.sharing.Unlock()
	counts := tally.take()
	if !f.probe && len(counts) == 0 {
		return // Another call has stored them.
	}
	opened := false
	state := &snapshot{store: f.options.Store, keys: []string{f.breakerKey()}}
	err := state.update(ctx, func() error {
		var breaker storedBreaker
		state.read(f.breakerKey(), &breaker)
		breaker.Counts = breaker.Counts.add(now, tool.Breaker.Window, counts...)
		opened = f.probe && shown == failing || !f.probe && breaker.closed() && counts.sum().Failures > 0 && breaker.Counts.trip(tool.Breaker)
		switch {
		case opened:
			f.putBreaker(state, storedBreaker{OpenUntil: now.Add(tool.Breaker.OpenFor)})
		case f.probe && shown == healthy:
			state.put(f.breakerKey(), nil, 0)
		case f.probe:
			f.putBreaker(state, storedBreaker{OpenUntil: now})
		case breaker.closed():
			f.putBreaker(state, breaker)
		}
		return nil
	})
	if err != nil {
		f.options.Logger.Error("the breaker could not be stored", "tool", tool.ID(), "error", err)
	} else if opened || f.probe && shown == healthy {
		f.options.Logger.Warn("breaker changed", "tool", tool.ID(), "open", opened)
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
