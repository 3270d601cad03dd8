package runtime

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

// openBreaker is stored while a tool's breaker is not closed, so that all
// gateways leave the tool alone and only one probes it. Each counts failures
// for itself, which keeps a healthy call from writing to a key that all share.
type openBreaker struct {
	Tool       string    `json:"tool"`
	Version    string    `json:"version"`
	OpenUntil  time.Time `json:"open_until"`
	ProbeUntil time.Time `json:"probe_until,omitzero"`
}

const breakerIndex = "breakers"

func (f *flight) breakerKey() string { return "breaker:" + f.tool().ID() }

func (f *flight) putBreaker(state *snapshot, breaker openBreaker) {
	tool := f.tool()
	breaker.Tool, breaker.Version = tool.Name, tool.Version.String()
	state.put(f.breakerKey(), encode(breaker), tool.Breaker.OpenFor+tool.Timeout+24*time.Hour).Index = breakerIndex
}

// passBreaker refuses the call while the breaker is open, and makes it the one
// probe once it is half open.
func (f *flight) passBreaker() bool {
	var breaker openBreaker
	if !f.state.read(f.breakerKey(), &breaker) {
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
	case ctx.Err() != nil:
		return untested
	}
	return failing
}

// tellBreaker counts a call, and opens or closes the breaker.
func (f *flight) tellBreaker(ctx context.Context, shown health) {
	if f.options.Unguarded || f.cached != nil {
		return
	}
	tool, guard, now := f.tool(), f.toolGuard(), f.now()
	if !f.probe && (shown == untested || !guard.count(now, shown == failing, tool.Breaker)) {
		return
	}
	guard.forget()
	state := &snapshot{store: f.options.Store, keys: []string{f.breakerKey()}}
	err := state.update(context.WithoutCancel(ctx), func() error {
		switch {
		case shown == healthy:
			state.put(f.breakerKey(), nil, 0)
		case shown == untested:
			f.putBreaker(state, openBreaker{OpenUntil: now})
		case f.probe || state.entry(f.breakerKey()).Value == nil:
			f.putBreaker(state, openBreaker{OpenUntil: now.Add(tool.Breaker.OpenFor)})
		}
		return nil
	})
	if err != nil {
		f.options.Logger.Error("the breaker could not be stored", "tool", tool.ID(), "error", err)
	} else if shown != untested {
		f.options.Logger.Warn("breaker changed", "tool", tool.ID(), "open", shown == failing)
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
		var breaker openBreaker
		if json.Unmarshal(entry.Value, &breaker) == nil {
			states = append(states, BreakerState{Tool: breaker.Tool, Version: breaker.Version, HalfOpen: !e.now().Before(breaker.OpenUntil)})
		}
	}
	return states, err
}
