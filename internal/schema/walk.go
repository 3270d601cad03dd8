package schema

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Role says how a subschema applies to the value that its parent describes.
type Role uint8

// The roles, which can be combined.
const (
	Conjunct    Role = 1 << iota // it holds for the value too
	Alternative                  // it is one branch of a union
	Conditional                  // it holds for the value in some cases
	Test                         // the value or its parts are tested against it, but need not satisfy it
	Item                         // it describes items of a list
	Property                     // it describes properties of an object
	Definition                   // it applies only where something refers to it
)

// roles has every keyword whose value holds schemas, or refers to one.
var roles = map[string]Role{
	"$ref": Conjunct, "allOf": Conjunct, "anyOf": Alternative, "oneOf": Alternative,
	"then": Conditional, "else": Conditional, "dependentSchemas": Conditional, "dependencies": Conditional,
	"$dynamicRef": Conditional, "$recursiveRef": Conditional,
	"not": Test, "if": Test, "contains": Test | Item, "propertyNames": Test | Property,
	"prefixItems": Item, "items": Item, "additionalItems": Item, "unevaluatedItems": Item,
	"properties": Property, "patternProperties": Property, "additionalProperties": Property, "unevaluatedProperties": Property,
	"$defs": Definition, "definitions": Definition, "contentSchema": Definition,
}

// Step leads from a schema to one directly inside it.
type Step struct {
	Keyword string
	Name    string // under a keyword that holds a map of schemas
	Index   int    // under one that holds a list
}

// Role returns the role of the subschema.
func (s Step) Role() Role { return roles[s.Keyword] }

// Children yields the subschemas of a compiled schema, in a fixed order.
func Children(s *jsonschema.Schema) iter.Seq2[Step, *jsonschema.Schema] {
	return func(yield func(Step, *jsonschema.Schema) bool) {
		if s == nil {
			return
		}
		more := true
		add := func(keyword, name string, value any) {
			list, _ := value.([]*jsonschema.Schema)
			for i, child := range list {
				more = more && yield(Step{Keyword: keyword, Index: i}, child)
			}
			if child, _ := value.(*jsonschema.Schema); child != nil {
				more = more && yield(Step{Keyword: keyword, Name: name}, child)
			}
		}
		for _, k := range []struct {
			keyword string
			value   any
		}{
			{"$ref", s.Ref}, {"allOf", s.AllOf}, {"anyOf", s.AnyOf}, {"oneOf", s.OneOf}, {"not", s.Not},
			{"if", s.If}, {"then", s.Then}, {"else", s.Else}, {"$recursiveRef", s.RecursiveRef},
			{"prefixItems", s.PrefixItems}, {"items", s.Items}, {"items", s.Items2020}, {"additionalItems", s.AdditionalItems},
			{"unevaluatedItems", s.UnevaluatedItems}, {"contains", s.Contains}, {"propertyNames", s.PropertyNames},
			{"additionalProperties", s.AdditionalProperties}, {"unevaluatedProperties", s.UnevaluatedProperties},
		} {
			add(k.keyword, "", k.value)
		}
		if s.DynamicRef != nil {
			add("$dynamicRef", "", s.DynamicRef.Ref)
		}
		for _, name := range jsonvalue.Keys(s.Properties) {
			add("properties", name, s.Properties[name])
		}
		for _, name := range jsonvalue.Keys(s.DependentSchemas) {
			add("dependentSchemas", name, s.DependentSchemas[name])
		}
		for _, name := range jsonvalue.Keys(s.Dependencies) {
			add("dependencies", name, s.Dependencies[name])
		}
		for _, p := range slices.SortedFunc(maps.Keys(s.PatternProperties), func(a, b jsonschema.Regexp) int { return strings.Compare(a.String(), b.String()) }) {
			add("patternProperties", p.String(), s.PatternProperties[p])
		}
	}
}

// alongside returns the subschemas with one of the roles that apply to the same value as s.
func alongside(s *jsonschema.Schema, wanted Role) (found []*jsonschema.Schema) {
	for step, child := range Children(s) {
		if role := step.Role(); role&wanted != 0 && role&(Item|Property) == 0 {
			found = append(found, child)
		}
	}
	return found
}

// Items returns the schemas of a tuple's first items, and of the rest, in any draft.
func Items(s *jsonschema.Schema) (first []*jsonschema.Schema, rest *jsonschema.Schema) {
	if tuple, ok := s.Items.([]*jsonschema.Schema); ok {
		return tuple, Of(s.AdditionalItems)
	}
	return s.PrefixItems, cmp.Or(Of(s.Items), s.Items2020)
}

// Of returns the schema in a keyword that may also be absent, or a boolean.
func Of(keyword any) *jsonschema.Schema {
	if allowed, ok := keyword.(bool); ok {
		return booleans[allowed]
	}
	s, _ := keyword.(*jsonschema.Schema)
	return s
}

var booleans = map[bool]*jsonschema.Schema{true: {Bool: new(true)}, false: {Bool: new(false)}}

// DeclaredTypes returns the types that a schema's own type keyword allows.
func DeclaredTypes(s *jsonschema.Schema) jsonvalue.Types {
	switch {
	case s.Bool != nil && !*s.Bool:
		return 0
	case s.Types == nil || s.Types.IsEmpty():
		return jsonvalue.AnyType
	}
	return union(s.Types.ToStrings(), jsonvalue.TypeNamed)
}

// Choices returns a schema's enum and its const, if it has them. A value must be in each.
func Choices(s *jsonschema.Schema) (lists [][]any) {
	if s.Enum != nil {
		lists = append(lists, s.Enum.Values)
	}
	if s.Const != nil {
		lists = append(lists, []any{*s.Const})
	}
	return lists
}
