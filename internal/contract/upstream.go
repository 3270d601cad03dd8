package contract

import (
	"cmp"
	"fmt"
	"net/textproto"
	"slices"
	"strings"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Upstream says where a tool runs.
type Upstream struct {
	Name string // of an upstream in the settings; "" if the tool has none
	Tool string // the tool's name there; the contract's own name by default
	// Method is an HTTP method, or for gRPC package.Service/Method.
	Method string
	Path   string   // an HTTP path, with {argument} segments
	Query  []string // arguments sent in the query, whatever the method
	Body   string   // the one argument that is sent as the whole body
	// Encoding is how an HTTP body is written; "" for JSON.
	Encoding string
	// QueryStyles says how some arguments are written in the query; the others are as in a Form.
	QueryStyles map[string]string
	Headers     []Header
	// OmitDefaults keeps the schema's defaults out of the body.
	OmitDefaults bool
	Pos          source.Position
}

// Header is an HTTP header that holds an argument, or else a fixed text.
type Header struct{ Name, Argument, Text string }

// The styles of an argument in a query.
const (
	StyleBrackets = "brackets" // tag[0]=a&tag[1]=b, card[cvc]=1
	StyleAppended = "appended" // tag[]=a&tag[]=b
	StyleCommas   = "commas"   // tag=a,b
	StyleSpaces   = "spaces"   // tag=a b
	StylePipes    = "pipes"    // tag=a|b
	StyleJSON     = "json"     // tag=["a","b"]
)

// The encodings of a body, other than JSON.
const (
	Form         = "form"          // URL-encoded, as in a query: tag=a&tag=b, and an object as JSON
	FormBrackets = "form_brackets" // tag[0]=a&tag[1]=b&card[cvc]=1
	Text         = "text"          // the body's argument, as it is
	NoBody       = "none"
)

// InBody reports whether an argument is sent in the body of an HTTP request.
func (u *Upstream) InBody(name string) bool {
	if u.Body != "" {
		return name == u.Body
	}
	return u.HasFields() && !slices.Contains(u.Query, name) && !strings.Contains(u.Path, "{"+name+"}") &&
		!slices.ContainsFunc(u.Headers, func(h Header) bool { return h.Argument == name })
}

// HasFields reports whether the request's body is an object, made of the arguments that go nowhere else.
func (u *Upstream) HasFields() bool {
	return u.Body == "" && u.Encoding != NoBody && !slices.Contains([]string{"GET", "HEAD", "DELETE"}, strings.ToUpper(u.Method))
}

func (r *reader) upstream(n *source.Node, tool string) Upstream {
	if n.Absent() {
		return Upstream{Tool: tool}
	}
	if !n.Is(source.Map) {
		return Upstream{Name: r.String(n), Tool: tool, Pos: n.Pos}
	}
	r.Map(n, "name", "tool", "method", "path", "query", "query_styles", "headers", "body", "encoding", "defaults")
	u := Upstream{
		Name: r.String(n.Get("name")), Tool: cmp.Or(r.String(n.Get("tool")), tool),
		Method: r.String(n.Get("method")), Path: r.String(n.Get("path")),
		Query: r.Strings(n.Get("query")), Body: r.String(n.Get("body")), Headers: r.headers(n.Get("headers")), Pos: n.Pos,
	}
	if u.Encoding = r.Choice(n.Get("encoding"), "json", "json", Form, FormBrackets, Text, NoBody); u.Encoding == "json" {
		u.Encoding = "" // Writing the default must not show as a change in diff.
	}
	if u.Encoding == Text && u.Body == "" || u.Encoding == NoBody && u.Body != "" {
		r.Fail(n.Get("encoding").Pos, "invalid-value", "encoding: "+u.Encoding+" does not go with this body", "name the body's argument in body for text, and name none for none")
	}
	defaults := r.Choice(n.Get("defaults"), "", "send", "omit")
	u.OmitDefaults = defaults == "omit" || defaults == "" && u.isPatch()
	for _, field := range r.Fields(n.Get("query_styles")) {
		if style := r.Choice(field.Value, "", StyleBrackets, StyleAppended, StyleCommas, StyleSpaces, StylePipes, StyleJSON); style != "" {
			if u.QueryStyles == nil {
				u.QueryStyles = map[string]string{}
			}
			u.QueryStyles[field.Name] = style
		}
	}
	return u
}

func (u *Upstream) isPatch() bool { return strings.EqualFold(u.Method, "PATCH") }

var (
	headerName = lazy.Regexp("^[\\w!#$%&'*+.^`|~-]+$")
	// ownHeader matches the headers that only the gateway may set: those that frame a request, and those that
	// identify the caller.
	ownHeader = lazy.Regexp(`(?i)^(host|content-length|transfer-encoding|connection|upgrade|te|trailer|traceparent|x-trace-id|x-dogwood-.*)$`)
)

// MaySetHeader reports whether a contract may send a header of this name.
func MaySetHeader(name string) bool {
	return headerName.MatchString(name) && !ownHeader.MatchString(name)
}

func (r *reader) headers(n *source.Node) (headers []Header) {
	for _, field := range r.Fields(n) {
		header := Header{Name: textproto.CanonicalMIMEHeaderKey(field.Name), Text: r.String(field.Value)}
		if name, ok := strings.CutPrefix(header.Text, "{"); ok && strings.HasSuffix(name, "}") {
			header.Argument, header.Text = strings.TrimSuffix(name, "}"), ""
		}
		switch {
		case !MaySetHeader(field.Name):
			r.Fail(field.Pos, "invalid-value", fmt.Sprintf("%.60q is not a header that a contract can set", field.Name), "remove it")
		case strings.Contains(header.Text, "{") || strings.ContainsFunc(header.Text, unicode.IsControl):
			r.Expected(field.Value, `one line of fixed text, or "{argument}"`, "put a variable or a secret under the upstream's headers in dogwood.yaml")
		}
		headers = append(headers, header)
	}
	return headers
}

// dropPatchDefaults compiles the input schema again without the defaults of a PATCH's body. A field that is not sent
// keeps its old value, so a check that saw the default would be misled.
func (r *reader) dropPatchDefaults(c *Contract) {
	if c.Input == nil || !c.Upstream.OmitDefaults || !c.Upstream.isPatch() {
		return
	}
	written := c.Input.Node
	bare := schema.WithoutKeywords(written, "default")
	for _, argument := range written.Get("properties").Entries() {
		// An argument outside the body keeps its default. The default is copied onto the argument, since its $ref may
		// lead to a schema that the body uses too.
		if shape := c.Input.Shape.Properties[argument.Name]; !c.Upstream.InBody(argument.Name) && shape != nil && shape.Default != nil {
			value, _ := source.ParseJSON(&source.File{Text: string(jsonvalue.Encode(*shape.Default))})
			bare = bare.With("properties", bare.Get("properties").With(argument.Name, argument.Value.With("default", value[0])))
		}
	}
	if bare.Pos = c.Own.Pos; !bare.Equal(written) {
		if c.Input = r.loader.Schemas.Read(r.Reader, bare); c.Input != nil {
			c.Input.Node = written
		}
	}
}
