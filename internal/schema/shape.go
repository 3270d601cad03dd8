package schema

import (
	"cmp"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Shape is what a schema says for certain about a value, after $ref, allOf and unions with null are resolved. A
// recursive schema gives a cyclic shape.
type Shape struct {
	// Schemas are those that the value must satisfy whenever it is not null.
	Schemas []*jsonschema.Schema
	// Properties has every declared property, also one that only a branch declares.
	Properties map[string]*Shape
	Required   []string
	Items      *Shape // nil if the schema does not describe a list's items
	// Default is filled in for an absent property. One that fails its own schema is never used.
	Default *any

	types    jsonvalue.Types
	prefix   []*Shape // of a tuple's first items
	others   *Shape   // of undeclared properties
	tuple    bool     // the first items have schemas of their own
	open     bool     // undeclared properties are expressly allowed
	patterns []*pattern
}

// Names returns the declared properties in order.
func (s *Shape) Names() []string { return jsonvalue.Keys(s.Properties) }

// Type is the one JSON type, other than null, that the value can have; else "".
func (s *Shape) Type() string {
	for _, name := range []string{"string", "integer", "number", "boolean", "array", "object"} {
		if s.Only(jsonvalue.TypeNamed(name)) {
			return name
		}
	}
	return ""
}

// Nullable reports whether the value can be null.
func (s *Shape) Nullable() bool { return s.types&jsonvalue.NullType != 0 }

// Only reports whether a value that is not null must be of these types.
func (s *Shape) Only(types jsonvalue.Types) bool {
	return s != nil && s.types&^jsonvalue.NullType != 0 && s.types&^(jsonvalue.NullType|types) == 0
}

// Item returns the shape of a list's items, or nil if the schema does not describe them.
func (s *Shape) Item() *Shape {
	if s == nil {
		return nil
	}
	return s.Items
}

func (s *Shape) position(i int) *Shape {
	if i >= len(s.prefix) {
		return nil
	}
	return s.prefix[i]
}

// Property returns the shape of a field, declared or not, or nil if the schema does not describe it.
func (s *Shape) Property(name string) *Shape {
	if s == nil {
		return nil
	}
	if declared := s.Properties[name]; declared != nil {
		return declared
	}
	return s.others
}

// accepts reports whether the schema declares a property, or expressly allows it.
func (s *Shape) accepts(name string, clock *patternClock) bool {
	return s.Properties[name] != nil || s.open || slices.ContainsFunc(s.patterns, func(p *pattern) bool { return p.match(name, clock) })
}

func (s *Shape) acceptsInTime(name string) (accepted bool) {
	defer func() { _ = recover() }() // Only a slowPattern can be raised here.
	return s.accepts(name, nil)
}

// Missing follows a dotted path, through lists. It returns the first name that
// the schema cannot have, with the names that it does have there.
func (s *Shape) Missing(path []string) (missing string, known []string) {
	for i, name := range path {
		for range jsonvalue.MaxDepth {
			if s.Items != nil {
				s = s.Items
			}
		}
		if s.Properties[name] != nil {
			s = s.Properties[name]
		} else if freeForm := i > 0 && len(s.Properties) == 0 && s.types&(jsonvalue.ObjectType|jsonvalue.ArrayType) != 0; freeForm || s.acceptsInTime(name) {
			break
		} else {
			return name, s.Names()
		}
	}
	return "", nil
}

// Types returns the types that the value can have. A nil shape rules out none.
func (s *Shape) Types() jsonvalue.Types {
	if s == nil {
		return jsonvalue.AnyType
	}
	return s.types
}

// Double reports whether expressions see even a whole number here as a double.
func (s *Shape) Double() bool { return s.Only(jsonvalue.NumberType) && !s.Only(jsonvalue.IntegerType) }

// At returns the shape at the end of a path that an expression reads, or nil if nothing is certain about the value
// there.
func (s *Shape) At(steps []string) *Shape {
	for _, name := range steps {
		switch {
		case s == nil:
		case name != AnyIndex:
			s = s.Properties[name]
		case s.Type() == "array" && !s.tuple:
			s = s.Items
		default:
			return nil
		}
	}
	return s
}

// AnyIndex is a step to a list's item, or to a field whose name is computed.
const AnyIndex = ""

// Tuple reports whether the first items have schemas of their own.
func (s *Shape) Tuple() bool { return s.tuple }

// Open reports whether the schema expressly allows properties that it does not declare.
func (s *Shape) Open() bool { return s.open || len(s.patterns) > 0 }

// NamesAt returns the declared properties of the object at a place in a value.
func (s *Shape) NamesAt(place jsonvalue.Path) []string {
	for _, name := range place {
		if s = cmp.Or(s.Properties[name], s.Items); s == nil {
			return nil
		}
	}
	return s.Names()
}
