package gateway

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// shownSchema returns the outputSchema that an MCP client is shown.
// Clients reject a result that does not fit it, so it keeps only the constraints that still hold after masking and truncation.
// Those drop fields and items, shorten strings, and may replace any value except the root with a string.
func shownSchema(schema any) jsonvalue.Object {
	shown := loosen(schema)
	shown["type"] = "object"
	return shown
}

func loosen(value any) jsonvalue.Object {
	schema, _ := value.(jsonvalue.Object)
	loose := jsonvalue.Object{}
	for _, note := range []string{"title", "description"} {
		if text, ok := schema[note].(string); ok {
			loose[note] = text
		}
	}
	if schema["$ref"] != nil {
		return loose // Older drafts of JSON Schema ignore the keywords next to $ref.
	}
	switch types := schema["type"].(type) {
	case string:
		loose["type"] = orString([]any{types})
	case []any:
		loose["type"] = orString(types)
	}
	if properties, ok := schema["properties"].(jsonvalue.Object); ok {
		each := jsonvalue.Object{}
		for name, property := range properties {
			each[name] = loosen(property)
		}
		loose["properties"] = each
	}
	if items, ok := schema["items"].(jsonvalue.Object); ok && schema["prefixItems"] == nil {
		loose["items"] = loosen(items)
	}
	return loose
}

func orString(types []any) any {
	if !slices.Contains(types, "string") {
		return append(slices.Clone(types), "string")
	}
	if len(types) == 1 {
		return "string"
	}
	return types
}
