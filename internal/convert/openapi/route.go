package openapi

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Route says how a call becomes an HTTP request.
type Route struct {
	Method, Path string
	Query        []string // arguments that go in the query although there is a body
	Body         string   // the argument that is the whole body
	Encoding     string   // of the body, as in contract.Upstream
	QueryStyles  []source.Field
	Headers      []source.Field
	OmitDefaults bool
}

// OnlyReads reports whether HTTP promises that the request changes nothing.
func (r *Route) OnlyReads() bool { return r.Method == "GET" || r.Method == "HEAD" }

// Node returns the route as a contract's upstream.
func (r *Route) Node(upstream string) *source.Node {
	n := source.NewMap(source.Entry("name", source.NewText(upstream)), source.Entry("method", source.NewText(r.Method)), source.Entry("path", source.NewText(r.Path)),
		source.Entry("query", source.NewTexts(r.Query)), source.Entry("query_styles", source.NewMap(r.QueryStyles...)),
		source.Entry("headers", source.NewMap(slices.Clone(r.Headers)...)), source.Entry("body", source.NewText(r.Body)), source.Entry("encoding", source.NewText(r.Encoding)))
	n.Fields = slices.DeleteFunc(n.Fields, func(f source.Field) bool { return len(f.Value.Text)+len(f.Value.Items)+len(f.Value.Fields) == 0 })
	if r.OmitDefaults {
		return n.With("defaults", source.NewText("omit"))
	}
	return n
}

func (r *Route) setHeader(name, text string) {
	r.Headers = slices.DeleteFunc(r.Headers, func(f source.Field) bool { return strings.EqualFold(f.Name, name) })
	r.Headers = append(r.Headers, source.Entry(name, source.NewText(text)))
}
