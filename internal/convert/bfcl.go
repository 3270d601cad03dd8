package convert

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// typeNames maps the Python and Java names that BFCL uses, and Gemini's
// capitals, to JSON Schema's. The empty name is any type.
var typeNames = map[string]string{
	"object": "object", "dict": "object", "hashmap": "object",
	"array": "array", "tuple": "array", "list": "array", "arraylist": "array",
	"number": "number", "float": "number", "double": "number",
	"integer": "integer", "int": "integer", "long": "integer",
	"string": "string", "str": "string", "char": "string",
	"boolean": "boolean", "bool": "boolean",
	"any": "", "": "",
}

// standardTypes respells the types in a schema. A valid schema stays as it is.
func standardTypes(schema *source.Node) *source.Node {
	schema = mapSubschemas(schema, standardTypes)
	written := schema.Get("type")
	if !written.Is(source.String) {
		return schema
	}
	switch standard, known := typeNames[strings.ToLower(written.Text)]; {
	case !known || standard == written.Text && standard != "":
		return schema
	case standard == "":
		return without(schema, "type")
	default:
		return with(schema, "type", textNode(standard))
	}
}
