package expr

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// DecimalPlaces is how many places Cedar's decimals have. They count ten-thousandths in 64 bits.
const DecimalPlaces = 4

// FitsCedar reports whether a number has at most DecimalPlaces decimal places.
func FitsCedar(n decimal.Decimal) bool { return n.Shift(DecimalPlaces).IsInteger() }

// ForPolicy evaluates a derived value, or an amount to add to a total. CEL computes in binary, where 19.99 * 3.0 is
// 59.96999999999999. ForPolicy rounds that error away, since Cedar could not hold the number and the call would be
// refused. It never rounds away digits that the caller sent.
func (e *Expr) ForPolicy(scope *Scope) (any, error) {
	value, err := e.Value(scope)
	number, isNumber := value.(jsonvalue.Number)
	if err != nil || !isNumber || len(number) < len("0.0000000001") { // A shorter one cannot be within the tolerance.
		return value, err
	}
	computed := jsonvalue.Decimal(number)
	meant := computed.Round(DecimalPlaces)
	// The tolerance is the larger of two bounds. 1e-10 is below the last decimal place of a product of two amounts,
	// and the relative bound is a few rounding steps of a double.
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
