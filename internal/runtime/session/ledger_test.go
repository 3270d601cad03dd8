package session

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
)

func TestAddingToALedgerChangesNoEarlierCopyOfIt(t *testing.T) {
	const window = time.Hour
	start, one := time.UnixMilli(1e12), decimal.NewFromInt(1)
	copies := []Ledger{nil}
	for n := range 3 * ledgerDetail { // Every third amount comes out of order, and the last ones are merged.
		at := start.Add(time.Duration(n-2*(n%3/2)) * time.Second)
		copies = append(copies, copies[n].Add(at, window, decimal.NewFromInt(int64(n))))
	}
	for n, ledger := range copies {
		if got, want := ledger.Sum(start, window).IntPart(), int64(n*(n-1)/2); got != want {
			t.Fatalf("the copy with %d amounts holds %d, not %d", n, got, want)
		}
	}
	held := MemoryLedgers{"total": copies[5][:4]}
	if held.Ledger("total").Add(start.Add(time.Minute), window, one); copies[5].Sum(start, window).IntPart() != 10 {
		t.Error("adding to a shared ledger overwrote another's entry")
	}
}
