package prove

import (
	"math"
	"math/big"

	"github.com/shopspring/decimal"
)

// amount is a number as a total or a policy takes it: in ten-thousandths.
type amount struct {
	scaled string // the nearest whole number of them
	fits   string // a term: the amount is exactly scaled, with no remainder
}

func (e *encoder) eitherAmount(condition string, a, b *amount) *amount {
	return &amount{e.ite(intSort, condition, a.scaled, b.scaled), e.ite(boolSort, condition, a.fits, b.fits)}
}

func knownDouble(double float64) *dynamic {
	if math.IsInf(double, 0) {
		return of(otherKind)
	}
	written := decimal.NewFromFloat(double)
	d := dynamicDouble(rational(written.Rat()))
	if scaled := written.Shift(decimalPlaces); scaled.IsInteger() {
		d.amount = &amount{bigInteger(scaled.BigInt()), yes}
	}
	return d
}

func powerOfTen(exponent int32) string { return rational(decimal.New(1, exponent).Rat()) }

func (e *encoder) toReal(whole string) string {
	if n := integerOf(whole); n != nil {
		return rational(new(big.Rat).SetInt(n))
	}
	return e.apply(realSort, "to_real", whole)
}

// atMost says that the size of a real number, whatever its sign, is within a limit.
func (e *encoder) atMost(term, limit string) string {
	return e.test("<=", e.apply(realSort, "-", limit), term, limit)
}

func (e *encoder) magnitude(term string) string {
	return e.ite(realSort, e.test("<", term, "0.0"), e.apply(realSort, "-", term), term)
}

// anyDouble gives a value a free double, and returns its exact amount.
func (e *encoder) anyDouble(d *dynamic, fourPlaces bool) *amount {
	scaled, rest := e.declare(intSort), "0.0"
	if !fourPlaces {
		rest = e.declare(realSort)
		e.assert(e.atMost(rest, "0.5"))
	}
	d.real = e.apply(realSort, "*", powerOfTen(-decimalPlaces), e.apply(realSort, "+", e.toReal(scaled), rest))
	e.wantExact(e.and(e.same(rest, "0.0"), e.between(scaled, -999_999_999_999_999, 999_999_999_999_999)))
	return &amount{scaled, e.same(rest, "0.0")}
}

func (e *encoder) asReal(d *dynamic) string {
	if d.is[doubleKind] == no {
		return e.toReal(d.whole)
	} else if d.is[intKind] == no {
		return d.real
	}
	return e.ite(realSort, d.is[intKind], e.toReal(d.whole), d.real)
}

func (e *encoder) compareNumbers(operator string, a, b *dynamic) string {
	if a.is[doubleKind] == no && b.is[doubleKind] == no {
		return e.compare(operator, a.whole, b.whole)
	}
	return e.test(operator, e.asReal(a), e.asReal(b))
}

// pastDoubles says that an integer may be rounded on its way to a double.
func (e *encoder) pastDoubles(d *dynamic) string {
	return e.and(d.is[intKind], not(e.between(d.whole, -1<<53, 1<<53)))
}

func (e *encoder) mayBeInfinite(d *dynamic) string {
	if !d.mayOverflow {
		return no
	}
	return e.and(d.is[doubleKind], not(e.atMost(d.real, powerOfTen(30))))
}

// tooLargeToCompare covers the cases in which doubles do not compare as their decimals do.
func (e *encoder) tooLargeToCompare(a, b *dynamic) string {
	beside := func(whole, double *dynamic) string {
		return e.and(e.pastDoubles(whole), double.is[doubleKind], not(e.atMost(double.real, powerOfTen(15))))
	}
	return e.or(beside(a, b), beside(b, a), e.and(e.mayBeInfinite(a), e.mayBeInfinite(b)))
}

func (e *encoder) checked(whole string) *dynamic {
	return e.either(e.inRange(whole), dynamicInt(whole), of(failed))
}

func (e *encoder) arithmetic(operator string, a, b *dynamic) []branch {
	wholes := e.both(intKind, a, b)
	doubles := e.and(e.isNumber(a), e.isNumber(b), not(wholes))
	unsure := e.or(truth(operator == "%"), e.mayBeInfinite(a), e.mayBeInfinite(b))
	if operator == "/" && doubles != no {
		unsure = e.or(unsure, e.atMost(e.asReal(b), powerOfTen(-30)))
	}
	return []branch{
		{wholes, func() *dynamic { return e.wholeArithmetic(operator, a.whole, b.whole) }},
		giving(e.and(doubles, e.or(e.pastDoubles(a), e.pastDoubles(b))), of(failed)),
		e.leftFree(e.and(doubles, unsure), "the remainder of a double"),
		{e.and(doubles, truth(operator != "%")), func() *dynamic { return e.doubleArithmetic(operator, e.asReal(a), e.asReal(b)) }},
	}
}

