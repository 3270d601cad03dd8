package prove

import (
	"maps"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const plainTenant = "t1"

// plainCall is an ordinary call of a tool, from which examples differ only where they must.
func plainCall(tool *workspace.Tool, agent string) *policy.Request {
	context, ok := sample(tool.Cedar.Context, tool.Input.Shape).(jsonvalue.Object)
	if !ok {
		context = jsonvalue.Object{}
	}
	if tool.SQL != nil {
		context[tool.SQL.Argument], context[contract.QueryTypeName] = "SELECT 1", "read_only"
	}
	for _, total := range tool.Totals {
		if totals, ok := context[contract.TotalsName].(jsonvalue.Object); ok {
			totals[total.Name] = jsonvalue.Number("1")
		}
	}
	return &policy.Request{
		Agent: agent, User: "u1", Tenant: plainTenant, Roles: slices.Clone(tool.AllowedRoles[:min(1, len(tool.AllowedRoles))]),
		Now: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Context: context,
	}
}

func clone(r *policy.Request) *policy.Request {
	other := *r
	other.Context, _ = jsonvalue.Clone(r.Context).(jsonvalue.Object)
	other.Roles, other.Called, other.Tags = slices.Clone(r.Roles), slices.Clone(r.Called), maps.Clone(r.Tags)
	return &other
}

var plainValues = map[policy.Kind]any{
	policy.String: "a", policy.Long: jsonvalue.Number("1"), policy.Decimal: jsonvalue.Number("1"), policy.Boolean: false, policy.SetOf: []any{},
}

// sample makes a value that is likely to fit a schema or, where there is none, a type.
func sample(typ *policy.Type, shape *schema.Shape) any {
	if typ.Kind != policy.Record {
		if shape != nil {
			return shape.Example()
		}
		return jsonvalue.Clone(plainValues[typ.Kind])
	}
	object, ok := shape.Example().(jsonvalue.Object)
	if !ok {
		object = jsonvalue.Object{}
	}
	for name, attribute := range typ.Attributes {
		if !attribute.Optional && propertyOf(shape, name) == nil {
			object[name] = sample(attribute.Type, nil)
		}
	}
	return object
}
