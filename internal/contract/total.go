package contract

import (
	"fmt"
	"math"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// These are the scopes that a total can be kept in.
const (
	PerSession = "session"
	PerUser    = "user"
	PerTenant  = "tenant"
	Global     = "global"
)

// Total is a running sum that policies read.
type Total struct {
	Name   string
	Type   string // expr.TypeInteger or expr.TypeNumber
	Add    *expr.Expr
	Key    *expr.Expr // nil: one total
	Scope  string
	Window time.Duration // 0 means that nothing ever leaves the total
	Pos    source.Position
}

func (r *reader) total(field source.Field) *Total {
	n := field.Value
	total := &Total{Name: field.Name, Pos: field.Pos}
	if !n.Is(source.Map) {
		r.Expected(n, "a map", "write {add: EXPRESSION}")
		return total
	}
	r.Map(n, "type", "add", "key", "scope", "window")
	r.Require(n, "add")
	total.Type = r.Choice(n.Get("type"), expr.TypeInteger, expr.TypeInteger, expr.TypeNumber)
	total.Window = r.Duration(n.Get("window"), 0)
	scope := PerSession
	if total.Window > 0 { // A cap for a day must not start over with each conversation.
		scope = PerUser
	}
	total.Scope = r.Choice(n.Get("scope"), scope, PerSession, PerUser, PerTenant, Global)
	total.Add, total.Key = r.expr(n.Get("add"), expr.AnyValue), r.expr(n.Get("key"), expr.AnyValue)
	total.Add.CheckType(r.Reader, total.Type)
	return total
}

// SameAs reports whether two tools mean the same total by one name.
func (t *Total) SameAs(other *Total) bool {
	return t.Type == other.Type && t.Scope == other.Scope && t.Window == other.Window && (t.Key == nil) == (other.Key == nil)
}

// Addend returns what a call adds. The error is an *ArgumentError if that is
// negative, or more precise than the total.
func (t *Total) Addend(scope *expr.Scope) (decimal.Decimal, error) {
	value, err := t.Add.ForPolicy(scope)
	if err != nil {
		return decimal.Zero, err
	}
	number, ok := value.(jsonvalue.Number)
	if !ok {
		return decimal.Zero, fmt.Errorf("it adds a value of type %s, not a number", jsonvalue.TypeName(value))
	}
	addend := jsonvalue.Decimal(number)
	switch {
	case addend.IsNegative():
		return addend, t.refuse("a number that is not negative")
	case t.Type == expr.TypeInteger && !addend.IsInteger():
		return addend, t.refuse("a whole number")
	case !expr.FitsCedar(addend):
		return addend, t.refuse("a number with at most four decimal places")
	}
	return addend, nil
}

// Holds returns an *ArgumentError if the sum is past what a policy can read.
func (t *Total) Holds(sum decimal.Decimal) error {
	largest := decimal.New(math.MaxInt64, 0)
	if t.Type == expr.TypeNumber {
		largest = largest.Shift(-expr.DecimalPlaces)
	}
	if sum.GreaterThan(largest) {
		return t.refuse("a smaller number")
	}
	return nil
}

func (t *Total) refuse(want string) error {
	if path := t.Add.Argument(); path != nil && len(t.Add.Mentions()) == 1 {
		return schema.SetTo(path, want)
	}
	return &schema.ArgumentError{Fix: fmt.Sprintf("Change the arguments so that they add %s to %s.", want, t.Name)}
}
