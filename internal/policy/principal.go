package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"
)

// byRoles caches the principal's attributes for one list of roles.
type byRoles struct {
	roles      []string
	attributes types.Record
}

// principal returns the principal's attributes. Most rules read only the user's roles, and then the attributes of
// the last call are reused if its roles were the same.
func (p *Program) principal(plan *plan, r *Request) (types.Record, *badValue) {
	if last := plan.lastPrincipal.Load(); last != nil && slices.Equal(last.roles, r.Roles) {
		return last.attributes, nil
	}
	attributes, bad := p.convertPrincipal(&plan.needs.principal, r)
	if plan.rolesOnly {
		plan.lastPrincipal.Store(&byRoles{slices.Clone(r.Roles), attributes})
	}
	return attributes, bad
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
			value = userRecord(field, r)
		case "called":
			value = stringSet(r.Called)
		case "labels":
			value = stringSet(r.Labels)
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

func userRecord(selected *selection, r *Request) types.Record {
	wanted := func(name string) bool { return selected.whole || selected.find(name) != nil }
	user := types.RecordMap{}
	if wanted("id") {
		user["id"] = types.String(r.User)
	}
	if wanted("tenant") {
		user["tenant"] = types.String(r.Tenant)
	}
	if wanted("roles") {
		user["roles"] = stringSet(r.Roles)
	}
	return types.NewRecord(user)
}

func stringSet(texts []string) types.Set {
	values := make([]types.Value, len(texts))
	for i, text := range texts {
		values[i] = types.String(text)
	}
	return types.NewSet(values...)
}
