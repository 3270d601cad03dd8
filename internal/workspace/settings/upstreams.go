package settings

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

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
	OAuth   *OAuth
}

// MCPUpstream is an MCP server: a command to start, or a URL.
type MCPUpstream struct {
	Command []string
	Env     map[string]string
	URL     string
	Headers map[string]string
	OAuth   *OAuth
	// Sampling lets the server put prompts to its client's model.
	Sampling bool
}

// SameServer reports whether another upstream, which may be nil, has this command or URL.
func (u *MCPUpstream) SameServer(other *MCPUpstream) bool {
	return other != nil && u.URL == other.URL && slices.Equal(u.Command, other.Command)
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
		if n := item.Get("http"); r.Map(n, "url", "health", "headers", "oauth") {
			kinds++
			r.Require(n, "url")
			upstream.HTTP = &HTTPUpstream{URL: readServerURL(r, n.Get("url"), "http", "https"), Health: r.String(n.Get("health")), Headers: r.StringMap(n.Get("headers"))}
			upstream.HTTP.OAuth = readOAuth(r, n, upstream.HTTP.Headers, ClientCredentials, TokenExchange)
		}
		if n := item.Get("mcp"); r.Map(n, "command", "env", "url", "headers", "oauth", "sampling") {
			kinds++
			upstream.MCP = &MCPUpstream{
				Command: r.Strings(n.Get("command")), Env: r.StringMap(n.Get("env")), Sampling: r.Bool(n.Get("sampling"), false),
				URL: readServerURL(r, n.Get("url"), "http", "https"), Headers: r.StringMap(n.Get("headers")),
			}
			upstream.MCP.OAuth = readOAuth(r, n, upstream.MCP.Headers, ClientCredentials, TokenExchange, Login)
			if (len(upstream.MCP.Command) == 0) == (upstream.MCP.URL == "") {
				r.Fail(n.Pos, "invalid-value", "an MCP upstream has either a command or a url", "give one of them")
			} else if mcp := upstream.MCP; mcp.URL == "" && (len(mcp.Headers) > 0 || mcp.OAuth != nil) || mcp.URL != "" && len(mcp.Env) > 0 {
				r.Fail(n.Pos, "invalid-value", "env goes with a command, and oauth and headers go with a url", "remove the one that does not apply")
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

// readServerURL checks the form of a URL, unless that depends on a variable. The
// message leaves the URL out, since it may hold a password.
func readServerURL(r *source.Reader, n *source.Node, schemes ...string) string {
	text := r.String(n)
	if text != "" && !variable.MatchString(text) {
		if _, err := ParseServerURL(text, schemes...); err != nil {
			r.Fail(n.Pos, "invalid-value", err.Error(), fmt.Sprintf("write it as %s://HOST:PORT", schemes[0]))
		}
	}
	return text
}

// ParseServerURL parses a URL that has a host and one of the schemes. Its error
// does not quote the URL.
func ParseServerURL(text string, schemes ...string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || !slices.Contains(schemes, parsed.Scheme) {
		return nil, fmt.Errorf("the url is not a valid %s:// URL", strings.Join(schemes, ":// or "))
	}
	return parsed, nil
}

var variable = lazy.Regexp(`\$?\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// UnsetVariable is the name of a variable that a setting uses and the environment lacks.
type UnsetVariable string

func (name UnsetVariable) Error() string {
	return fmt.Sprintf("the environment variable %s is not set", string(name))
}

// ExpandVariables replaces each ${VAR} with its value; $${VAR} stands for the text
// ${VAR}. Unlike os.Expand, it leaves a bare $ alone, which passwords and shell
// commands hold. Its error is an UnsetVariable.
func ExpandVariables(text string) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	var err error
	text = variable.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := match[2 : len(match)-1]
		value, set := os.LookupEnv(name)
		if !set && err == nil {
			err = UnsetVariable(name)
		}
		return value
	})
	return text, err
}

// VariableValues returns what the ${VAR}s in a text stand for.
func VariableValues(text string) []string {
	var values []string
	for _, match := range variable.FindAllString(text, -1) {
		if !strings.HasPrefix(match, "$$") {
			values = append(values, os.Getenv(match[2:len(match)-1]))
		}
	}
	return values
}
