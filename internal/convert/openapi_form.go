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
	for _, field := range api.fieldsOf(schema) {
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

var joinedStyles = map[string]string{"form": contract.StyleCommas, "spaceDelimited": contract.StyleSpaces, "pipeDelimited": contract.StylePipes}

// queryStyle chooses how the gateway writes a query parameter; "" is its usual way.
func (api *openAPI) queryStyle(parameter *source.Node) (string, error) {
	if parameter.Get("schema") == nil && jsonContent(parameter) != nil {
		return contract.StyleJSON, nil
	}
	style := cmp.Or(textOf(parameter.Get("style")), "form")
	explodes := isTrue(parameter.Get("explode")) || style == "form" && parameter.Get("explode") == nil
	isList, isObject := api.mayBe(parameter.Get("schema"), "array"), api.mayBe(parameter.Get("schema"), "object")
	var wanted string
	switch {
	case !isList && !isObject:
		return "", nil
	case style == "deepObject":
		return contract.StyleBrackets, nil
	case joinedStyles[style] == "":
		wanted = "in the style " + style
	case isObject && explodes:
		// Its keys could name other parameters, which the rules would not see.
		wanted = "spread over parameters of its own"
	case isObject:
		wanted = "as a list of keys and values"
	case explodes:
		return "", nil
	default:
		return joinedStyles[style], nil
	}
	return "", fmt.Errorf("its query wants %.60q %.60s, which the gateway cannot send", textOf(parameter.Get("name")), wanted)
}

// fillsSegment fails for a path parameter that is not one plain value, which is all that the gateway writes there.
func (api *openAPI) fillsSegment(parameter *source.Node) error {
	var wanted string
	switch style, schema := cmp.Or(textOf(parameter.Get("style")), "simple"), parameter.Get("schema"); {
	case style != "simple":
		wanted = "in the style " + style
	case schema == nil && jsonContent(parameter) != nil:
		wanted = "as JSON"
	case api.mayBe(schema, "string", "integer", "number", "boolean"):
		return nil
	case api.mayBe(schema, "array"):
		wanted = "as a list"
	case api.mayBe(schema, "object"):
		wanted = "as an object"
	default:
		return nil
	}
	return fmt.Errorf("its path wants %.60q %.60s, which the gateway cannot send", textOf(parameter.Get("name")), wanted)
}

// mayBe reports whether a schema, or one that it combines, names one of the types.
func (api *openAPI) mayBe(schema *source.Node, types ...string) bool {
	return slices.ContainsFunc(api.combined(schema, map[*source.Node]bool{}), func(part *source.Node) bool {
		return slices.ContainsFunc(types, func(name string) bool { return hasType(part, name) })
	})
}

// fieldsOf returns an object's properties, with those of the schemas that it combines.
func (api *openAPI) fieldsOf(schema *source.Node) (fields []source.Field) {
	for _, part := range api.combined(schema, map[*source.Node]bool{}) {
		fields = append(fields, entries(part.Get("properties"))...)
	}
	return fields
}

// combined returns a schema and all that it combines, each once.
func (api *openAPI) combined(schema *source.Node, seen map[*source.Node]bool) []*source.Node {
	schema, _ = api.resolve(schema) // A broken reference is reported when it is converted.
	if seen[schema] {
		return nil
	}
	seen[schema] = true
	all := []*source.Node{schema}
	for _, part := range slices.Concat(items(schema.Get("allOf")), items(schema.Get("anyOf")), items(schema.Get("oneOf"))) {
		all = append(all, api.combined(part, seen)...)
	}
	return all
}

func hasType(schema *source.Node, name string) bool {
	kind := schema.Get("type")
	return textOf(kind) == name || slices.ContainsFunc(items(kind), func(n *source.Node) bool { return n.Text == name })
}

// hasNoFields reports whether a schema takes only {}, as Stripe's does for an operation without a body.
func hasNoFields(schema *source.Node) bool {
	return len(entries(schema.Get("properties"))) == 0 && textOf(schema.Get("additionalProperties")) == "false" && schema.Get("patternProperties") == nil
}
