package jsonvalue

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// Number is a JSON number as it was written.
type Number = json.Number

// MaxNumber bounds both the length of a number and its exponent, because exact
// arithmetic on 1e9999999 takes minutes.
const MaxNumber = 400

// CheckNumber refuses a number past MaxNumber.
func CheckNumber(n Number) error {
	if len(n) > MaxNumber {
		return fmt.Errorf("a number is past the limit of %d characters", MaxNumber)
	}
	if at := strings.IndexAny(string(n), "eE"); at >= 0 {
		if exponent, err := strconv.Atoi(string(n[at+1:])); err != nil || exponent > MaxNumber || exponent < -MaxNumber {
			return fmt.Errorf("a number's exponent is past the limit of %d", MaxNumber)
		}
	}
	return nil
}

// Decimal returns the exact value of a number that Parse accepted.
func Decimal(n Number) decimal.Decimal {
	return decimal.RequireFromString(string(n))
}

// Int returns n if it is whole and fits, however it is written: 10, 10.0, 1e1.
func Int(n Number) (int64, bool) {
	if !strings.ContainsAny(string(n), ".eE") {
		whole, err := strconv.ParseInt(string(n), 10, 64)
		return whole, err == nil
	}
	exact := Decimal(n)
	if !exact.IsInteger() {
		return 0, false
	}
	whole := exact.BigInt()
	return whole.Int64(), whole.IsInt64()
}

// Float returns n if a double holds it: the double's shortest decimal form equals n.
func Float(n Number) (float64, bool) {
	double, err := strconv.ParseFloat(string(n), 64)
	if err != nil || math.IsInf(double, 0) {
		return 0, false
	}
	const alwaysExactDigits = 15
	if len(n) <= alwaysExactDigits && !strings.ContainsAny(string(n), "eE") {
		return double, true
	}
	return double, decimal.NewFromFloat(double).Equal(Decimal(n))
}

// FromInt writes a whole number.
func FromInt(whole int64) Number { return Number(strconv.FormatInt(whole, 10)) }