func (e *encoder) wholeArithmetic(operator, a, b string) *dynamic {
	if operator != "/" && operator != "%" {
		return e.checked(e.apply(intSort, operator, a, b))
	}
	// CEL rounds towards zero, and div leaves a remainder that is not negative.
	quotient := e.ite(intSort, e.compare("<", a, "0"), e.apply(intSort, "-", e.apply(intSort, "div", e.apply(intSort, "-", a), b)), e.apply(intSort, "div", a, b))
	result := quotient
	if operator == "%" {
		result = e.apply(intSort, "-", a, e.apply(intSort, "*", b, quotient))
	}
	return e.either(e.and(not(e.same(b, "0")), e.inRange(quotient)), dynamicInt(result), of(failed))
}

// doubleArithmetic leaves the result free within the error that binary arithmetic can make:
// a few parts in 10^16 of its operands, and a little for those too small to be held in full.
func (e *encoder) doubleArithmetic(operator, a, b string) *dynamic {
	exact := e.apply(realSort, operator, a, b)
	scale := e.magnitude(exact)
	if operator == "+" || operator == "-" {
		scale = e.apply(realSort, "+", e.magnitude(a), e.magnitude(b))
	}
	d := dynamicDouble(e.declare(realSort))
	e.assert(e.atMost(e.apply(realSort, "-", d.real, exact), e.apply(realSort, "*", powerOfTen(-15), e.apply(realSort, "+", scale, "10.0"))))
	e.wantExact(e.same(d.real, exact))
	d.mayOverflow = true
	return d
}

func (e *encoder) numberFunction(name string, a *dynamic) []branch {
	parsed := e.leftFree(a.is[stringKind], name+"() of text")
	switch name {
	case "-", "math.abs":
		negated := e.cases(
			branch{a.is[intKind], func() *dynamic { return e.checked(e.apply(intSort, "-", a.whole)) }},
			branch{a.is[doubleKind], func() *dynamic {
				d := dynamicDouble(e.apply(realSort, "-", a.real))
				d.mayOverflow = a.mayOverflow
				return d
			}})
		return []branch{giving(e.and(truth(name != "-"), e.isNumber(a), e.compareNumbers(">=", a, dynamicInt("0"))), a), giving(yes, negated)}
	case "double":
		widened := dynamicDouble(e.toReal(a.whole))
		widened.amount = &amount{e.apply(intSort, "*", integer(decimalScale), a.whole), yes}
		return []branch{giving(a.is[doubleKind], a), e.leftFree(e.pastDoubles(a), "double()"), giving(a.is[intKind], widened), parsed}
	case "int":
		return []branch{giving(a.is[intKind], a), parsed, {a.is[doubleKind], func() *dynamic {
			size := e.apply(intSort, "to_int", e.magnitude(a.real))
			truncated := dynamicInt(e.ite(intSort, e.test("<", a.real, "0.0"), e.apply(intSort, "-", size), size))
			// Past 10^15 a double is not the decimal that it is written as, though it is close.
			large := dynamicInt(e.declare(intSort))
			e.assert(e.atMost(e.apply(realSort, "-", e.toReal(large.whole), a.real), "1024.0"))
			return e.cases(giving(e.atMost(a.real, powerOfTen(15)), truncated), giving(e.or(e.atMost(a.real, powerOfTen(18)), e.declare(boolSort)), large))
		}}}
	}
	return nil
}

// amountOf follows Expr.ForPolicy, which takes the error of binary arithmetic out of a double.
func (e *encoder) amountOf(d *dynamic) *amount {
	whole := &amount{e.apply(intSort, "*", integer(decimalScale), d.whole), yes}
	if d.is[doubleKind] == no {
		return whole
	}
	double := d.amount
	if double == nil {
		if e.amounts[d.real] == nil {
			e.amounts[d.real] = e.rounded(d.real)
		}
		double = e.amounts[d.real]
	}
	return e.eitherAmount(d.is[intKind], whole, double)
}

func (e *encoder) rounded(term string) *amount {
	a := &amount{e.declare(intSort), e.declare(boolSort)}
	rest := e.apply(realSort, "-", term, e.apply(realSort, "*", powerOfTen(-decimalPlaces), e.toReal(a.scaled)))
	tolerance := e.apply(realSort, "+", powerOfTen(-10), e.apply(realSort, "*", powerOfTen(-15), e.magnitude(term)))
	e.assert(e.atMost(rest, "0.00005"))
	e.assert(e.implies(a.fits, e.atMost(rest, tolerance)))
	e.assert(e.implies(e.or(e.same(rest, "0.0"), e.and(truth(e.fourPlaces), e.atMost(rest, powerOfTen(-10)))), a.fits))
	e.wantExact(e.same(rest, "0.0"))
	return a
}

// numberText is a number written as text. The solver knows only that equal numbers have equal texts.
func (e *encoder) numberText(d *dynamic) string {
	if e.digits == "" {
		e.digits = e.declare(stringSort, realSort)
	}
	value := e.asReal(d)
	term := e.apply(stringSort, e.digits, value)
	e.assert(not(e.same(term, `""`)))
	e.prefer(e.implies(d.is[intKind], e.same(term, e.apply(stringSort, "str.from_int", d.whole))))
	return term
}
