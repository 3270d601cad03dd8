package expr

import (
	"math"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/env"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/stdlib"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/shopspring/decimal"
)

// arithmetic has the operators that take an integer beside a double. JSON does not keep the
// two apart, so with CEL's own rules a price of 20 would fail where one of 20.5 works.
var arithmetic = map[string]func(a, b ref.Val) ref.Val{
	operators.Add:      operatorOf(traits.Adder.Add),
	operators.Subtract: operatorOf(traits.Subtractor.Subtract),
	operators.Multiply: operatorOf(traits.Multiplier.Multiply),
	operators.Divide:   operatorOf(traits.Divider.Divide),
	operators.Modulo:   remainder,
}

func operatorOf[T any](method func(T, ref.Val) ref.Val) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		if operand, ok := a.(T); ok {
			return method(operand, b)
		}
		return types.MaybeNoSuchOverloadErr(a)
	}
}

// standardLibrary is CEL's own, with that arithmetic and list.sum().
func standardLibrary() []cel.EnvOption {
	replaced := env.NewLibrarySubset()
	options := []cel.EnvOption{cel.StdLib(cel.StdLibSubset(replaced)), cel.Function("sum",
		cel.MemberOverload("list_sum", []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType, cel.UnaryBinding(sum)))}
	for _, function := range stdlib.Functions() {
		name, apply := function.Name(), arithmetic[function.Name()]
		if apply == nil {
			continue
		}
		replaced.AddExcludedFunctions(&env.Function{Name: name})
		// The result is dyn so that it can be compared with either kind of number by ==.
		overloads := []cel.FunctionOpt{
			cel.Overload(name+"int_double", []*cel.Type{cel.IntType, cel.DoubleType}, cel.DynType),
			cel.Overload(name+"double_int", []*cel.Type{cel.DoubleType, cel.IntType}, cel.DynType),
			cel.SingletonBinaryBinding(func(a, b ref.Val) ref.Val { return mixed(apply, a, b) }),
		}
		if name == operators.Modulo {
			overloads = append(overloads, cel.Overload("modulo_double", []*cel.Type{cel.DoubleType, cel.DoubleType}, cel.DoubleType))
		}
		for _, overload := range function.OverloadDecls() {
			overloads = append(overloads, cel.Overload(overload.ID(), overload.ArgTypes(), overload.ResultType()))
		}
		options = append(options, cel.Function(name, overloads...))
	}
	return options
}

// mixed applies an operator. If one operand is an integer and the other a double, it converts the integer, or fails
// if the conversion would round it.
func mixed(apply func(a, b ref.Val) ref.Val, a, b ref.Val) ref.Val {
	operands := [2]ref.Val{a, b}
	for i, operand := range operands {
		if whole, ok := operand.(types.Int); ok && operands[1-i].Type() == types.DoubleType {
			if whole > 1<<53 || whole < -1<<53 {
				return types.WrapErr(errInexact)
			}
			operands[i] = types.Double(whole)
		}
	}
	return apply(operands[0], operands[1])
}

// asWritten returns the decimal that a finite number is written as.
func asWritten(value ref.Val) (decimal.Decimal, bool) {
	switch value := value.(type) {
	case types.Int:
		return decimal.NewFromInt(int64(value)), true
	case types.Double:
		if double := float64(value); !math.IsInf(double, 0) && !math.IsNaN(double) {
			return decimal.NewFromFloat(double), true
		}
	}
	return decimal.Zero, false
}

// remainder works on doubles as they are written, so that 0.3 % 0.1 is 0.
func remainder(a, b ref.Val) ref.Val {
	x, finite := asWritten(a)
	if y, _ := asWritten(b); finite && a.Type() == types.DoubleType && !y.IsZero() {
		return types.Double(x.Mod(y).InexactFloat64())
	}
	return operatorOf(traits.Modder.Modulo)(a, b)
}

// sum adds numbers as they are written, so that [0.1, 0.2].sum() is 0.3. It is an integer if they all are.
func sum(list ref.Val) ref.Val {
	total, whole := decimal.Zero, true
	for items := list.(traits.Lister).Iterator(); items.HasNext() == types.True; {
		item := items.Next()
		number, ok := asWritten(item)
		if !ok {
			return types.ValOrErr(item, "sum() adds finite numbers, and the list holds %s", item.Type().TypeName())
		}
		total, whole = total.Add(number), whole && item.Type() == types.IntType
	}
	if !whole {
		return types.Double(total.InexactFloat64())
	}
	if !total.BigInt().IsInt64() {
		return types.NewErr("integer overflow")
	}
	return types.Int(total.IntPart())
}
