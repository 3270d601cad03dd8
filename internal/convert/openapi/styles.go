package openapi

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var formMediaType = lazy.Regexp(`(?i)^application/x-www-form-urlencoded\s*(;|$)`)

// formEncoding chooses how the gateway writes a form. It fails if neither encoding writes the form as the document
// asks, because the API would then read other values than those that were checked.
func (api *document) formEncoding(content, body *source.Node) (string, error) {
	if kind := body.Get("type"); kind.Is(source.String) && kind.Text != "object" {
		return "", fmt.Errorf("its form body is of type %.20s, and only an object has fields to send", kind.Text)
	}
	styles, encoding := content.Get("encoding"), contract.Form
	if slices.ContainsFunc(styles.Entries(), func(f source.Field) bool { return f.Value.Get("style").Scalar() == "deepObject" }) {
		encoding = contract.FormBrackets
	}
	for _, field := range api.fieldsOf(body) {
		resolved, _ := api.resolve(field.Value) // A broken reference is reported when it is converted.
		isList, isObject := schema.NamesType(resolved, "array"), schema.NamesType(resolved, "object")
		own := styles.Get(field.Name)
		style := cmp.Or(own.Get("style").Scalar(), "form")
		var wanted string
		switch {
		case !isList && !isObject, style == "deepObject":
		case style != "form":
			wanted = "in the style " + style
		case own.Get("explode").Scalar() == "false":
			wanted = "joined by commas"
		case isObject && own.First("style", "explode") != nil:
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
func (api *document) queryStyle(parameter *source.Node) (string, error) {
	if parameter.Get("schema") == nil && jsonContent(parameter) != nil {
		return contract.StyleJSON, nil
	}
	style := cmp.Or(parameter.Get("style").Scalar(), "form")
	explodes := parameter.Get("explode").IsTrue() || style == "form" && parameter.Get("explode") == nil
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
	return "", fmt.Errorf("its query wants %.60q %.60s, which the gateway cannot send", parameter.Get("name").Scalar(), wanted)
}

// checkPathParameter fails for a path parameter that is not one plain value, since the gateway can write nothing else
// in a path.
func (api *document) checkPathParameter(parameter *source.Node) error {
	var wanted string
	switch style, schema := cmp.Or(parameter.Get("style").Scalar(), "simple"), parameter.Get("schema"); {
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
	return fmt.Errorf("its path wants %.60q %.60s, which the gateway cannot send", parameter.Get("name").Scalar(), wanted)
}

// mayBe reports whether a schema, or one that it combines, names one of the types.
func (api *document) mayBe(written *source.Node, types ...string) bool {
	return slices.ContainsFunc(api.combined(written), func(part *source.Node) bool { return schema.NamesType(part, types...) })
}

func (api *document) combined(written *source.Node) []*source.Node {
	return schema.Combined(written, math.MaxInt, func(n *source.Node) *source.Node {
		resolved, _ := api.resolve(n) // A broken reference is reported when it is converted.
		return resolved
	})
}

// fieldsOf returns an object's properties, with those of the schemas that it combines.
func (api *document) fieldsOf(schema *source.Node) (fields []source.Field) {
	for _, part := range api.combined(schema) {
		fields = append(fields, part.Get("properties").Entries()...)
	}
	return fields
}

// hasNoFields reports whether a schema takes only {}, as Stripe's does for an operation without a body.
func hasNoFields(schema *source.Node) bool {
	return len(schema.Get("properties").Entries()) == 0 && schema.Get("additionalProperties").Scalar() == "false" && schema.Get("patternProperties") == nil
}
