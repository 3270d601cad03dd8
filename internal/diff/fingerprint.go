package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// inertKeys cannot let a call run or a value show.
var inertKeys = []string{"$schema", "description", "fallback", "mocks", "timeout", "breaker", "lint"}

// fingerprint is what an acceptance of a new version rests on. A key that is not
// named here counts as it is written, so that a new key is covered from the start.
func fingerprint(tool *workspace.Tool) string {
	var rules []string
	for _, rule := range tool.Rules {
		rules = append(rules, meaning(rule.Check))
	}
	var masks []string
	for _, field := range tool.Masking.Fields {
		masks = append(masks, fmt.Sprintf("%q %d %d", field.Path, field.KeepStart, field.KeepEnd))
	}
	parts := map[string]any{
		"version":          tool.Version.String(),
		"input_schema":     schemaMeaning(tool.Input),
		"inputSchema":      "",
		"output_schema":    schemaMeaning(tool.Output),
		"outputSchema":     "",
		"allowed_roles":    asSet(tool.AllowedRoles),
		"owner":            ownershipMeaning(tool.Owner),
		"tenant":           ownershipMeaning(tool.Tenant),
		"rules":            asSet(rules),
		"derive":           derivedValues(tool),
		"totals":           totalsOf(tool),
		"remember":         memories(tool),
		"paths":            asSet(pathNames(tool)),
		"sql":              sqlMeaning(tool.SQL),
		"groups":           asSet(tool.Groups),
		"confirm":          meanings(fmt.Sprint(tool.Confirm.Always), tool.Confirm.When),
		"idempotent":       fmt.Sprint(tool.Idempotent),
		"error_when":       meaning(tool.ErrorWhen),
		"sensitive_fields": masks,
		"output":           []any{asSet(patterns(tool.Masking)), tool.Masking.Injection, fmt.Sprint(tool.Masking.MaxTokens, tool.Masking.MaxRows)},
	}
	for _, field := range tool.Node.Fields {
		if parts[field.Name] == nil && !slices.Contains(inertKeys, field.Name) && !strings.HasPrefix(field.Name, "x-") {
			parts[field.Name] = canonical(field.Value)
		}
	}
	return fmt.Sprintf("%q", parts) // Maps print in the order of their keys.
}

func ownershipMeaning(o *contract.Ownership) string {
	if o == nil {
		return ""
	}
	return meanings(fmt.Sprintf("%q", asSet(o.ExceptRoles)), o.Value)
}

func schemaMeaning(schema *schema.Schema) string {
	if schema == nil {
		return ""
	}
	value := schema.Node.Value()
	dropProse(value)
	return string(jsonvalue.Canonical(value))
}

// dropProse goes only where a schema, or a list of them, is certain to be: in a
// const or a default, a description is data.
func dropProse(schema any) {
	list, _ := schema.([]any)
	for _, item := range list {
		dropProse(item)
	}
	object, _ := schema.(jsonvalue.Object)
	for keyword, value := range object {
		switch keyword {
		case "description", "title", "$comment":
			delete(object, keyword)
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf":
			dropProse(value)
		case "properties", "$defs", "definitions":
			named, _ := value.(jsonvalue.Object)
			for _, child := range named {
				dropProse(child)
			}
		}
	}
}
