package convert

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

var (
	httpMethods   = []string{"get", "put", "post", "delete", "patch", "head", "options"}
	pathParameter = regexp.MustCompile(`\{([^{}]+)\}`)
	jsonMediaType = regexp.MustCompile(`(?i)^(application/([^;]+\+)?json|\*/\*)\s*(;|$)`)
)

// openAPI is one OpenAPI document. It is read as nodes, not through a library's
// model, which would lose the order of keys and the digits of numbers.
type openAPI struct {
	root    *source.Node
	legacy  bool // version 3.0, whose schemas are not quite JSON Schema
	headers map[string]bool
	files   *specFiles
	targets map[reference]*source.Node
}

func (l *ToolList) addOpenAPI(root *source.Node, files *specFiles) error {
	version := cmp.Or(root.Get("openapi"), root.Get("swagger"))
	if !strings.HasPrefix(version.Text, "3") {
		return source.Diagnostics{version.Pos.Error("invalid-value", fmt.Sprintf("this is OpenAPI %.20s, and dogwood imports OpenAPI 3", version.Text),
			"convert it first, with swagger2openapi for example")}
	}
	api := &openAPI{root: root, legacy: strings.HasPrefix(version.Text, "3.0"), headers: map[string]bool{}, files: files, targets: map[reference]*source.Node{}}
	l.API, l.URL = cmp.Or(strings.ToLower(identifier(textOf(root.Get("info").Get("title")), 40)), "api"), api.server()
	names := map[string]bool{}
	paths, err := api.resolve(root.Get("paths"))
	if err != nil {
		l.Skipped = append(l.Skipped, Skipped{Tool: "paths", Reason: err.Error()})
	}
	for _, path := range entries(paths) {
		item, err := api.resolve(path.Value)
		if err != nil {
			l.Skipped = append(l.Skipped, Skipped{Tool: path.Name, Reason: err.Error()})
		}
		for _, operation := range entries(item) {
			if !slices.Contains(httpMethods, operation.Name) || !strings.HasPrefix(path.Name, "/") {
				continue
			}
			// The standard has no $ref here, but documents with a file for each operation do.
			operation.Value, err = api.resolve(operation.Value)
			name := operationName(operation, path.Name, names)
			var tool Tool
			if err == nil {
				tool, err = api.tool(name, path.Name, item, operation)
			}
			if err != nil {
				l.Skipped = append(l.Skipped, Skipped{Tool: name, Reason: err.Error()})
			} else {
				l.add(tool)
			}
		}
	}
	if len(files.outside) > 0 {
		l.Warnings = append(l.Warnings, "the document refers to files outside its folder, so check what the contracts took from them: "+strings.Join(files.outside, ", "))
	}
	if len(api.headers) > 0 {
		l.Warnings = append(l.Warnings, "a model sets no headers or cookies, so give these under the upstream's headers if the API needs them: "+
			wording.Some(jsonvalue.Keys(api.headers)))
	}
	return nil
}

func (api *openAPI) server() string {
	servers := items(api.root.Get("servers"))
	if len(servers) == 0 {
		return ""
	}
	return pathParameter.ReplaceAllStringFunc(textOf(servers[0].Get("url")), func(variable string) string {
		return textOf(servers[0].Get("variables").Get(strings.Trim(variable, "{}")).Get("default"))
	})
}

// operationName is the operationId, or else a name such as get_users_by_id.
func operationName(operation source.Field, path string, taken map[string]bool) string {
	const longest = 128
	stem := cmp.Or(identifier(textOf(operation.Value.Get("operationId")), longest),
		identifier(operation.Name+pathParameter.ReplaceAllString(path, "by_$1"), longest))
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	taken[name] = true
	return name
}

func (api *openAPI) tool(name, path string, item *source.Node, operation source.Field) (Tool, error) {
	route := &Route{Method: strings.ToUpper(operation.Name), Path: path}
	tool := Tool{Name: name, Description: describe(operation.Value), ReadOnly: route.Method == "GET" || route.Method == "HEAD", Route: route}
	args := &arguments{properties: mapNode()}
	if err := api.addParameters(args, route, item, operation.Value); err != nil {
		return tool, err
	}
	if err := api.addBody(args, route, operation.Value.Get("requestBody")); err != nil {
		return tool, err
	}
	if route.Body == "" && !takesBody(route.Method) {
		route.Query, route.Encoding = nil, ""
	}
	var err error
	tool.Input, err = api.standalone(args.schema(), "readOnly")
	tool.Output = api.output(operation.Value.Get("responses"))
	return tool, err
}

func takesBody(method string) bool { return method != "GET" && method != "HEAD" && method != "DELETE" }

