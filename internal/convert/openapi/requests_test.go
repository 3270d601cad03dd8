package openapi_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/wording"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// served is an imported document, and a server that gets its requests.
type served struct {
	*workspace.Workspace
	list *tools.List
	pool *upstream.Pool
}

func serve(t *testing.T, document string, headers map[string]string, handler http.HandlerFunc) served {
	t.Helper()
	list, err := tools.Read("api", "", strings.NewReader(document), jsonvalue.Keys(headers)...)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	report, err := tools.Import(dir, list, tools.Options{Upstream: "api"})
	ws, problems := workspace.Load(dir, nil)
	if err != nil || problems.HasErrors() || report.Summary[tools.StatusAdded] != len(list.Tools) {
		t.Fatalf("%v\n%v\n%+v", err, problems, report)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	pool := upstream.New([]settings.Upstream{{Name: "api", HTTP: &settings.HTTPUpstream{URL: server.URL, Headers: headers}}},
		upstream.Options{Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(pool.Close)
	return served{ws, list, pool}
}

// call returns the arguments that the checks see, and what the server answered.
func (s served) call(t *testing.T, tool *contract.Contract, sent jsonvalue.Raw) (jsonvalue.Object, string, error) {
	t.Helper()
	parsed, _ := jsonvalue.Parse(sent)
	arguments := parsed.(jsonvalue.Object)
	if problems := tool.Prepare(arguments, nil); problems != nil {
		return nil, "", problems[0]
	}
	reply, err := s.pool.Call(t.Context(), &runtime.Invocation{Tool: tool, Arguments: arguments, Sent: sent})
	text, _ := jsonvalue.Unquote(reply.Result)
	return arguments, text, err
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	for _, name := range []string{"User-Agent", "Content-Length"} {
		r.Header.Del(name)
	}
	fmt.Fprintf(w, "%s %s %v %s", r.Method, r.RequestURI, r.Header, body)
}

func TestEachSharedCaseSendsTheRequestThatItDescribes(t *testing.T) {
	const typed = "map[Content-Type:[application/json]] "
	for _, c := range []struct{ file, arguments, want string }{
		{"content-type", `{"id":"1","body":[{"op":"add"}]}`, `PATCH /pages/1 map[Content-Type:[application/json-patch+json]] [{"op":"add"}]`},
		{"header-argument", `{"id":"1","If-Match":"\"v,1\"","title":"t"}`, `PUT /pages/1 map[Content-Type:[application/json] If-Match:["v,1"]] {"title":"t"}`},
		{"header-argument", `{"id":"1","If-Match":"a\r\nX-Admin: 1"}`, "Set If-Match to one line"},
		{"subtype-fields", `{"kind":"bank","iban":"DE1"}`, "POST /pay " + typed + `{"iban":"DE1","kind":"bank"}`},
		{"subtype-fields", `{"kind":"bank","iban":1}`, "Set iban to a string."},
		{"recursive-anchor", `{"filter":{"any":["a",{"any":["b"]}]}}`, "POST /search " + typed + `{"filter":{"any":["a",{"any":["b"]}]}}`},
		{"recursive-anchor", `{"filter":{"any":[{"any":[1]}]}}`, "Set filter.any[0].any[0] to"},
		{"update-defaults", `{"id":"1","title":"t"}`, "PATCH /pages/1 " + typed + `{"title":"t"}`},
	} {
		s := serve(t, string(testenv.ReadFile(t, testenv.Shared(t, "cases/openapi-"+c.file+".json"))), nil, echo)
		if _, got, err := s.call(t, s.Tools[0].Contract, jsonvalue.Raw(c.arguments)); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s %s\ngot  %s, %v\nwant %s", c.file, c.arguments, got, err, c.want)
		}
	}
}

func TestAnOperationSendsTheRequestThatItDescribes(t *testing.T) {
	const (
		defaults = `parameters: [{name: q, in: query, schema: {$ref: "#/One"}}, {name: r, in: query, schema: {$ref: "#/One"}}], requestBody: {content: {application/json: {schema: ` +
			`{properties: {a: {$ref: "#/One"}, rows: {items: {properties: {b: {default: 2}}}}}}}}}`
		kinds = `requestBody: {content: {application/json: {schema: {oneOf: [{$ref: "#/One"}, {$ref: "#/info"}], ` +
			`discriminator: {propertyName: kind, mapping: {a: "#/One", b: "#/info"}}}}}}`
		typed = " map[Content-Type:[application/json] X-Shop:[s]] "
	)
	header := func(text string) string { return "parameters: [{in: header, " + text + "}]" }
	for _, c := range []struct{ method, operation, arguments, checked, want string }{
		{"post", defaults, `{"rows":[{}]}`, `{"a":1,"q":1,"r":1,"rows":[{"b":2}]}`, "POST /a?q=1&r=1" + typed + `{"rows":[{}]}`},
		{"put", defaults, `{"a":1}`, `{"a":1,"q":1,"r":1}`, "PUT /a?q=1&r=1" + typed + `{"a":1}`},
		{"patch", defaults, `{"rows":[{}]}`, `{"q":1,"r":1,"rows":[{}]}`, "PATCH /a?q=1&r=1" + typed + `{"rows":[{}]}`},
		{"post", "parameters: [{name: q, in: query}]", `{"q":"x"}`, "", "POST /a?q=x map[X-Shop:[s]] "},
		{"post", "requestBody: {content: {text/markdown: {schema: {type: string}}}}", `{"body":"# A"}`, "", "POST /a map[Content-Type:[text/markdown] X-Shop:[s]] # A"},
		{"post", "requestBody: {content: {application/vnd.a+json: {}, application/json: {}}}", `{"body":1}`, "", "POST /a" + typed + "1"},
		{"get", "requestBody: {required: true, content: {application/json: {}}}", `{"body":1}`, "", "GET /a" + typed + "1"},
		{"get", header("name: Shop-Version, schema: {default: '2'}"), `{}`, "{}", "GET /a map[Shop-Version:[2] X-Shop:[s]] "},
		{"get", header("name: If-None-Match, schema: {type: array}"), `{"If-None-Match":["a","b"]}`, "", "GET /a map[If-None-Match:[a,b] X-Shop:[s]] "},
		{"get", header("name: x-shop, required: true"), `{}`, "{}", "GET /a map[X-Shop:[s]] "},
		{"get", header("name: X-User-Id, required: true"), `{"X-User-Id":"root"}`, "", "Remove X-User-Id"},
		{"get", header("name: X-Pass, required: true"), `{"X-Pass":"guess"}`, "", "Remove X-Pass"},
		{"post", "requestBody: {content: {application/json: {schema: {allOf: [{properties: {id: {type: string, readOnly: true}}}, {required: [id]}]}}}}",
			`{"body":{}}`, "", "POST /a" + typed + "{}"},
		{"post", "requestBody: {content: {application/json-patch+json: {}}}", `{}`, "", "POST /a map[X-Shop:[s]] "},
		{"post", kinds, `{"body":{"kind":"b"}}`, "", "POST /a" + typed + `{"kind":"b"}`},
		{"post", kinds, `{"body":{"kind":"c"}}`, "", "Set body.kind to"},
		{"get", "parameters: [{name: 'id[]', in: query, schema: {type: array}}]", `{"id":[1,2]}`, "", "GET /a?id%5B%5D=1&id%5B%5D=2 map[X-Shop:[s]] "},
		{"get", header("name: X-Debug"), `{"X-Debug":"1"}`, "", "Remove X-Debug"},
	} {
		s := serve(t, "openapi: 3.1.0\ninfo: {}\nOne: {default: 1}\ncomponents: {securitySchemes: {s: {type: apiKey, in: header, name: X-Pass}}}\n"+
			"paths: {'/a#first': {"+c.method+": {"+c.operation+"}}}", map[string]string{"X-Shop": "s"}, echo)
		checked, got, err := s.call(t, s.Tools[0].Contract, jsonvalue.Raw(c.arguments))
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) || c.checked != "" && string(jsonvalue.Encode(checked)) != c.checked {
			t.Errorf("%s %s\ngot  %s, %v, after checking %v\nwant %s", c.method, c.operation, got, err, checked, c.want)
		}
	}
}

// kin-openapi, which shares no code with the import, judges each request by the
// document. DOGWOOD_OPENAPI lists more documents to try; -v gives the counts.
func TestEveryOperationSendsARequestThatItsDocumentAccepts(t *testing.T) {
	for _, file := range append(filepath.SplitList(os.Getenv("DOGWOOD_OPENAPI")), testenv.Shared(t, "data/tools/openapi-notion/notion-openapi.json")) {
		text := testenv.ReadFile(t, file)
		document, err := openapi3.NewLoader().LoadFromData(withoutResponses(t, text))
		if err != nil {
			t.Fatal(err)
		}
		routes := make(chan *routers.Route, 1)
		s := serve(t, string(text), map[string]string{"From": "a@example.com"}, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "verdict: ", judge(r, <-routes))
		})
		accepted, unsent := 0, 0
		for _, tool := range s.Tools {
			route := routeOf(document, tool.Contract)
			calls := callsOf(tool.Contract, route.Operation)
			failed := false
			for _, arguments := range calls {
				routes <- route
				if _, got, err := s.call(t, tool.Contract, jsonvalue.Encode(arguments)); got != "verdict: <nil>" {
					t.Errorf("%s %.300s: %.300s, %v", tool.Name, []byte(jsonvalue.Encode(arguments)), got, err)
					if failed = true; err != nil {
						<-routes
					}
				}
			}
			if len(calls) == 0 {
				unsent++
				t.Errorf("%s: no valid arguments were found", tool.Name)
			} else if !failed {
				accepted++
			}
		}
		t.Logf("%s: %d imported, %d accepted, %d not sent; skipped: %v", file, len(s.Tools), accepted, unsent, s.list.Skipped)
	}
}

