package schemadiff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// facets is what some schemas say together, once $ref, allOf and nullable unions are seen through.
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
		isNull := func(branch *jsonschema.Schema) bool { return ownTypes(branch) == jsonvalue.NullType }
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

func ownTypes(s *jsonschema.Schema) jsonvalue.Types {
	if s.Bool != nil && !*s.Bool {
		return 0
	} else if s.Types == nil {
		return jsonvalue.AnyType
	}
	var types jsonvalue.Types
	for _, name := range s.Types.ToStrings() {
		types |= jsonvalue.TypeNamed(name)
	}
	return types
}

// shallowTypes is ownTypes, with those of the schema that it refers to.
func shallowTypes(s *jsonschema.Schema) jsonvalue.Types {
	if s.Ref != nil {
		return ownTypes(s) & ownTypes(s.Ref)
	}
	return ownTypes(s)
}

// restrict applies type, enum and const.
func (f *facets) restrict(s *jsonschema.Schema, orNull bool) {
	var lists [][]any
	if s.Enum != nil {
		lists = append(lists, s.Enum.Values)
	}
	if s.Const != nil {
		lists = append(lists, []any{*s.Const})
	}
	types := ownTypes(s)
	for _, list := range lists {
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

// sub is the schema in a keyword that may also be absent, a boolean or a list.
func sub(keyword any) all {
	switch keyword := keyword.(type) {
	case *jsonschema.Schema:
		if keyword != nil {
			return all{keyword}
		}
	case bool:
		return all{booleans[keyword]}
	}
	return nil
}

var booleans = map[bool]*jsonschema.Schema{true: {Bool: new(true)}, false: {Bool: new(false)}}

func clausesOf(s *jsonschema.Schema) (clauses []clause) {
	add := func(keyword string, schemas ...all) {
		if len(schemas[0]) > 0 {
			clauses = append(clauses, clause{keyword, schemas})
		}
	}
	add("not", sub(s.Not))
	add("if", sub(s.If), sub(s.Then), sub(s.Else))
	add("propertyNames", sub(s.PropertyNames))
	add("unevaluatedProperties", sub(s.UnevaluatedProperties))
	add("unevaluatedItems", sub(s.UnevaluatedItems))
	add("$recursiveRef", sub(s.RecursiveRef))
	if s.DynamicRef != nil {
		add("$dynamicRef", sub(s.DynamicRef.Ref))
	}
	if s.Contains != nil {
		keyword := "contains"
		for i, bound := range []*int{s.MinContains, s.MaxContains} {
			if bound != nil {
				keyword += fmt.Sprintf(" at %s %d", []string{"least", "most"}[i], *bound)
			}
		}
		add(keyword, sub(s.Contains))
	}
	for pattern, schema := range s.PatternProperties {
		add("patternProperties "+pattern.String(), sub(schema))
	}
	for name, schema := range s.DependentSchemas {
		add("dependentSchemas "+name, sub(schema))
	}
	for name, dependency := range s.Dependencies {
		add("dependentSchemas "+name, sub(dependency))
	}
	slices.SortFunc(clauses, func(a, b clause) int { return strings.Compare(a.keyword, b.keyword) })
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
