package session

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// State is everything that a caller's calls read and change: one session, and the totals of wider scopes. It
// implements decide.Knowledge, but of the budget it tracks only max_repeats.
type State struct {
	*Session
	Workspace *workspace.Workspace
	Caller    decide.Caller
	Wide      Ledgers // if nil, the totals of wider scopes are unknown
}

// Ledgers holds the totals of users, tenants and everyone.
type Ledgers interface {
	Ledger(key string) Ledger
	PutLedger(key string, ledger Ledger, window time.Duration)
}

// MemoryLedgers implements Ledgers in memory.
type MemoryLedgers map[string]Ledger

// Ledger implements Ledgers.
func (m MemoryLedgers) Ledger(key string) Ledger { return slices.Clip(m[key]) }

// PutLedger implements Ledgers.
func (m MemoryLedgers) PutLedger(key string, ledger Ledger, _ time.Duration) { m[key] = ledger }

// Facts returns what the session remembers.
func (s State) Facts(call *decide.Call) decide.Facts {
	return &facts{table: &s.FactTable, keyed: s.Workspace.KeyedFacts, owner: owner(call)}
}

// Spent counts the identical calls that came right before this one.
func (s State) Spent(d *decide.Decision) (spent trace.BudgetUsed) {
	if s.Workspace.Budget(d.Call.Caller.Agent).MaxRepeats > 0 && s.LastCall == decide.Fingerprint(d) {
		spent.Repeats = s.Repeats
	}
	return spent
}

// Sum returns a total with the addend included.
func (s State) Sum(d *decide.Decision, a decide.Addend) (decimal.Decimal, error) {
	ledger, err := s.ledger(a, d.Now)
	sum := ledger.Sum(d.Now, a.Total.Window).Add(a.Amount)
	if a.Total.Scope != contract.PerSession && s.TotalTable.Stored > 0 {
		// What the session added before the total's scope was widened still counts.
		earlier, _ := s.TotalTable.get(a.Total.Name, sessionKey(a))
		sum = sum.Add(earlier.Ledger.Sum(d.Now, a.Total.Window))
	}
	return sum, err
}

// WideKey names a total that is wider than a session.
func WideKey(caller decide.Caller, a decide.Addend) string {
	switch a.Total.Scope {
	case contract.PerTenant:
		caller.User = ""
	case contract.Global:
		caller.Tenant, caller.User = "", ""
	}
	return caller.Key("total", a.Total.Scope, a.Total.Name, a.Key)
}

// sessionKey hashes a total's key, which may be a sensitive argument.
func sessionKey(a decide.Addend) string {
	if a.Key == "" {
		return keyed("")
	}
	return keyed(decide.Digest(a.Key))
}

func (s State) ledger(a decide.Addend, now time.Time) (Ledger, error) {
	switch {
	case a.Total.Scope == contract.PerSession:
		entry, _ := s.TotalTable.get(a.Total.Name, sessionKey(a))
		if unknown, ok := entry.Value.(jsonvalue.Unknown); ok && (entry.until == 0 || entry.until >= now.UnixMilli()) {
			return nil, unknown
		}
		return slices.Clip(entry.Ledger), nil
	case s.Wide == nil:
		return nil, jsonvalue.NotRecorded
	}
	return s.Wide.Ledger(WideKey(s.Caller, a)), nil
}

func (s State) putLedger(a decide.Addend, ledger Ledger, now time.Time) {
	if a.Total.Scope == contract.PerSession {
		s.TotalTable.set(a.Total.Name, sessionKey(a), Entry{Ledger: ledger, until: leavesWindow(a.Total, now)}, now)
	} else if s.Wide != nil {
		s.Wide.PutLedger(WideKey(s.Caller, a), ledger, a.Total.Window)
	}
}

// leavesWindow returns when an amount that is added now stops counting. It adds a minute, since
// gateways' clocks may differ.
func leavesWindow(total *contract.Total, now time.Time) int64 {
	if total.Window == 0 {
		return 0
	}
	return now.Add(total.Window + time.Minute).UnixMilli()
}
