package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// shared is what the sessions of one lane have in common, under one workspace.
type shared struct {
	history
	// needed is how far back the log must be read to judge some call, or 0 if enough has been read.
	needed time.Duration

	accounts map[string]*account // by session.WideKey
	marks    map[string]mark     // by session.WideKey, or by ownerKey for all the keys of a total
	added    map[string]decimal.Decimal
	brought  map[string]bool // by labelKey
	requests map[[4]string]request
	tokens   map[[3]string]int64 // by tenant, user and month
	due      []dueEffect         // by time
}

// dueEffect is what a call does to other sessions when it ends.
type dueEffect struct {
	at    trace.Millis
	apply func()
}

// coversWindow reports whether all the calls in a window have been read. If the log can be read further back, it
// also sets needed, so that the pass starts again with more history.
func (s *shared) coversWindow(window time.Duration) bool {
	window = cmp.Or(window, forEver)
	if window > s.lookBack && s.more {
		s.needed = max(s.needed, window)
	}
	return s.whole && window <= s.lookBack
}

// whenEnded applies an effect before the first call that began after a record's call had ended.
func (s *shared) whenEnded(r *trace.Record, apply func()) {
	at := r.Timestamp + trace.Millis(r.ExecutionDurationMS)
	i, _ := slices.BinarySearchFunc(s.due, at+1, func(e dueEffect, at trace.Millis) int { return cmp.Compare(e.at, at) })
	s.due = slices.Insert(s.due, i, dueEffect{at, apply})
}

func (s *shared) advance(to trace.Millis) {
	for len(s.due) > 0 && (s.due[0].at <= to || to == 0) {
		s.due[0].apply()
		s.due = s.due[1:]
	}
}

// Ledger implements session.Ledgers.
func (s *shared) Ledger(key string) session.Ledger { return s.account(key).today }

// PutLedger implements session.Ledgers.
func (s *shared) PutLedger(key string, ledger session.Ledger, _ time.Duration) {
	s.account(key).today = ledger
}

func (s *shared) account(key string) *account {
	found := s.accounts[key]
	if found == nil {
		found = &account{}
		put(&s.accounts, key, found)
	}
	return found
}

// put sets an entry of a map, and makes the map on first use. Most sessions and lanes never use their maps.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
