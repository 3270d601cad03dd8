package session

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Started is the step that Apply gets just before a call's tool runs. It is never the ending of a record.
const Started trace.Ending = "started"

// Apply updates the state for one step of a call. It is called once with Started, before the tool runs, and once
// with the call's ending and the changes that its result makes. It reports whether the session itself changed, as
// opposed to a total or label of a wider scope.
func Apply(s State, d *decide.Decision, step trace.Ending, changes []Change) (changed bool) {
	for _, change := range changes {
		if change.Label != "" {
			changed = s.takeResultLabel(change, origin(d), d.Now) || changed
		} else if change.To.owner = owner(d.Call); step == trace.Succeeded {
			s.store(change, d.Now)
			changed = true
		}
	}
	switch step {
	case Started:
		return s.start(d)
	case trace.NotReached, trace.Declined:
		// The call still counts as made, or a model could repeat a failing one for ever.
		return s.editTotals(d, Ledger.Remove) || changed
	case trace.Succeeded:
		return s.noteCalled(d.Tool.Name, owner(d.Call)) || changed
	case trace.MayHaveActed:
		return d.Tool.Permission != contract.Read && s.doubt(d.Tool.Name, doubts(s, d), d.Now) || changed
	}
	return changed
}

func (s State) start(d *decide.Decision) (changed bool) {
	if s.Workspace.Budget(d.Call.Caller.Agent).MaxRepeats > 0 {
		s.LastCall, s.Repeats, changed = decide.Fingerprint(d), s.Spent(d).Repeats+1, true
	}
	for _, label := range d.Brings {
		changed = s.takeLabel(label, origin(d), d.Now) || changed
	}
	for _, total := range d.Tool.Totals {
		if !slices.ContainsFunc(d.Addends, func(a decide.Addend) bool { return a.Total == total }) {
			// Only replay goes on with a call whose amount it cannot compute.
			s.TotalTable.set(total.Name, whole, Entry{Value: jsonvalue.NotRecorded, until: leavesWindow(total, d.Now)}, d.Now)
		}
	}
	return s.editTotals(d, Ledger.Add) || changed
}

func (s State) editTotals(d *decide.Decision, edit func(Ledger, time.Time, time.Duration, decimal.Decimal) Ledger) (changed bool) {
	for _, a := range d.Addends {
		if a.Amount.IsZero() {
			continue
		}
		if ledger, err := s.ledger(a, d.Now); err == nil {
			s.putLedger(a, edit(ledger, d.Now, a.Total.Window, a.Amount), d.Now)
			changed = changed || a.Total.Scope == contract.PerSession
		}
	}
	return changed
}

func (s *Session) store(change Change, now time.Time) {
	key := whole
	if change.Keyed {
		key = keyed(change.Key)
	}
	if !change.Skip {
		s.FactTable.set(change.Fact, key, change.To, now)
	}
}
