package replay

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// A record states the sums that its decision saw. Those sums include calls that replay was not given, and they are
// exact even where the order of parallel calls is unknown. Today's sum is therefore the recorded sum, corrected by
// the difference between what the replayed calls add today and what they added then. If there is no recorded sum,
// or it is no longer valid, the sum is rebuilt from the calls.

// account is one total of a user, a tenant or everyone.
type account struct {
	today session.Ledger
	// then is what the same calls added when they were recorded. Until diverged is set, it is equal
	// to today and is not kept.
	then     session.Ledger
	diverged bool
	// stated is the latest sum that a record gave, without the amount of that record's own call.
	stated *statement
}

type statement struct {
	sum    decimal.Decimal
	at     time.Time
	ledger session.Ledger // the account's asThen at that time
}

func (a *account) asThen() session.Ledger {
	if a.diverged {
		return a.then
	}
	return a.today
}

// mark says until when, in milliseconds, a total's recorded sums are invalid, and until when it cannot be rebuilt.
type mark struct {
	notAsRecorded, notRebuilt int64
	why                       missingData
}

func ownerKey(caller decide.Caller, total *contract.Total) string {
	return session.WideKey(caller, decide.Addend{Total: total, Key: "\x00"})
}

// mark notes that, for one window from now, a total's recorded sums are invalid, or it cannot be rebuilt, or both.
func (s *replayer) mark(key string, total *contract.Total, asRecorded, rebuilt bool, why missingData) {
	until := int64(math.MaxInt64)
	if total.Window > 0 {
		until = int64(s.record.Timestamp) + total.Window.Milliseconds()
	}
	m := s.shared.marks[key]
	if asRecorded {
		m.notAsRecorded = until
	}
	if rebuilt {
		m.notRebuilt, m.why = until, why
	}
	put(&s.shared.marks, key, m)
}

func (s *replayer) marked(key string, total *contract.Total) (notAsRecorded bool, notRebuilt *missingData) {
	if len(s.shared.marks) == 0 {
		return false, nil
	}
	for _, key := range [...]string{key, ownerKey(s.Caller, total)} {
		m, now := s.shared.marks[key], int64(s.record.Timestamp)
		if notAsRecorded = notAsRecorded || now < m.notAsRecorded; now < m.notRebuilt {
			notRebuilt = &m.why
		}
	}
	return notAsRecorded, notRebuilt
}

func entryOf(total *contract.Total) graph.Entry {
	return graph.Entry{Variable: graph.Totals, Name: total.Name}
}

// addsAsThen reports whether the record's call adds to a total today what it did at the time.
func (s *replayer) addsAsThen(d *decide.Decision, total *contract.Total) bool {
	onFacts := total.Add.ReadsVariable(graph.Facts) || total.Key.ReadsVariable(graph.Facts)
	return s.ws.Graph.IsCurrent(d.Tool, entryOf(total), s.record.Definitions) && (!onFacts || !s.diverged)
}

// Sum implements decide.Knowledge.
func (s *replayer) Sum(d *decide.Decision, a decide.Addend) (decimal.Decimal, error) {
	if a.Total.Scope != contract.PerSession {
		sum, missing := s.wideSum(d, a)
		if missing == nil {
			return sum, nil
		}
		put(&s.missing, entryOf(a.Total), *missing)
		return sum, jsonvalue.NotRecorded
	}
	sum, err := s.State.Sum(d, a)
	if errors.Is(err, jsonvalue.NotRecorded) && !s.diverged && s.addsAsThen(d, a.Total) {
		if recorded, stated := s.recordedSum(a.Total); stated {
			return recorded, nil
		}
	}
	return sum, err
}

func (s *replayer) wideSum(d *decide.Decision, a decide.Addend) (decimal.Decimal, *missingData) {
	key, window := session.WideKey(s.Caller, a), a.Total.Window
	account := s.shared.account(key)
	notAsRecorded, notRebuilt := s.marked(key, a.Total)
	recorded, stated := s.recordedSum(a.Total)
	asThen := s.addsAsThen(d, a.Total)
	if stated && asThen && !notAsRecorded {
		if account.diverged {
			recorded = decimal.Max(a.Amount, recorded.Add(account.today.Sum(d.Now, window)).Sub(account.then.Sum(d.Now, window)))
		}
		return recorded, nil
	}
	whole := s.shared.coversWindow(window)
	if notRebuilt != nil {
		return decimal.Zero, notRebuilt
	}
	sum, _ := s.State.Sum(d, a) // Only a session's own totals can fail.
	if last := account.stated; last != nil {
		// opening is the part of the recorded sum that no replayed call explains. It has no timestamp, so replay
		// cannot tell when it leaves the window.
		opening := last.sum.Sub(last.ledger.Sum(last.at, window))
		if window == 0 {
			return decimal.Max(a.Amount, sum.Add(opening)), nil
		} else if !opening.IsZero() && d.Now.Sub(last.at) < window {
			return sum, &earlierCalls
		}
		return sum, nil
	}
	if whole {
		return sum, nil
	}
	owner := ownerKey(s.Caller, a.Total)
	if stated && recorded.GreaterThan(s.shared.added[owner].Add(a.Amount)) {
		s.mark(owner, a.Total, false, true, earlierCalls)
		return sum, &earlierCalls
	}
	if _, counted := s.record.Definitions[entryOf(a.Total).String()]; counted && !stated {
		return sum, &earlierCalls // A gateway kept this total, but the record does not give its value.
	}
	return sum, nil
}

