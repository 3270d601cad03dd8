package jsonvalue

import "strings"

// Types is a set of JSON Schema's types.
type Types uint8

const (
	NullType Types = 1 << iota
	BooleanType
	IntegerType
	FractionType
	StringType
	ArrayType
	ObjectType

	NumberType = IntegerType | FractionType
	AnyType    = ObjectType<<1 - 1
)

var typesByName = map[string]Types{
	"null": NullType, "boolean": BooleanType, "integer": IntegerType, "number": NumberType,
	"string": StringType, "array": ArrayType, "object": ObjectType,
}

func (t Types) String() string {
	switch t {
	case 0:
		return "nothing"
	case AnyType:
		return "anything"
	}
	var names []string
	for _, name := range []string{"string", "number", "integer", "boolean", "array", "object", "null"} {
		if t&TypeNamed(name) == TypeNamed(name) {
			names, t = append(names, name), t&^TypeNamed(name)
		}
	}
	return strings.Join(names, " or ")
}

// TypeNamed returns the type with one of JSON Schema's names; for another name, none.
func TypeNamed(name string) Types { return typesByName[name] }

// TypeOf returns a value's type. A whole number is an integer, however it is written.
func TypeOf(value any) Types {
	if number, ok := value.(Number); ok && Decimal(number).IsInteger() {
		return IntegerType
	}
	return TypeNamed(TypeName(value))
}
