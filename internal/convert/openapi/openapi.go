// Package openapi reads the operations of an OpenAPI 3 document as tools.
package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

var (
	httpMethods   = []string{"get", "put", "post", "delete", "patch", "head", "options"}
	pathParameter = lazy.Regexp(`\{([^{}]+)\}`)
	jsonMediaType = lazy.Regexp(`(?i)^(application/([^;]+\+)?json|\*/\*)\s*(;|$)`)
)

// document is one OpenAPI document. It is read as nodes, not through a library's
// model, which would lose the order of keys and the digits of numbers.
type document struct {
	root        *source.Node
	legacy      bool            // version 3.0, whose schemas are not quite JSON Schema
	headers     map[string]bool // the headers and cookies that the API takes and no contract sends
	given       []string        // the headers that the upstream's settings give
	credentials map[string]bool // the headers of its security schemes, in lower case
	links
	files   *files
	targets map[reference]*source.Node
}

// API is what a document describes.
type API struct {
	Name, URL  string // a name made from its title, and its first server
	Operations []Operation
	Warnings   []string
}

// Operation is an operation as a tool, or in Err the reason why it cannot be one.
type Operation struct {
	Name, Description string
	Input, Output     *source.Node // Output is nil if the responses share no schema
	Route             Route
	Err               error
}

// Read reads a document. It may refer to other files, unless its path is empty. given names the headers that the
// upstream's settings already send, which never become arguments.
func Read(root *source.Node, path string, given []string) (*API, error) {
	version := cmp.Or(root.Get("openapi"), root.Get("swagger"))
	if !strings.HasPrefix(version.Text, "3") {
		return nil, source.Diagnostics{version.Pos.Error("invalid-value", fmt.Sprintf("this is OpenAPI %.20s, and dogwood imports OpenAPI 3", version.Text),
			"convert it first, with swagger2openapi for example")}
	}
	api := &document{root: root, legacy: strings.HasPrefix(version.Text, "3.0"), headers: map[string]bool{}, files: newFiles(path, root), targets: map[reference]*source.Node{}}
	api.given, api.credentials, api.links = given, map[string]bool{}, newLinks()
	api.index(root)
	for _, scheme := range root.Get("components").Get("securitySchemes").Entries() {
		api.noteCredential(scheme.Value)
	}
	read := &API{Name: cmp.Or(strings.ToLower(wording.Identifier(root.Get("info").Get("title").Scalar(), 40)), "api"), URL: api.server(), Operations: api.operations()}
	if len(api.files.outside) > 0 {
		read.Warnings = append(read.Warnings, "the document refers to files outside its folder, so check what the contracts took from them: "+strings.Join(api.files.outside, ", "))
	}
	if len(api.headers) > 0 {
		read.Warnings = append(read.Warnings, "a model may not set these headers or cookies, so give them under the upstream's headers if the API needs them: "+
			strings.Join(jsonvalue.Keys(api.headers), ", "))
	}
	return read, nil
}

func (api *document) operations() (all []Operation) {
	paths, err := api.resolve(api.root.Get("paths"))
	if err != nil {
		return []Operation{{Name: "paths", Err: err}}
	}
	names := wording.Names{}
	for _, path := range paths.Entries() {
		item, err := api.resolve(path.Value)
		if err != nil {
			all = append(all, Operation{Name: path.Name, Err: err})
		}
		for _, method := range item.Entries() {
			if !slices.Contains(httpMethods, method.Name) || !strings.HasPrefix(path.Name, "/") {
				continue
			}
			// The standard does not allow $ref here, but documents that keep each operation in its own file use it.
			written, err := api.resolve(method.Value)
			const longest = 128
			name := cmp.Or(wording.Identifier(written.Get("operationId").Scalar(), longest),
				wording.Identifier(method.Name+pathParameter.ReplaceAllString(path.Name, "by_$1"), longest))
			o := Operation{Name: names.Take(name, "_"), Description: describe(written), Route: Route{Method: strings.ToUpper(method.Name), Path: withoutFragment(path.Name)}, Err: err}
			if err == nil {
				o.Input, o.Err = api.input(&o.Route, item, written)
				o.Output = api.output(written.Get("responses"))
			}
			all = append(all, o)
		}
	}
	return all
}

// input returns the schema of an operation's arguments, and notes in the route where each goes.
func (api *document) input(route *Route, item, operation *source.Node) (*source.Node, error) {
	if own := cmp.Or(operation.Get("servers"), item.Get("servers")); len(own.Elements()) > 0 && api.root.Get("servers") != nil &&
		!slices.ContainsFunc(own.Items, func(server *source.Node) bool { return serverURL(server) == api.server() }) {
		return nil, fmt.Errorf("it runs on another server, %.100s, and an upstream has one address", serverURL(own.Items[0]))
	}
	args := &arguments{properties: source.NewMap()}
	if err := cmp.Or(api.addParameters(args, route, item, operation), api.addBody(args, route, operation.Get("requestBody"))); err != nil {
		return nil, err
	}
	if route.Body == "" && !takesBody(route.Method) {
		route.Query, route.Encoding = nil, ""
	} else if route.Encoding == contract.NoBody {
		route.Query = nil
	}
	input, err := api.standalone(args.schema(), "readOnly")
	route.OmitDefaults = route.OmitDefaults && !schema.WithoutKeywords(input, "default").Equal(input)
	return input, err
}

func takesBody(method string) bool { return method != "GET" && method != "HEAD" && method != "DELETE" }

func describe(operation *source.Node) string {
	summary, description := strings.TrimSpace(operation.Get("summary").Scalar()), strings.TrimSpace(operation.Get("description").Scalar())
	if description == "" || strings.HasPrefix(description, summary) {
		return cmp.Or(description, summary)
	}
	return summary + "\n\n" + description
}

func jsonContent(holder *source.Node) *source.Node { return contentOf(holder, jsonMediaType) }

func contentOf(holder *source.Node, mediaType lazy.Pattern) *source.Node {
	for _, media := range holder.Get("content").Entries() {
		if mediaType.MatchString(media.Name) {
			return media.Value
		}
	}
	return nil
}

// withoutFragment drops the #name by which some documents give one path two operations.
func withoutFragment(path string) string {
	path, _, _ = strings.Cut(path, "#")
	return path
}

func (api *document) server() string {
	if servers := api.root.Get("servers").Elements(); len(servers) > 0 {
		return serverURL(servers[0])
	}
	return ""
}

func serverURL(server *source.Node) string {
	return pathParameter.ReplaceAllStringFunc(server.Get("url").Scalar(), func(variable string) string {
		return server.Get("variables").Get(strings.Trim(variable, "{}")).Get("default").Scalar()
	})
}