func describe(operation *source.Node) string {
	summary, description := strings.TrimSpace(textOf(operation.Get("summary"))), strings.TrimSpace(textOf(operation.Get("description")))
	if description == "" || strings.HasPrefix(description, summary) {
		return cmp.Or(description, summary)
	}
	return summary + "\n\n" + description
}

// arguments is an input schema in the making.
type arguments struct {
	properties *source.Node
	required   []string
}

func (a *arguments) add(name string, schema, described *source.Node, required bool) {
	if schema == nil {
		schema = mapNode()
	}
	if description := described.Get("description"); textOf(description) != "" && schema.Is(source.Map) {
		schema = with(schema, "description", description)
	}
	a.properties.Fields = append(a.properties.Fields, entry(name, schema))
	if required {
		a.required = append(a.required, name)
	}
}

func (a *arguments) schema() *source.Node {
	schema := mapNode(entry("type", textNode("object")), entry("properties", a.properties))
	if len(a.required) > 0 {
		schema = with(schema, "required", textsNode(a.required))
	}
	return schema
}

func (api *openAPI) addParameters(args *arguments, route *Route, item, operation *source.Node) error {
	declared := mapNode()
	for _, parameter := range slices.Concat(items(item.Get("parameters")), items(operation.Get("parameters"))) {
		parameter, err := api.resolve(parameter)
		if err != nil {
			return err
		}
		declared = with(declared, textOf(parameter.Get("in"))+" "+textOf(parameter.Get("name")), parameter)
	}
	for _, field := range declared.Fields {
		parameter := field.Value
		name, in := textOf(parameter.Get("name")), textOf(parameter.Get("in"))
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
				route.QueryStyles = append(route.QueryStyles, entry(name, textNode(style)))
			}
		case in != "path" || !strings.Contains(route.Path, "{"+name+"}"):
			continue
		default:
			if err := api.fillsSegment(parameter); err != nil {
				return err
			}
		}
		args.add(name, cmp.Or(parameter.Get("schema"), jsonContent(parameter).Get("schema")), parameter, in == "path" || isTrue(parameter.Get("required")))
	}
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		if args.properties.Get(match[1]) == nil {
			args.add(match[1], mapNode(entry("type", textNode("string"))), nil, true)
		}
	}
	return nil
}

// addBody makes an argument of each field of a plain object, which is what
// models and policies handle best. Any other body is one argument.
func (api *openAPI) addBody(args *arguments, route *Route, body *source.Node) error {
	body, err := api.resolve(body)
	if err != nil || len(entries(body.Get("content"))) == 0 || route.Method == "GET" || route.Method == "HEAD" {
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
	clashes := slices.ContainsFunc(entries(schema.Get("properties")), func(f source.Field) bool { return args.properties.Get(f.Name) != nil })
	if takesBody(route.Method) && isPlainObject(schema) && !clashes {
		required := map[string]bool{}
		for _, name := range items(schema.Get("required")) {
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
	args.add(route.Body, content.Get("schema"), body, isTrue(body.Get("required")))
	return nil
}

// isPlainObject reports whether properties and required say all that the schema demands.
func isPlainObject(schema *source.Node) bool {
	for _, keyword := range entries(schema) {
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
	return len(entries(schema.Get("properties"))) > 0
}

func jsonContent(holder *source.Node) *source.Node { return contentOf(holder, jsonMediaType) }

func contentOf(holder *source.Node, mediaType *regexp.Regexp) *source.Node {
	for _, media := range entries(holder.Get("content")) {
		if mediaType.MatchString(media.Name) {
			return media.Value
		}
	}
	return nil
}

const mostReferences = 25

// output returns the schema that every success has, if there is one. The gateway
// enforces it, so a doubtful one is worse than none; and in some APIs every
// response refers to the whole object model, which no one could review.
func (api *openAPI) output(responses *source.Node) *source.Node {
	var schema *source.Node
	for _, response := range entries(responses) {
		if !strings.HasPrefix(response.Name, "2") {
			continue
		}
		resolved, _ := api.resolve(response.Value)
		own := jsonContent(resolved).Get("schema")
		if own.Absent() || schema != nil && !api.sameSchema(schema, own) {
			return nil
		}
		schema = own
	}
	if schema == nil || len(api.references(schema, mostReferences+1)) > mostReferences {
		return nil
	}
	if schema, err := api.standalone(schema, "writeOnly"); err == nil && compiles(schema) {
		return schema
	}
	return nil
}

// sameSchema also compares what the two refer to, since one $ref means different things in different files.
func (api *openAPI) sameSchema(a, b *source.Node) bool {
	return same(a, b) && maps.Equal(api.references(a, mostReferences+1), api.references(b, mostReferences+1))
}
