package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Derived is a value that the contract computes for policies.
type Derived struct {
	Name  string
	Type  string
	Value *expr.Expr
	When  *expr.Expr // nil: always
	Fix   string     // for the model, when the value cannot be computed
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
	if kind := n.Get("type"); kind.Is(source.List) && len(kind.Items) == 1 && kind.Items[0].Text == expr.TypeString {
		derived.Type = expr.TypeStrings
	} else {
		derived.Type = r.Choice(kind, "", expr.TypeString, expr.TypeInteger, expr.TypeNumber, expr.TypeBoolean, expr.TypeStrings)
	}
	derived.Value = r.expr(n.Get("value"), expr.AnyValue)
	derived.When = r.expr(n.Get("when"), expr.Condition)
	derived.Fix = strings.TrimSpace(r.String(n.Get("fix")))
	derived.Value.CheckType(r.Reader, derived.Type)
	return derived
}

// Compute returns the value, or nil where `when` is false.
func (d *Derived) Compute(scope *expr.Scope) (any, error) {
	if applies, err := d.When.Holds(scope); err != nil || !applies {
		return nil, err
	}
	value, err := d.Value.ForPolicy(scope)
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
		return want == expr.TypeNumber || (want == expr.TypeInteger && whole)
	case []any:
		return want == expr.TypeStrings && !slices.ContainsFunc(value, func(item any) bool { return !hasType(item, expr.TypeString) })
	}
	return jsonvalue.TypeName(value) == want
}
