package runtime

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func (c Caller) sessionKey(id string) string    { return c.key("session", sessionOf(c, id)) }
func (c Caller) usageKey(traceID string) string { return c.key("usage", c.Agent, traceID) }
func (c Caller) monthKey(now time.Time) string  { return c.key("month", now.Format("2006-01")) }

// totalKey names a total that is wider than a session.
func (c Caller) totalKey(a Addend) string {
	switch a.Total.Scope {
	case contract.PerTenant:
		c.User = ""
	case contract.Global:
		c.Tenant, c.User = "", ""
	}
	return c.key("total", a.Total.Scope, a.Total.Name, a.Key)
}

func countsTrace(budget settings.Budget) bool {
	return budget.MaxCalls > 0 || budget.MaxDuration > 0 || budget.MaxTokens > 0
}

// newSnapshot lists what the call will read, so that one load fetches it all.
// The session is always first.
func (f *flight) newSnapshot() *snapshot {
	d, caller := f.admitted, f.call.Caller
	s := &snapshot{store: f.options.Store, keys: append(make([]string, 0, 4), caller.sessionKey(f.call.SessionID))}
	if countsTrace(d.Budget()) {
		s.want(caller.usageKey(f.call.TraceID))
	}
	if d.Budget().MonthlyTokens > 0 {
		s.want(caller.monthKey(d.Now))
	}
	if d.problems != nil {
		return s
	}
	if !f.options.Unguarded {
		s.want(f.breakerKey())
	}
	if d.RequestID != "" {
		s.want(f.requestKey())
	}
	if f.mayConfirm() {
		s.want(f.approvalKey())
	}
	for _, total := range d.Tool.Totals {
		if total.Scope == contract.PerSession {
			continue
		}
		// A key that rests on facts cannot be foreseen, and costs a second load.
		guess := *d
		guess.scope = d.newScope(d.Now, stored{flight: f, Session: &Session{}})
		if addend, err := guess.addend(total); err == nil {
			s.want(caller.totalKey(addend))
		}
	}
	return s
}

func (f *flight) sessionKey() string { return f.state.keys[0] }

// stored is the Knowledge that a snapshot holds.
type stored struct {
	flight *flight
	*Session
}

func (k stored) Spent(d *Decision) trace.BudgetUsed {
	f := k.flight
	spent := trace.BudgetUsed{Repeats: k.RepeatsOf(d)}
	if countsTrace(d.Budget()) {
		usage := f.usage(d.Now)
		spent.Calls, spent.Tokens, spent.DurationMS = usage.Calls, usage.Tokens, usage.Elapsed(d.Now)
	}
	if d.Budget().MonthlyTokens > 0 {
		var month Usage
		f.state.read(f.call.Caller.monthKey(d.Now), &month)
		spent.MonthlyTokens = month.Tokens
	}
	return spent
}

// usage is the trace's usage, less any time that this call has waited for a person.
func (f *flight) usage(now time.Time) Usage {
	var usage Usage
	f.state.read(f.call.Caller.usageKey(f.call.TraceID), &usage)
	if f.admitted.problems == nil && f.mayConfirm() {
		if approval := f.storedApproval(now); approval != nil {
			usage.waited(approval.CreatedAt, now)
		}
	}
	return usage
}

func (k stored) Sum(d *Decision, a Addend) (decimal.Decimal, error) {
	if a.inSession() {
		return k.SumWith(d, a)
	}
	return k.flight.ledger(a).Sum(d.Now, a.Total.Window).Add(a.Amount), nil
}

func (f *flight) ledger(a Addend) Ledger {
	var ledger Ledger
	f.state.read(f.call.Caller.totalKey(a), &ledger)
	return ledger
}

// putLedger keeps a total for as long as its window, or for ever if it has none.
func (f *flight) putLedger(a Addend, ledger Ledger) {
	ttl := a.Total.Window
	if ttl > 0 {
		ttl += time.Minute // for gateways whose clocks differ
	}
	f.state.put(f.call.Caller.totalKey(a), encode(ledger), f.lifetime(ttl))
}

// touchEvery is how often a session that is in use but unchanged is written,
// as a part of its time to live.
const touchEvery = 10

// putSession writes a changed session, and returns the change's stamp.
func (f *flight) putSession(session *Session) stamp {
	session.Touched = f.now().UnixMilli()
	if session.Epoch == 0 {
		session.Epoch = session.Touched
	}
	change := session.stampChange()
	ttl := f.ws.Settings.State.SessionTTL
	f.state.put(f.sessionKey(), session.encode(), f.heldLifetime(ttl+ttl/touchEvery, session.Held))
	return change
}
