package adopt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/adopt/client"
	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// remoteKeys are the keys of an entry that only a remote server can have.
var remoteKeys = append([]string{"headers", "http_headers", "env_http_headers", "bearer_token_env_var"}, client.URLKeys...)

var (
	notInName     = lazy.Regexp(`[^\pL\pN_-]+`)
	notInVariable = lazy.Regexp(`\W+`)
	variableName  = lazy.Regexp(`^[A-Za-z_]\w*$`)
	variableUse   = lazy.Regexp(`\$\{[A-Za-z_]\w*\}`)
)

// candidate is a client's server that may become an upstream.
type candidate struct {
	*Outcome
	server client.Server

	// blanked is the entry with a variable in place of each value that may be a secret. moved maps those variables to their values.
	blanked client.Server
	moved   *source.Node

	known bool // the workspace already has the upstream
	tools *tools.List
}

func newCandidate(server client.Server) *candidate {
	name := strings.Trim(notInName.ReplaceAllString(server.Name, "-"), "-")
	c := &candidate{Outcome: &Outcome{Server: server.Name, Upstream: name}, server: server, blanked: server}
	blank := func(key string, value *source.Node) { c.blanked.Node = c.blanked.With(key, value) }
	if words := server.Command(); words != nil {
		if strings.Contains(words[0], "${") || strings.Contains(words[0], " ") && !filePath.MatchString(words[0]) {
			blank("command", c.move("COMMAND", server.Get("command")))
		}
		args := slices.Clone(server.Get("args").Elements())
		for i, arg := range args {
			if !isPlainArgument(words[i+1], words[i]) {
				args[i] = c.move(fmt.Sprint("ARG_", i+1), arg)
			}
		}
		if len(args) > 0 {
			blank("args", source.NewList(args...))
		}
	}
	for _, key := range client.URLKeys {
		if address := server.First(key); address != nil && !isPlainURL(address.Scalar()) {
			blank(key, c.move(key, address))
		}
	}
	for _, key := range []string{"headers", "http_headers"} {
		for _, header := range server.Get(key).Entries() {
			blank(key, c.blanked.Get(key).With(header.Name, c.move("HEADER_"+header.Name, header.Value)))
		}
	}
	return c
}

// move stores a possible secret in c.moved under a new variable name, and returns a reference to that variable.
func (c *candidate) move(what string, value *source.Node) *source.Node {
	name := strings.ToUpper(notInVariable.ReplaceAllString("MCP_"+c.Upstream+"_"+what, "_"))
	for c.moved.Field(name) != nil || c.server.Get("env").Field(name) != nil {
		name += "_"
	}
	c.moved = c.moved.With(name, source.NewText(value.Scalar()))
	return source.NewText(variable(name))
}

func variable(name string) string { return "${" + name + "}" }

// mcpOf converts a client entry to an upstream, leaving Env empty. Each literal value of the entry is passed through text.
func mcpOf(server client.Server, text func(string) string) *settings.MCPUpstream {
	mcp := &settings.MCPUpstream{Env: map[string]string{}, Headers: map[string]string{}}
	for _, word := range server.Command() {
		mcp.Command = append(mcp.Command, text(word))
	}
	if mcp.Command != nil {
		return mcp
	}
	mcp.URL = text(server.First(client.URLKeys...).Scalar())
	for _, header := range server.First("headers", "http_headers").Entries() {
		mcp.Headers[header.Name] = text(header.Value.Scalar())
	}
	for _, header := range server.Get("env_http_headers").Entries() {
		mcp.Headers[header.Name] = variable(header.Value.Scalar())
	}
	if name := server.Get("bearer_token_env_var").Scalar(); name != "" {
		mcp.Headers["Authorization"] = "Bearer " + variable(name)
	}
	return mcp
}

// upstream returns the settings to write in the workspace for this server.
func (c *candidate) upstream() *settings.MCPUpstream {
	mcp := mcpOf(c.blanked, func(text string) string { return text })
	for _, set := range c.server.Get("env").Entries() {
		if mcp.Command != nil && variableName.MatchString(set.Name) && !set.Value.Absent() {
			mcp.Env[set.Name] = variable(set.Name)
		}
	}
	return mcp
}

// listTools starts the server as its client would, and asks for its tools.
func (c *candidate) listTools(ctx context.Context, file *client.File) (err error) {
	literal := func(text string) string { return variableUse.ReplaceAllString(text, "$$$0") }
	mcp := mcpOf(c.server, func(text string) string { return literal(file.Expand(text)) })
	if mcp.Command != nil {
		for _, pair := range os.Environ() {
			if name, value, _ := strings.Cut(pair, "="); !strings.HasPrefix(name, "DOGWOOD_") {
				mcp.Env[name] = literal(value)
			}
		}
		for _, set := range c.server.Get("env").Entries() {
			mcp.Env[set.Name] = literal(file.Expand(set.Value.Scalar()))
		}
	}
	dir := workspace.Resolve(file.Project(), file.Expand(c.server.Get("cwd").Scalar()))
	listed, err := upstream.ListTools(ctx, dir, settings.Upstream{Name: c.Upstream, MCP: mcp})
	if err != nil {
		return errors.New(c.withoutSecrets(err.Error(), file))
	}
	if c.tools = new(tools.List); len(listed) > 0 {
		c.tools, err = tools.Listed(c.Server, listed)
	}
	return err
}

// withoutSecrets replaces the entry's secret values in a message from its server with their variable names.
func (c *candidate) withoutSecrets(text string, file *client.File) string {
	const shortest = 6
	for _, set := range slices.Concat(c.moved.Entries(), c.server.Get("env").Entries()) {
		if value := file.Expand(set.Value.Scalar()); len(value) >= shortest {
			text = strings.ReplaceAll(text, value, variable(set.Name))
		}
	}
	return text
}
