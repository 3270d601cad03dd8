package replay

import (
	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// namedSum is one of the sums that a record states.
type namedSum struct {
	total string
	sum   decimal.Decimal
}

// appendSums adds the numbers in a record's totals.
func appendSums(sums []namedSum, totals jsonvalue.Raw) []namedSum {
	if !jsonvalue.Valid(totals) {
		return sums
	}
	reader := jsonvalue.NewReader(string(totals))
	for name := range reader.Members() {
		if value := reader.Next().JSON; jsonvalue.Raw(value[:1]).Kind() == '0' {
			sums = append(sums, namedSum{name, jsonvalue.Decimal(jsonvalue.Number(value))})
		}
	}
	return sums
}

// recordedSum returns the sum that the record's decision saw, if it has one.
func (s *replayer) recordedSum(total *contract.Total) (sum decimal.Decimal, stated bool) {
	for _, named := range s.recordedSums {
		if named.total == total.Name {
			return named.sum, true
		}
	}
	return sum, false
}
