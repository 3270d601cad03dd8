package convert

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var formMediaType = regexp.MustCompile(`(?i)^application/x-www-form-urlencoded\s*(;|$)`)

// formEncoding chooses how the gateway writes a form. It fails for a form that
// neither way writes as the document asks: the API would read other values than
// those that were checked.
func (api *openAPI) formEncoding(content, schema *source.Node) (string, error) {
	if kind := schema.Get("type"); kind.Is(source.String) && kind.Text != "object" {
		return "", fmt.Errorf("its form body is of type %.20s, and only an object has fields to send", kind.Text)
	}
	styles, encoding := content.Get("encoding"), contract.Form
	if slices.ContainsFunc(entries(styles), func(f source.Field) bool { return textOf(f.Value.Get("style")) == "deepObject" }) {
		encoding = contract.FormBrackets
	}
	for _, field := range api.fieldsOf(schema, map[*source.Node]bool{}) {
		resolved, _ := api.resolve(field.Value) // A broken reference is reported when it is converted.
		isList, isObject := hasType(resolved, "array"), hasType(resolved, "object")
		own := styles.Get(field.Name)
		style := cmp.Or(textOf(own.Get("style")), "form")
		var wanted string
		switch {
		case !isList && !isObject, style == "deepObject":
		case style != "form":
			wanted = "in the style " + style
		case textOf(own.Get("explode")) == "false":
			wanted = "joined by commas"
		case isObject && firstOf(own, "style", "explode") != nil:
			wanted = "spread over fields of its own"
		case encoding == contract.FormBrackets:
			wanted = "without the brackets that other fields have"
		}
		if wanted != "" {
			return "", fmt.Errorf("its form wants %.60q %.60s, which the gateway cannot send", field.Name, wanted)
		}
	}
	return encoding, nil
}

// fieldsOf returns an object's properties, with those of the schemas that it combines.
func (api *openAPI) fieldsOf(schema *source.Node, seen map[*source.Node]bool) []source.Field {
	seen[schema] = true
	fields := slices.Clone(entries(schema.Get("properties")))
	for _, part := range slices.Concat(items(schema.Get("allOf")), items(schema.Get("anyOf")), items(schema.Get("oneOf"))) {
		if part, _ := api.resolve(part); !seen[part] {
			fields = append(fields, api.fieldsOf(part, seen)...)
		}
	}
	return fields
}

func hasType(schema *source.Node, name string) bool {
	kind := schema.Get("type")
	return textOf(kind) == name || slices.ContainsFunc(items(kind), func(n *source.Node) bool { return n.Text == name })
}

// hasNoFields reports whether a schema takes only {}, as Stripe's does for an operation without a body.
func hasNoFields(schema *source.Node) bool {
	return len(entries(schema.Get("properties"))) == 0 && textOf(schema.Get("additionalProperties")) == "false" && schema.Get("patternProperties") == nil
}
