package session

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Ledger holds one running total.
type Ledger []LedgerEntry

// LedgerEntry is an amount and when it was added, in milliseconds.
type LedgerEntry struct {
	At     int64           `json:"at,omitzero"`
	Amount decimal.Decimal `json:"amount"`

	// These are for a label.
	Until   int64             `json:"until,omitzero"`
	From    string            `json:"from,omitzero"`
	Unknown jsonvalue.Unknown `json:"-"`
}

// ledgerDetail limits the size of a ledger. When a ledger grows too long, its window is cut into this many
// intervals, and the entries of each interval are merged under the latest of their times. An amount may then leave
// the window a little late, but never early.
const ledgerDetail = 256

// within returns the entries in the window that ends now; all of them if it is 0.
func (l Ledger) within(now time.Time, window time.Duration) Ledger {
	if window == 0 {
		return l
	}
	return l[l.after(now.Add(-window).UnixMilli()):]
}

// after returns the index of the first entry that is later than a time. Entries are sorted by time.
func (l Ledger) after(at int64) int {
	return sort.Search(len(l), func(i int) bool { return l[i].At > at })
}

// Sum adds up the amounts in the window that ends now; all of them if it is 0.
func (l Ledger) Sum(now time.Time, window time.Duration) decimal.Decimal {
	// Adding decimals allocates, so the usual amounts are added as ten-thousandths.
	const places = 4
	sum, small := decimal.Zero, int64(0)
	for _, entry := range l.within(now, window) {
		if exponent := entry.Amount.Exponent(); exponent <= 0 && exponent >= -places && entry.Amount.NumDigits() <= 10 {
			small += entry.Amount.CoefficientInt64() * int64(math.Pow10(int(places+exponent)))
		} else {
			sum = sum.Add(entry.Amount)
		}
	}
	return sum.Add(decimal.New(small, -places))
}

// Add returns the ledger with an amount added, and what has left the window dropped. Like
// append, it may use the ledger's spare capacity, so whoever shares a ledger must clip it.
func (l Ledger) Add(now time.Time, window time.Duration, amount decimal.Decimal) Ledger {
	added := LedgerEntry{At: now.UnixMilli(), Amount: amount}
	if window == 0 {
		added.Amount = l.Sum(now, 0).Add(amount)
		return Ledger{added}
	}
	live := l.within(now, window)
	at := live.after(added.At)
	if at < len(live) {
		live = slices.Clip(live) // The entries that move may be shared.
	}
	live = slices.Insert(live, at, added)
	if len(live) <= 2*ledgerDetail {
		return live
	}
	width := max(1, window.Milliseconds()/ledgerDetail)
	merged := Ledger{live[0]}
	for _, entry := range live[1:] {
		if last := &merged[len(merged)-1]; last.At/width == entry.At/width {
			*last = LedgerEntry{At: entry.At, Amount: last.Amount.Add(entry.Amount)}
		} else {
			merged = append(merged, entry)
		}
	}
	return merged
}

// Remove returns the ledger without an amount that was added at that time.
func (l Ledger) Remove(added time.Time, window time.Duration, amount decimal.Decimal) Ledger {
	// A merge may have moved the amount to a later entry, but by one interval at most. Any entry after
	// that belongs to another call.
	latest := added.Add(window / ledgerDetail).UnixMilli()
	at := slices.IndexFunc(l, func(entry LedgerEntry) bool {
		return (window == 0 || (entry.At >= added.UnixMilli() && entry.At <= latest)) && entry.Amount.GreaterThanOrEqual(amount)
	})
	if at < 0 {
		return l
	}
	l = slices.Clone(l)
	l[at].Amount = l[at].Amount.Sub(amount)
	return l
}
