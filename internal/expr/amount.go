package expr

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// DecimalPlaces is how many places Cedar's decimals have. They count ten-thousandths in 64 bits.
const DecimalPlaces = 4

// FitsCedar reports whether a number has no more places than that.
func FitsCedar(n decimal.Decimal) bool { return n.Shift(DecimalPlaces).IsInteger() }

// ForPolicy evaluates a derived value or an addend. CEL computes in binary, where
// 19.99 * 3.0 is 59.96999999999999; that error is taken out, or the call would be
// refused. Digits that the caller sent are never rounded away.
func (e *Expr) ForPolicy(scope *Scope) (any, error) {
	value, err := e.Value(scope)
	number, isNumber := value.(jsonvalue.Number)
	if err != nil || !isNumber || len(number) < len("0.0000000001") { // A shorter one cannot be within the tolerance.
		return value, err
	}
	computed := jsonvalue.Decimal(number)
	meant := computed.Round(DecimalPlaces)
	// The first is below the last place of a product of two amounts; the second is a few steps of a double.
	tolerance := decimal.Max(decimal.New(1, -10), computed.Abs().Shift(-15))
	if FitsCedar(computed) || computed.Sub(meant).Abs().GreaterThan(tolerance) || e.readsFinerArgument(scope) {
		return value, nil
	}
	return jsonvalue.Number(meant.String()), nil
}

func (e *Expr) readsFinerArgument(scope *Scope) bool {
	return slices.ContainsFunc(e.mentions, func(r Read) bool {
		if r.Variable != "args" {
			return false
		}
		if r.Name() == AnyIndex {
			return holdsFinerNumber(scope.Args)
		}
		return holdsFinerNumber(scope.Args[r.Name()])
	})
}

// holdsFinerNumber reports whether a value has a number with more places than Cedar's.
func holdsFinerNumber(value any) bool {
	return jsonvalue.Find(value, func(part any) bool {
		number, isNumber := part.(jsonvalue.Number)
		return isNumber && !FitsCedar(jsonvalue.Decimal(number))
	}) != nil
}
