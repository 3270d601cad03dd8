package workspace

import "github.com/dogwood-cli/dogwood/internal/source"

// Upstream is a server that runs tools. Exactly one of HTTP, MCP and GRPC is
// set. Its texts still hold their ${VAR}s, which are expanded when they are used.
type Upstream struct {
	Name string
	HTTP *HTTPUpstream
	MCP  *MCPUpstream
	GRPC *GRPCUpstream
	Pos  source.Position
}

// HTTPUpstream takes each call as one request.
type HTTPUpstream struct {
	URL     string
	Health  string // a path
	Headers map[string]string
}

// MCPUpstream is an MCP server: a command to start, or a URL.
type MCPUpstream struct {
	Command []string
	Env     map[string]string
	URL     string
	Headers map[string]string
}

// GRPCUpstream is a server of unary methods, described by reflection or by a descriptor set.
type GRPCUpstream struct {
	Target        string
	Plaintext     bool
	DescriptorSet string
	Headers       map[string]string
}

func readUpstreams(r *source.Reader, list *source.Node) []Upstream {
	var upstreams []Upstream
	for _, item := range named(r, list, "name", "http", "mcp", "grpc") {
		upstream, kinds := Upstream{Name: r.String(item.Get("name")), Pos: item.Get("name").Pos}, 0
		if n := item.Get("http"); r.Map(n, "url", "health", "headers") {
			kinds++
			r.Require(n, "url")
			upstream.HTTP = &HTTPUpstream{URL: r.String(n.Get("url")), Health: r.String(n.Get("health")), Headers: r.StringMap(n.Get("headers"))}
		}
		if n := item.Get("mcp"); r.Map(n, "command", "env", "url", "headers") {
			kinds++
			upstream.MCP = &MCPUpstream{
				Command: r.Strings(n.Get("command")), Env: r.StringMap(n.Get("env")),
				URL: r.String(n.Get("url")), Headers: r.StringMap(n.Get("headers")),
			}
			if (len(upstream.MCP.Command) == 0) == (upstream.MCP.URL == "") {
				r.Fail(n.Pos, "invalid-value", "an MCP upstream has either a command or a url", "give one of them")
			}
		}
		if n := item.Get("grpc"); r.Map(n, "target", "plaintext", "descriptor_set", "headers") {
			kinds++
			r.Require(n, "target")
			upstream.GRPC = &GRPCUpstream{
				Target: r.String(n.Get("target")), Plaintext: r.Bool(n.Get("plaintext"), false),
				DescriptorSet: r.String(n.Get("descriptor_set")), Headers: r.StringMap(n.Get("headers")),
			}
		}
		if kinds != 1 {
			r.Fail(item.Pos, "invalid-value", "an upstream has exactly one of http, mcp and grpc", "give one of them; in a --config file, set the other to null")
		}
		upstreams = append(upstreams, upstream)
	}
	return upstreams
}
