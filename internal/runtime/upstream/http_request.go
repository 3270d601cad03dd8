package upstream

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// requestFor puts each argument in exactly one place: the path, the query or the body.
func (d *httpDriver) requestFor(call *runtime.Invocation) (*http.Request, error) {
	route, rest := call.Tool.Upstream, call.Arguments
	method := cmp.Or(strings.ToUpper(route.Method), http.MethodPost)
	path, fixedQuery := "/"+url.PathEscape(nameUpstream(call.Tool)), ""
	if route.Path != "" {
		var err error
		path, fixedQuery, _ = strings.Cut(route.Path, "?")
		if path, rest, err = fillPath(path, rest); err != nil {
			return nil, err
		}
	}
	query, content, hasBody := splitArguments(route, method, rest)
	var body []byte
	var err error
	if hasBody {
		if body, err = encodeBody(route, content); err != nil {
			return nil, err
		}
	}
	request, err := d.request(method, body)
	if err != nil {
		return nil, err
	}
	if hasBody && route.Encoding != "" {
		// This outranks the upstream's headers, which serve its JSON tools too.
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	to := request.URL
	to.RawPath = strings.TrimSuffix(to.EscapedPath(), "/") + path
	if to.Path, err = url.PathUnescape(to.RawPath); err != nil {
		return nil, unsent{err}
	}
	if fixedQuery != "" || len(query) > 0 {
		if to.RawQuery, err = fillQuery(to.RawQuery+"&"+fixedQuery, query, route.QueryStyles); err != nil {
			return nil, err
		}
	}
	if body == nil && call.Tool.Permission != contract.Read {
		forbidResend(request, call.IdempotencyKey != "")
	}
	return request, setCallHeaders(request.Header, call)
}

// forbidResend gives a request an empty body that cannot be rewound. Without one,
// net/http quietly repeats a GET, or anything with an Idempotency-Key, when a
// connection that it had used before breaks.
func forbidResend(request *http.Request, keyed bool) {
	if keyed || !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, request.Method) {
		request.Body = io.NopCloser(strings.NewReader(""))
	}
}

func nameUpstream(tool *contract.Contract) string { return cmp.Or(tool.Upstream.Tool, tool.Name) }

var placeholder = regexp.MustCompile(`\{[^{}]+\}`)

// fillPath returns the escaped path, and the arguments that it did not use.
func fillPath(template string, arguments jsonvalue.Object) (string, jsonvalue.Object, error) {
	rest := maps.Clone(arguments)
	segments := strings.Split(strings.TrimPrefix(template, "/"), "/")
	for i, segment := range segments {
		var filled, name string
		from := 0
		for _, at := range placeholder.FindAllStringIndex(segment, -1) {
			name = segment[at[0]+1 : at[1]-1]
			value, ok := scalarText(arguments[name])
			if !ok || value == "" {
				return "", nil, unsendable(runtime.ParamInvalid, "Set %s to a text or number that is not empty.", name)
			}
			filled += escapeLiteral(segment[from:at[0]]) + url.PathEscape(value)
			from = at[1]
			delete(rest, name)
		}
		segments[i] = filled + escapeLiteral(segment[from:])
		if name != "" && climbs(segments[i]) {
			return "", nil, unsendable(runtime.ParamInvalid, `Set %s to a value without "." or ".." as a path segment.`, name)
		}
	}
	return "/" + strings.Join(segments, "/"), rest, nil
}

// climbs also looks between escaped slashes, which some servers decode before they route.
func climbs(segment string) bool {
	plain, _ := url.PathUnescape(segment)
	parts := strings.FieldsFunc(plain, func(r rune) bool { return r == '/' || r == '\\' })
	return plain == "." || slices.Contains(parts, "..")
}

// escapeLiteral escapes what the contract wrote. One bare space would make net/url
// drop the escaped form of the whole path, and with it the escaping of arguments.
func escapeLiteral(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return strings.ReplaceAll((&url.URL{Path: text}).EscapedPath(), "/", "%2F")
}

func splitArguments(route contract.Upstream, method string, arguments jsonvalue.Object) (query jsonvalue.Object, body any, hasBody bool) {
	switch {
	case route.Body != "":
		query = maps.Clone(arguments)
		body, hasBody = query[route.Body]
		delete(query, route.Body)
		return query, body, hasBody
	case method == http.MethodGet, method == http.MethodDelete, method == http.MethodHead:
		return arguments, nil, false
	case len(route.Query) > 0:
		query, arguments = jsonvalue.Object{}, maps.Clone(arguments)
		for _, name := range route.Query {
			if value, ok := arguments[name]; ok {
				query[name] = value
				delete(arguments, name)
			}
		}
	}
	return query, arguments, true
}

// encodeBody returns nil for a form with no field.
func encodeBody(route contract.Upstream, content any) ([]byte, error) {
	if route.Encoding == "" {
		return jsonvalue.Encode(content), nil
	}
	fields, isObject := content.(jsonvalue.Object)
	if !isObject && content != nil {
		return nil, unsendable(runtime.ParamInvalid, "Set %s to an object, whose fields are sent as a form.", route.Body)
	}
	body := form{brackets: route.Encoding == contract.FormBrackets}
	err := body.addAll(fields)
	return body.text, err
}

func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case jsonvalue.Number, bool:
		return string(jsonvalue.Encode(value)), true
	}
	return "", false
}