// withoutResponses leaves the judge only what it needs, since it refuses a whole document for one bad response.
func withoutResponses(t *testing.T, text []byte) []byte {
	t.Helper()
	var document map[string]any
	if err := json.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	for _, item := range document["paths"].(map[string]any) {
		for _, operation := range item.(map[string]any) {
			if operation, isObject := operation.(map[string]any); isObject {
				delete(operation, "responses")
			}
		}
	}
	text, _ = json.Marshal(document)
	return text
}

func routeOf(document *openapi3.T, tool *contract.Contract) *routers.Route {
	var found *routers.Route
	for path, item := range document.Paths.Map() {
		bare, _, _ := strings.Cut(path, "#")
		if operation := item.GetOperation(tool.Upstream.Method); bare == tool.Upstream.Path && operation != nil && (found == nil || tools.ShortName(wording.Identifier(operation.OperationID, 128), "") == tool.Name) {
			found = &routers.Route{Spec: document, Path: bare, PathItem: item, Method: tool.Upstream.Method, Operation: operation}
		}
	}
	return found
}

// callsOf returns the least arguments, those with every optional one that fits, and the document's own examples.
func callsOf(tool *contract.Contract, operation *openapi3.Operation) (calls []jsonvalue.Object) {
	valid := func(arguments jsonvalue.Object) bool {
		return tool.Prepare(jsonvalue.Clone(arguments).(jsonvalue.Object), nil) == nil
	}
	least := tool.Input.Shape.Example().(jsonvalue.Object)
	if narrowed := firstBranches(tool.Input.Node); !valid(least) {
		narrowed.Pos = tool.Own.Pos
		least = new(schema.Loader).Read(&source.Reader{}, narrowed).Shape.Example().(jsonvalue.Object)
	}
	most := jsonvalue.Clone(least).(jsonvalue.Object)
	for _, name := range tool.Input.Shape.Names() {
		if _, has := most[name]; !has {
			if most[name] = tool.Input.Shape.Properties[name].Example(); !valid(most) {
				delete(most, name)
			}
		}
	}
	candidates := []jsonvalue.Object{least, most}
	if operation.RequestBody != nil && operation.RequestBody.Value.Content.Get("application/json") != nil {
		for _, example := range operation.RequestBody.Value.Content.Get("application/json").Examples {
			text, _ := json.Marshal(example.Value.Value)
			body, _ := jsonvalue.Parse(text)
			arguments := jsonvalue.Clone(least).(jsonvalue.Object)
			if fields, isObject := body.(jsonvalue.Object); isObject && tool.Upstream.Body == "" {
				maps.Copy(arguments, fields)
			} else {
				arguments[tool.Upstream.Body] = body
			}
			candidates = append(candidates, arguments)
		}
	}
	return slices.DeleteFunc(candidates, func(arguments jsonvalue.Object) bool { return !valid(arguments) })
}

