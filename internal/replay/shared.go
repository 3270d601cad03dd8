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
	// needed is set when a call can only be judged by reading this much further back.
	needed time.Duration

	accounts map[string]*account // by session.WideKey
	marks    map[string]mark     // likewise, or by ownerKey for all the keys of a total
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

// reaches reports whether the calls of a window are there, and else asks for them if they can be had.
func (s *shared) reaches(window time.Duration) bool {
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

// put sets an entry of a map that is made on first use: most sessions and lanes need none of theirs.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
