package tools

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/schema"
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
func standardTypes(n *source.Node) *source.Node {
	n = schema.MapSubschemas(n, standardTypes)
	written := n.Get("type")
	if !written.Is(source.String) {
		return n
	}
	switch standard, known := typeNames[strings.ToLower(written.Text)]; {
	case !known || standard == written.Text && standard != "":
		return n
	case standard == "":
		return n.Without("type")
	default:
		return n.With("type", source.NewText(standard))
	}
}