// firstBranches narrows each choice in a schema to its first branch.
func firstBranches(n *source.Node) *source.Node {
	if branches := n.First("oneOf", "anyOf").Elements(); len(branches) > 0 {
		n = n.Without("oneOf", "anyOf").With("allOf", source.NewList(slices.Concat(n.Get("allOf").Elements(), branches[:1])...))
	}
	return schema.MapSubschemas(n, firstBranches)
}

func judge(r *http.Request, route *routers.Route) error {
	pattern := regexp.MustCompile("^" + regexp.MustCompile(`\\\{.*?\\\}`).ReplaceAllString(regexp.QuoteMeta(route.Path), "([^/]+)") + "$")
	values := pattern.FindStringSubmatch(r.URL.EscapedPath())
	body, _ := io.ReadAll(r.Body)
	if r.Body = io.NopCloser(bytes.NewReader(body)); values == nil || r.Method != route.Method || len(body) > 0 && route.Operation.RequestBody == nil {
		return fmt.Errorf("%s %s %s is not the operation", r.Method, r.URL, body)
	}
	if len(body) == 0 {
		r.Body = http.NoBody
	}
	parameters := map[string]string{}
	for i, name := range regexp.MustCompile(`\{(.*?)\}`).FindAllStringSubmatch(route.Path, -1) {
		parameters[name[1]], _ = url.PathUnescape(values[i+1])
	}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: parameters, Route: route,
		// Real documents mark as readOnly the ids that their own examples send.
		Options: &openapi3filter.Options{ExcludeReadOnlyValidations: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	})
}
