package openapi

import (
	"errors"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// addBody makes an argument of each field of a plain object, which is what
// models and policies handle best. Any other body is one argument.
func (api *document) addBody(args *arguments, route *Route, body *source.Node) error {
	body, err := api.resolve(body)
	if err != nil {
		return err
	}
	if len(body.Get("content").Entries()) == 0 || route.OnlyReads() && jsonContent(body) == nil {
		route.Encoding = contract.NoBody
		return nil
	}
	content, err := api.chooseMedia(route, body)
	if err != nil {
		return err
	}
	schema, err := api.resolve(content.Get("schema"))
	if err != nil {
		return err
	}
	if route.Encoding == contract.Form {
		if route.Encoding, err = api.formEncoding(content, schema); err != nil || hasNoFields(schema) {
			return err
		}
	}
	route.OmitDefaults = true
	clashes := slices.ContainsFunc(schema.Get("properties").Entries(), func(f source.Field) bool { return args.properties.Get(f.Name) != nil })
	if takesBody(route.Method) && isPlainObject(schema) && !clashes {
		for _, property := range schema.Get("properties").Fields {
			args.add(property.Name, property.Value, nil, isRequired(schema, property.Name))
		}
		return nil
	}
	route.Body = "body"
	for args.properties.Get(route.Body) != nil {
		route.Body = "request_" + route.Body
	}
	args.add(route.Body, content.Get("schema"), body, body.Get("required").IsTrue())
	return nil
}

func isRequired(schema *source.Node, name string) bool {
	return slices.ContainsFunc(schema.Get("required").Elements(), func(n *source.Node) bool { return n.Text == name })
}

var plainJSON = lazy.Regexp(`(?i)^(application/(\*\+)?json|(application|\*)/\*)\s*(;\s*charset=utf-8\s*)?$`)

// chooseMedia takes the first form of a body that the gateway can write, and notes it in the route.
func (api *document) chooseMedia(route *Route, body *source.Node) (*source.Node, error) {
	if content := contentOf(body, plainJSON); content != nil {
		return content, nil
	}
	all := body.Get("content").Fields
	if at := slices.IndexFunc(all, func(media source.Field) bool { return jsonMediaType.MatchString(media.Name) }); at >= 0 {
		route.setHeader("Content-Type", all[at].Name)
		return all[at].Value, nil
	}
	if content := contentOf(body, formMediaType); content != nil {
		route.Encoding = contract.Form
		return content, nil
	}
	for _, media := range all {
		resolved, _ := api.resolve(media.Value.Get("schema"))
		if schema.NamesType(resolved, "string") && resolved.Get("format").Scalar() != "binary" && !strings.Contains(media.Name, "*") {
			route.Encoding = contract.Text
			route.setHeader("Content-Type", media.Name)
			return media.Value, nil
		}
	}
	return nil, errors.New("its body is " + all[0].Name + ", and the gateway sends only JSON, text and URL-encoded forms")
}

// isPlainObject reports whether properties and required say all that the schema demands.
func isPlainObject(schema *source.Node) bool {
	for _, keyword := range schema.Entries() {
		switch keyword.Name {
		case "properties", "title", "description", "example", "examples", "xml", "externalDocs", "nullable", "deprecated", "discriminator":
		case "required":
			if slices.ContainsFunc(keyword.Value.Items, func(name *source.Node) bool { return schema.Get("properties").Get(name.Text) == nil }) {
				return false
			}
		case "type", "additionalProperties":
			if keyword.Value.Text != "object" && keyword.Value.Text != "false" {
				return false
			}
		default:
			if !strings.HasPrefix(keyword.Name, "x-") {
				return false
			}
		}
	}
	return len(schema.Get("properties").Entries()) > 0
}