// followTotals notes what a call added to the wide totals at the time. It comes just
// before today's ending is applied.
func (s *replayer) followTotals(d *decide.Decision, today trace.Ending) {
	r := s.record
	ran := r.Ending != trace.Refused && !undecided(r)
	for _, total := range d.Tool.Totals {
		if total.Scope == contract.PerSession {
			continue
		}
		recorded, stated := s.recordedSum(total)
		_, defined := r.Definitions[entryOf(total).String()]
		counted := ran && (stated || defined || r.WorkspaceDigest == "" || s.background)
		same := counted == (today != trace.Refused) && (!counted || r.Ending.GivesBack() == today.GivesBack())
		i := slices.IndexFunc(d.Addends, func(a decide.Addend) bool { return a.Total == total })
		if i < 0 {
			if counted || today != trace.Refused {
				s.mark(ownerKey(s.Caller, total), total, !same, today != trace.Refused, unknownAmount)
			}
			continue
		}
		a, asThen := d.Addends[i], s.background || s.addsAsThen(d, total)
		key := session.WideKey(s.Caller, a)
		account := s.shared.account(key)
		if notAsRecorded, _ := s.marked(key, total); stated && asThen && !notAsRecorded && !s.background {
			account.stated = &statement{recorded.Sub(a.Amount), d.Now, account.asThen()}
		}
		if counted && (!asThen || s.background) && !s.shared.whole {
			owner := ownerKey(s.Caller, total)
			put(&s.shared.added, owner, s.shared.added[owner].Add(a.Amount))
		}
		if counted && !asThen {
			s.mark(ownerKey(s.Caller, total), total, true, false, missingData{})
		}
		if !same && !account.diverged {
			account.then, account.diverged = slices.Clip(account.today), true
		}
		if counted && account.diverged {
			account.then = account.then.Add(d.Now, total.Window, a.Amount)
		}
		if counted && r.Ending.GivesBack() {
			s.shared.whenEnded(r, func() { account.then = account.then.Remove(d.Now, total.Window, a.Amount) })
		}
	}
}

// withEffects returns the decision with all the amounts and labels of its call, even if a refusal came
// before they were computed.
func (s *replayer) withEffects(d *decide.Decision) *decide.Decision {
	if d.Code == decide.OK || len(d.Tool.Totals)+len(d.Tool.Labels) == 0 || d.Arguments == nil {
		return d
	}
	d = decide.Informed(d, d.Now, s.State)
	scope := &expr.Scope{Variables: d.Variables}
	d.Addends, d.Brings = nil, decide.LabelsOf(d.Tool.Contract, scope)
	for _, total := range d.Tool.Totals {
		if a, err := decide.AddendOf(total, scope); err == nil {
			d.Addends = append(d.Addends, a)
		}
	}
	return d
}

// doubtTotals marks as unknown the totals that a call may or may not have added to. It returns the decision without
// those amounts, because session.Apply makes a total unknown if the decision has no amount for it.
func (s *replayer) doubtTotals(d *decide.Decision) *decide.Decision {
	for _, total := range d.Tool.Totals {
		key := ownerKey(s.Caller, total)
		if i := slices.IndexFunc(d.Addends, func(a decide.Addend) bool { return a.Total == total }); i >= 0 {
			if key = session.WideKey(s.Caller, d.Addends[i]); d.Addends[i].Amount.IsZero() {
				continue
			}
		}
		if put(&s.missing, entryOf(total), earlierDoubt); total.Scope != contract.PerSession {
			s.mark(key, total, true, true, earlierDoubt)
		}
	}
	without := *d
	without.Addends = slices.DeleteFunc(slices.Clone(d.Addends), func(a decide.Addend) bool { return !a.Amount.IsZero() })
	return &without
}

// todaysSums returns the record's sums as they are today, for an update.
func (s *replayer) todaysSums(d *decide.Decision) jsonvalue.Object {
	sums := jsonvalue.Object{}
	for _, a := range d.Addends {
		if _, stated := s.recordedSum(a.Total); stated {
			if sum, err := s.Sum(d, a); err == nil {
				sums[a.Total.Name] = jsonvalue.Number(sum.String())
			}
		}
	}
	return sums
}
