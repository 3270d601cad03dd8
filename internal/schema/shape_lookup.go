package schema

import "github.com/dogwood-cli/dogwood/internal/jsonvalue"

// Types returns the types that the value can have. A nil shape rules out none.
func (s *Shape) Types() jsonvalue.Types {
	if s == nil {
		return jsonvalue.AnyType
	}
	return s.types
}

// Double reports whether expressions see even a whole number here as a double.
func (s *Shape) Double() bool { return s.Only(jsonvalue.NumberType) && !s.Only(jsonvalue.IntegerType) }

// Others returns the shape of undeclared properties; nil if it is not said.
func (s *Shape) Others() *Shape { return s.others }

// At follows a Reference's steps. It returns nil if nothing is certain of the value there.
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
