package contract

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Loader compiles the contracts of one workspace. It is safe for concurrent use.
type Loader struct {
	Schemas   schema.Loader
	Approvals Approvals // the workspace's settings
	// InPack reports whether a file is a pack's. It is nil if there are no packs.
	InPack func(file string) bool

	expressions expr.Compiler
}

func (l *Loader) inPack(document *source.Node) bool {
	return l.InPack != nil && l.InPack(document.Pos.File.Name)
}

// reader reads one document.
type reader struct {
	*source.Reader
	loader *Loader
}

func (r *reader) expr(n *source.Node, role expr.Role) *expr.Expr {
	return r.loader.expressions.Read(r.Reader, n, role)
}

// identityKeys are the keys that only a tool's own document can set.
var identityKeys = []string{"name", "version", "description", "permission", "input_schema", "inputSchema", "output_schema", "outputSchema", "mcp"}

// MCPKeys are the parts of an MCP tool's definition that a contract keeps under mcp.
var MCPKeys = []string{"title", "annotations", "icons", "execution", "_meta"}

// sharedKeys are the keys that a match document can set too.
var sharedKeys = []string{
	"allowed_roles", "owner", "tenant", "rules", "derive", "totals", "remember", "confirm", "sensitive_fields",
	"idempotent", "timeout", "max_timeout", "upstream", "fallback", "mocks", "error_when", "paths", "sql", "shell", "output", "rate_limit",
	"rate_limit_key", "max_concurrency", "cache", "retries", "breaker", "groups", "record_results", "approvals", "lint",
	"refused_when", "deduplicates", "result_rules", "labels", "output_check", "$schema",
}

// Keys returns every key of a contract.
func Keys() []string { return slices.Concat(identityKeys, sharedKeys) }

// Load compiles a tool's document, with the match documents that apply to it. It always returns a contract, but one
// with problems must not be served. It also returns the match documents that applied.
func (l *Loader) Load(document *source.Node, matches []*Match) (*Contract, []*Match, source.Diagnostics) {
	r := &reader{Reader: &source.Reader{}, loader: l}
	c := &Contract{Own: document}
	r.Map(document, Keys()...)
	r.readIdentity(c, document)
	applied := applicable(r, c, matches)
	c.Node = merge(r, c, applied)
	r.readShared(c, c.Node)
	r.dropPatchDefaults(c)
	c.parameters = schema.Parameters{Tool: c.Name, Reserved: c.Reserved()}
	for _, path := range c.Paths {
		c.parameters.Paths = append(c.parameters.Paths, path.Names)
	}
	if !r.Problems.HasErrors() {
		r.checkNames(c)
	}
	return c, applied, r.Problems
}

func (r *reader) readIdentity(c *Contract, n *source.Node) {
	r.Require(n, "name", "version", "description", "permission")
	c.Name = r.String(n.Get("name"))
	if name := n.Get("name"); name.Is(source.String) && (c.Name == "" || c.Name != strings.TrimSpace(c.Name)) {
		r.Expected(name, "a tool's name", "write a name with no spaces around it")
	}
	c.Version = ReadPin(r.Reader, n.Get("version")).Version
	c.Description = strings.TrimSpace(r.String(n.Get("description")))
	c.Permission = Permission(r.Choice(n.Get("permission"), string(Write), string(Read), string(Write), string(Exec)))

	if c.MCP = n.Get("mcp"); r.Map(c.MCP, MCPKeys...) {
		r.String(c.MCP.Get("title"))
		r.Fields(c.MCP.Get("annotations"))
	}

	input := r.either(n, "input_schema", "inputSchema")
	if input.Absent() {
		r.Require(n, "input_schema")
	}
	c.Input = r.loader.Schemas.Read(r.Reader, input)
	c.Output = r.loader.Schemas.Read(r.Reader, r.either(n, "output_schema", "outputSchema"))
}

// either reads a key that has two spellings.
func (r *reader) either(n *source.Node, key, alias string) *source.Node {
	if n.Get(key) == nil {
		return n.Get(alias)
	}
	if twice := n.Field(alias); twice != nil {
		r.Fail(twice.Pos, "duplicate-key", alias+" and "+key+" are the same key", "keep one of them")
	}
	return n.Get(key)
}

func (r *reader) readShared(c *Contract, n *source.Node) {
	// An empty guard is a mistake in indentation, and ignoring it would allow calls that it was meant to stop.
	for _, key := range []string{"owner", "tenant", "sql", "shell", "error_when", "refused_when"} {
		if field := n.Field(key); field != nil && field.Value.Absent() {
			r.Fail(field.Pos, "invalid-value", key+" is empty", "give it a value, indented under it, or remove it")
		}
	}
	r.readChecks(c, n)
	r.readResult(c, n)
	r.readLimits(c, n)
	c.Upstream = r.upstream(n.Get("upstream"), c.Name)
	c.OutputCheck = r.Choice(n.Get("output_check"), FullCheck, FullCheck, PresenceCheck)
	c.Fallback = strings.TrimSpace(r.String(n.Get("fallback")))
	c.Approvals = ReadApprovals(r.Reader, n.Get("approvals"), r.loader.Approvals)
	r.Map(n.Get("lint"), "disable")
	c.LintDisable = r.Strings(n.Get("lint").Get("disable"))
}
