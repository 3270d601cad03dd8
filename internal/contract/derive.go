package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// The types of derived values; a total is one of the two numeric ones.
const (
	TypeString  = "string"
	TypeInteger = "integer"
	TypeNumber  = "number"
	TypeBoolean = "boolean"
	TypeStrings = "[string]"
)

// Derived is a value that the contract computes for policies.
type Derived struct {
	Name  string
	Type  string
	Value *Expr
	When  *Expr  // nil: always
	Fix   string // for the model, when the value cannot be computed
}

func (r *reader) derived(field source.Field) *Derived {
	n := field.Value
	derived := &Derived{Name: field.Name}
	if !n.Is(source.Map) {
		r.Expected(n, "a map", "write {type: string, value: EXPRESSION}")
		return derived
	}
	r.Map(n, "type", "value", "when", "fix")
	r.Require(n, "type", "value")
	if kind := n.Get("type"); kind.Is(source.List) && len(kind.Items) == 1 && kind.Items[0].Text == TypeString {
		derived.Type = TypeStrings
	} else {
		derived.Type = r.Choice(kind, "", TypeString, TypeInteger, TypeNumber, TypeBoolean, TypeStrings)
	}
	derived.Value = r.expr(n.Get("value"), anyValue)
	derived.When = r.expr(n.Get("when"), condition)
	derived.Fix = strings.TrimSpace(r.String(n.Get("fix")))
	r.checkType(derived.Value, derived.Type)
	return derived
}

// Compute returns the value, or nil where `when` is false.
func (d *Derived) Compute(scope *Scope) (any, error) {
	if applies, err := d.When.Holds(scope); err != nil || !applies {
		return nil, err
	}
	value, err := d.Value.forPolicy(scope)
	if err != nil {
		return nil, err
	}
	if !hasType(value, d.Type) {
		return nil, fmt.Errorf("its type is %s, not %s", jsonvalue.TypeName(value), d.Type)
	}
	return value, nil
}

func hasType(value any, want string) bool {
	switch value := value.(type) {
	case jsonvalue.Number:
		_, whole := jsonvalue.Int(value)
		return want == TypeNumber || (want == TypeInteger && whole)
	case []any:
		return want == TypeStrings && !slices.ContainsFunc(value, func(item any) bool { return !hasType(item, TypeString) })
	}
	return jsonvalue.TypeName(value) == want
}
