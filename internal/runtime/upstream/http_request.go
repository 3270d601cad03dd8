package upstream

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// requestFor puts each argument in exactly one place: the path, a header, the query or the body.
func (d *httpDriver) requestFor(call *runtime.Invocation) (*http.Request, error) {
	route, rest := call.Tool.Upstream, call.Arguments
	method := cmp.Or(strings.ToUpper(route.Method), http.MethodPost)
	path, fixedQuery := "/"+url.PathEscape(upstreamToolName(call.Tool)), ""
	if route.Path != "" {
		var err error
		path, fixedQuery, _ = strings.Cut(route.Path, "?")
		if path, rest, err = fillPath(path, rest); err != nil {
			return nil, err
		}
	}
	query, body, err := splitArguments(call, rest)
	if err != nil {
		return nil, err
	}
	request, err := d.request(method, body)
	if err != nil {
		return nil, err
	}
	if err := d.setToolHeaders(request.Header, call); err != nil {
		return nil, err
	}
	if body == nil && route.Body != "" {
		request.Header.Del("Content-Type") // Many servers would try to parse the body that was left out.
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

// forbidResend gives a request an empty body that cannot be rewound.
// Without one, net/http silently repeats a GET, or any request with an Idempotency-Key, when a reused connection breaks.
func forbidResend(request *http.Request, keyed bool) {
	if keyed || !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, request.Method) {
		request.Body = io.NopCloser(strings.NewReader(""))
	}
}

func upstreamToolName(tool *contract.Contract) string { return cmp.Or(tool.Upstream.Tool, tool.Name) }

var placeholder = lazy.Regexp(`\{[^{}]+\}`)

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
		if name != "" && hasDotSegment(segments[i]) {
			return "", nil, unsendable(runtime.ParamInvalid, `Set %s to a value without "." or ".." as a path segment.`, name)
		}
	}
	return "/" + strings.Join(segments, "/"), rest, nil
}

// hasDotSegment reports whether a path segment is "." or contains "..".
// It also looks between escaped slashes, which some servers decode before they route.
func hasDotSegment(segment string) bool {
	plain, _ := url.PathUnescape(segment)
	parts := strings.FieldsFunc(plain, func(r rune) bool { return r == '/' || r == '\\' })
	return plain == "." || slices.Contains(parts, "..")
}

// escapeLiteral escapes the fixed text of a contract's path.
// One unescaped space would make net/url discard the escaped form of the whole path, including the escaping of the arguments.
func escapeLiteral(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return strings.ReplaceAll((&url.URL{Path: text}).EscapedPath(), "/", "%2F")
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
