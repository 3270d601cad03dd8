package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// arguments is an input schema in the making.
type arguments struct {
	properties *source.Node
	required   []string
}

func (a *arguments) add(name string, schema, described *source.Node, required bool) {
	if schema == nil {
		schema = source.NewMap()
	}
	if description := described.Get("description"); description.Scalar() != "" && schema.Is(source.Map) {
		schema = schema.With("description", description)
	}
	a.properties.Fields = append(a.properties.Fields, source.Entry(name, schema))
	if required {
		a.required = append(a.required, name)
	}
}

func (a *arguments) schema() *source.Node {
	schema := source.NewMap(source.Entry("type", source.NewText("object")), source.Entry("properties", a.properties))
	if len(a.required) > 0 {
		schema = schema.With("required", source.NewTexts(a.required))
	}
	return schema
}

func (api *document) addParameters(args *arguments, route *Route, item, operation *source.Node) error {
	declared := source.NewMap()
	for _, parameter := range slices.Concat(item.Get("parameters").Elements(), operation.Get("parameters").Elements()) {
		parameter, err := api.resolve(parameter)
		if err != nil {
			return err
		}
		declared = declared.With(parameter.Get("in").Scalar()+" "+parameter.Get("name").Scalar(), parameter)
	}
	for _, field := range declared.Fields {
		parameter := field.Value
		name, in := parameter.Get("name").Scalar(), parameter.Get("in").Scalar()
		switch {
		case in == "header" || in == "cookie":
			api.headers[name] = true
			continue
		case args.properties.Get(name) != nil:
			return fmt.Errorf("two of its parameters are named %.60q", name)
		case in == "query":
			route.Query = append(route.Query, name)
			if style, err := api.queryStyle(parameter); err != nil {
				return err
			} else if style != "" {
				route.QueryStyles = append(route.QueryStyles, source.Entry(name, source.NewText(style)))
			}
		case in != "path" || !strings.Contains(route.Path, "{"+name+"}"):
			continue
		default:
			if err := api.fillsSegment(parameter); err != nil {
				return err
			}
		}
		args.add(name, cmp.Or(parameter.Get("schema"), jsonContent(parameter).Get("schema")), parameter, in == "path" || parameter.Get("required").IsTrue())
	}
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		if args.properties.Get(match[1]) == nil {
			args.add(match[1], source.NewMap(source.Entry("type", source.NewText("string"))), nil, true)
		}
	}
	return nil
}

// addBody makes an argument of each field of a plain object, which is what
// models and policies handle best. Any other body is one argument.
func (api *document) addBody(args *arguments, route *Route, body *source.Node) error {
	body, err := api.resolve(body)
	if err != nil || len(body.Get("content").Entries()) == 0 || route.OnlyReads() {
		return err
	}
	content := cmp.Or(jsonContent(body), contentOf(body, formMediaType))
	if content == nil {
		return errors.New("its body is " + body.Get("content").Fields[0].Name + ", and the gateway sends only JSON and URL-encoded forms")
	}
	schema, err := api.resolve(content.Get("schema"))
	if err != nil {
		return err
	}
	if jsonContent(body) == nil {
		if route.Encoding, err = api.formEncoding(content, schema); err != nil || hasNoFields(schema) {
			return err
		}
	}
	clashes := slices.ContainsFunc(schema.Get("properties").Entries(), func(f source.Field) bool { return args.properties.Get(f.Name) != nil })
	if takesBody(route.Method) && isPlainObject(schema) && !clashes {
		required := map[string]bool{}
		for _, name := range schema.Get("required").Elements() {
			required[name.Text] = true
		}
		for _, property := range schema.Get("properties").Fields {
			args.add(property.Name, property.Value, nil, required[property.Name])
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

// isPlainObject reports whether properties and required say all that the schema demands.
func isPlainObject(schema *source.Node) bool {
	for _, keyword := range schema.Entries() {
		switch keyword.Name {
		case "properties", "title", "description", "example", "examples", "xml", "externalDocs", "nullable", "deprecated":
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
