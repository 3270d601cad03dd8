package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// arguments is an input schema that is being built.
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
			if !api.addHeader(args, route, parameter) && !api.fixed(name) {
				api.headers[name] = true
			}
			continue
		case args.properties.Get(name) != nil:
			return fmt.Errorf("two of its parameters are named %.60q", name)
		case in == "query":
			style, err := api.queryStyle(parameter)
			if err != nil {
				return err
			}
			// Some providers refuse brackets in an argument's name.
			if bare, ok := strings.CutSuffix(name, "[]"); ok && style == "" && declared.First("query "+bare, "path "+bare) == nil {
				name, style = bare, contract.StyleAppended
			}
			if route.Query = append(route.Query, name); style != "" {
				route.QueryStyles = append(route.QueryStyles, source.Entry(name, source.NewText(style)))
			}
		case in != "path" || !strings.Contains(route.Path, "{"+name+"}"):
			continue
		default:
			if err := api.checkPathParameter(parameter); err != nil {
				return err
			}
		}
		value, required := cmp.Or(parameter.Get("schema"), jsonContent(parameter).Get("schema")), in == "path" || parameter.Get("required").IsTrue()
		if required && parameter.Get("schema").Get("type").Scalar() == "array" && value.Get("minItems") == nil {
			value = value.With("minItems", &source.Node{Kind: source.Number, Text: "1"}) // A query cannot hold an empty list.
		}
		args.add(name, value, parameter, required)
	}
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		if args.properties.Get(match[1]) == nil {
			args.add(match[1], source.NewMap(source.Entry("type", source.NewText("string"))), nil, true)
		}
	}
	return nil
}
