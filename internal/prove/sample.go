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

const plainUser, plainTenant = "u1", "t1"

var plainTime = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// plainCall is an ordinary call, from which examples differ only where they must.
func plainCall(m move) *policy.Request {
	tool := m.tool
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
	for id, ownership := range map[string]*contract.Ownership{plainUser: tool.Owner, plainTenant: tool.Tenant} {
		if ownership == nil || len(ownership.Value.Argument()) != 1 {
			continue
		}
		if name := ownership.Value.Argument()[0]; tool.Input.Shape.Properties[name] != nil && tool.Input.Shape.Properties[name].Fits(id) {
			context[name] = id
		}
	}
	return &policy.Request{
		Agent: m.agent, User: plainUser, Tenant: plainTenant, Roles: slices.Clone(tool.AllowedRoles[:min(1, len(tool.AllowedRoles))]),
		Now: plainTime, Context: context,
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

// splitContext parts what the model sends from what the contract computes.
func splitContext(tool *workspace.Tool, context jsonvalue.Object) (args, computed jsonvalue.Object) {
	args, computed = maps.Clone(context), jsonvalue.Object{}
	for _, name := range tool.Reserved() {
		computed[name] = args[name]
		delete(args, name)
	}
	return args, computed
}
