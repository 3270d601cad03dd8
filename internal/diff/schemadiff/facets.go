package schemadiff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// facets is the combined meaning of some schemas, with $ref, allOf and nullable unions flattened.
type facets struct {
	schemas all // whose keywords hold for every value but null
	types   jsonvalue.Types
	values  map[string]jsonvalue.Types // the only valid values, as JSON; nil if there is no such list
	unions  []union
	others  []clause
	closed  bool // an undeclared property is refused, unless a schema allows it
}

// union is an anyOf or a oneOf.
type union struct {
	branches  all
	exclusive bool
}

// clause is a keyword that is only compared for sameness.
type clause struct {
	keyword string
	schemas []all
}

func facetsOf(schemas all) *facets {
	f := &facets{types: jsonvalue.AnyType}
	for _, s := range schemas {
		f.include(s, false)
	}
	return f
}

// include adds a schema, which need not hold for null if orNull is set.
func (f *facets) include(s *jsonschema.Schema, orNull bool) {
	if s == nil || slices.Contains(f.schemas, s) {
		return
	}
	f.schemas = append(f.schemas, s)
	f.restrict(s, orNull)
	f.others = append(f.others, clausesOf(s)...)
	for _, part := range slices.Concat(all{s.Ref}, s.AllOf) {
		f.include(part, orNull)
	}
	for _, u := range []union{{branches: s.AnyOf}, {branches: s.OneOf, exclusive: true}} {
		isNull := func(branch *jsonschema.Schema) bool { return schema.DeclaredTypes(branch) == jsonvalue.NullType }
		switch rest := slices.DeleteFunc(slices.Clone(u.branches), isNull); {
		case len(u.branches) == 0:
		case len(rest) == 1 && (!u.exclusive || len(u.branches) == 1 || len(u.branches) == 2 && shallowTypes(rest[0])&jsonvalue.NullType == 0):
			f.include(rest[0], orNull || len(u.branches) > 1)
		case orNull: // The union itself does not say that null is valid.
			f.unions = append(f.unions, union{append(slices.Clone(u.branches), nullSchema), u.exclusive})
		default:
			f.unions = append(f.unions, u)
		}
	}
}

var nullSchema = func() *jsonschema.Schema {
	var types jsonschema.Types
	types.Add("null")
	return &jsonschema.Schema{Types: &types}
}()

// shallowTypes returns the types that both a schema and the target of its $ref declare.
func shallowTypes(s *jsonschema.Schema) jsonvalue.Types {
	if s.Ref != nil {
		return schema.DeclaredTypes(s) & schema.DeclaredTypes(s.Ref)
	}
	return schema.DeclaredTypes(s)
}

// restrict applies type, enum and const.
func (f *facets) restrict(s *jsonschema.Schema, orNull bool) {
	types := schema.DeclaredTypes(s)
	for _, list := range schema.Choices(s) {
		values, listedTypes := map[string]jsonvalue.Types{}, jsonvalue.Types(0)
		if orNull {
			list = append(slices.Clone(list), nil)
		}
		for _, value := range list {
			text := string(jsonvalue.Canonical(value))
			if _, valid := f.values[text]; valid || f.values == nil {
				values[text], listedTypes = jsonvalue.TypeOf(value), listedTypes|jsonvalue.TypeOf(value)
			}
		}
		f.values, types = values, types&listedTypes
	}
	if orNull {
		types |= jsonvalue.NullType
	}
	f.types &= types
	maps.DeleteFunc(f.values, func(_ string, kind jsonvalue.Types) bool { return kind&f.types == 0 })
}

// sub returns the schema in a keyword's value, which may also be absent or a boolean.
func sub(keyword any) all {
	if s := schema.Of(keyword); s != nil {
		return all{s}
	}
	return nil
}

// clausesOf returns the subschemas that no other comparison takes in.
func clausesOf(s *jsonschema.Schema) (clauses []clause) {
	for step, child := range schema.Children(s) {
		c := clause{strings.TrimSpace(step.Keyword + " " + step.Name), []all{{child}}}
		switch step.Keyword {
		case "$ref", "allOf", "anyOf", "oneOf", "then", "else", "prefixItems", "items", "additionalItems", "properties", "additionalProperties":
			continue
		case "if":
			c.schemas = append(c.schemas, sub(s.Then), sub(s.Else))
		case "dependencies":
			c.keyword = "dependentSchemas " + step.Name
		case "contains":
			for i, bound := range []*int{s.MinContains, s.MaxContains} {
				if bound != nil {
					c.keyword += fmt.Sprintf(" at %s %d", []string{"least", "most"}[i], *bound)
				}
			}
		}
		clauses = append(clauses, c)
	}
	return clauses
}

// gather collects something from each schema, as a sorted set.
func (f *facets) gather(from func(*jsonschema.Schema) []string) []string {
	var items []string
	for _, s := range f.schemas {
		items = append(items, from(s)...)
	}
	slices.Sort(items)
	return slices.Compact(items)
}
