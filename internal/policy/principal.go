package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"
)

// byRoles is the principal's attributes for one list of roles.
type byRoles struct {
	roles      []string
	attributes types.Record
}

// principal uses the last call's attributes again if the rules read only the
// user's roles, as most do, and those are the same.
func (p *Program) principal(plan *plan, r *Request) (types.Record, *badValue) {
	if !plan.rolesOnly {
		return p.convertPrincipal(&plan.needs.principal, r)
	}
	last := plan.lastPrincipal.Load()
	if last == nil || !slices.Equal(last.roles, r.Roles) {
		user := types.NewRecord(types.RecordMap{"roles": stringSet(r.Roles)})
		last = &byRoles{slices.Clone(r.Roles), types.NewRecord(types.RecordMap{"user": user})}
		plan.lastPrincipal.Store(last)
	}
	return last.attributes, nil
}

// convertPrincipal makes the selected attributes of the calling agent.
func (p *Program) convertPrincipal(selected *selection, r *Request) (types.Record, *badValue) {
	if len(selected.fields) == 0 {
		return types.Record{}, nil
	}
	attributes := make(types.RecordMap, len(selected.fields))
	for _, field := range selected.fields {
		var value types.Value
		switch field.name {
		case "user":
			user := types.RecordMap{"id": types.String(r.User), "tenant": types.String(r.Tenant)}
			if field.whole || field.find("roles") != nil {
				user["roles"] = stringSet(r.Roles)
			}
			value = types.NewRecord(user)
		case "called":
			value = stringSet(r.Called)
		case "now":
			value = types.NewDatetime(r.Now)
		case "vars":
			value = p.compiler.vars
			if r.Vars != nil {
				var bad *badValue
				if value, bad = field.record(r.Vars, p.compiler.principal.Attributes["vars"].Type); bad != nil {
					return types.Record{}, bad.under("vars")
				}
			}
		}
		attributes[types.String(field.name)] = value
	}
	return types.NewRecord(attributes), nil
}

func stringSet(texts []string) types.Set {
	values := make([]types.Value, len(texts))
	for i, text := range texts {
		values[i] = types.String(text)
	}
	return types.NewSet(values...)
}
