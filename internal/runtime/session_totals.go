package runtime

import (
	"errors"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

func (a Addend) inSession() bool { return a.Total.Scope == contract.PerSession }

// name hashes the key, which may be a sensitive argument.
func (a Addend) name() string {
	if a.Key == "" {
		return a.Total.Name
	}
	return a.Total.Name + ":" + digest(a.Key)
}

// maxTotalKeys bounds the keys of one total in a session, which is stored as a whole.
const maxTotalKeys = 10_000

// errTotalFull refuses a new key. Forgetting an old one would give it a new allowance.
var errTotalFull = errors.New("the total is past the limit of 10,000 keys in one session")

// SumWith returns one of the session's totals, with the addend included.
func (s *Session) SumWith(d *Decision, a Addend) (decimal.Decimal, error) {
	ledger, known := s.Totals[a.name()]
	if !known && !a.Amount.IsZero() {
		if live, _ := s.keysOf(d, a.Total); live >= maxTotalKeys {
			return decimal.Zero, errTotalFull
		}
	}
	return ledger.Sum(d.Now, a.Total.Window).Add(a.Amount), nil
}

// keysOf counts a total's keys that hold something, and names the rest, once the session may be short of room.
func (s *Session) keysOf(d *Decision, total *contract.Total) (live int, empty []string) {
	if len(s.Totals) < maxTotalKeys {
		return 0, nil
	}
	for name, ledger := range s.Totals {
		switch {
		case !strings.HasPrefix(name, total.Name+":"):
		case ledger.Sum(d.Now, total.Window).IsZero():
			empty = append(empty, name)
		default:
			live++
		}
	}
	return live, empty
}

func (s *Session) setTotal(a Addend, ledger Ledger) {
	if s.Totals == nil {
		s.Totals = map[string]Ledger{}
	}
	s.Totals[a.name()] = ledger
}
