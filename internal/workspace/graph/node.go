package graph

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Node is one definition in a contract, or one policy.
type Node struct {
	Key    string // the contract key that defines it, such as rules or totals; "policy" for a policy
	Name   string // among the tool's nodes of that key; "" if there can be only one
	Stores Entry  // what it keeps for later calls, if anything

	tool        *contract.Contract // nil for a policy
	settings    string             // the rest of its definition, apart from the expressions
	expressions []*expr.Expr       // some may be absent
	memory      *contract.Memory   // set for an entry of `remember`
	reads       []expr.Read
}

// IsCheck reports whether the node can change how its own call ends. A derived value
// or a total is one, since the call is refused if it cannot be computed.
func (n *Node) IsCheck() bool { return n.memory == nil }

// Reads returns what the node reads directly. It does not follow facts to what they are computed from.
func (n *Node) Reads() []expr.Read { return n.reads }

// Digest covers the node's definition, but not its layout, a rule's id or the texts for the model.
func (n *Node) Digest() string {
	parts := []string{n.settings}
	for _, e := range n.expressions {
		parts = append(parts, e.Canonical())
	}
	return Digest(parts...)
}

// String gives a contract's node as it is written, a line for each part.
func (n *Node) String() string {
	lines := []string{n.settings}
	for _, e := range n.expressions {
		if e != nil {
			lines = append(lines, e.Source)
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Pos is where the node's last expression is written; zero if it has none.
func (n *Node) Pos() (at source.Position) {
	for _, e := range n.expressions {
		if e != nil {
			at = e.Pos
		}
	}
	return at
}

// Digest returns a short digest of some texts, in order.
func Digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:8])
}

// digestOfSet is Digest for texts whose order and repeats make no difference.
func digestOfSet(parts []string) string {
	return Digest(slices.Compact(slices.Sorted(slices.Values(parts)))...)
}

// Nodes returns a contract's definitions, in order.
func (g *Graph) Nodes(c *contract.Contract) []*Node {
	return g.nodes.get(c, func() []*Node { return nodesOf(c) })
}

// nodesOf is the one place that lists what in a contract reads or stores something.
func nodesOf(c *contract.Contract) (nodes []*Node) {
	unlisted := c.Expressions()
	add := func(key, name, settings string, expressions ...*expr.Expr) *Node {
		n := &Node{Key: key, Name: name, tool: c, settings: settings, expressions: expressions}
		for _, e := range expressions {
			n.reads = append(n.reads, e.ReadsFor(nil, expr.UseValue)...)
		}
		n.reads = withPartSources(c, n.reads)
		unlisted = slices.DeleteFunc(unlisted, func(e *expr.Expr) bool { return slices.Contains(expressions, e) })
		nodes = append(nodes, n)
		return n
	}
	if c.Tenant != nil {
		add("tenant", "", "", c.Tenant.Value)
	}
	if c.Owner != nil {
		add("owner", "", "", c.Owner.Value)
	}
	for _, path := range c.Paths { // A path goes through lists by itself, so any depth counts.
		name := strings.Join(path.Names, ".")
		add("paths", name, name).reads = partReads(path.Names[0])
	}
	for _, rule := range c.Rules {
		add("rules", rule.ID, "", rule.Check)
	}
	if c.SQL != nil {
		add("sql", "", c.SQL.Argument).reads = argument(c.SQL.Argument)
	}
	if c.Shell != nil {
		add("shell", "", c.Shell.Argument).reads = partReads(c.Shell.Argument)
	}
	for _, d := range c.Derive {
		add("derive", d.Name, d.Name+" "+d.Type, d.When, d.Value)
	}
	for _, t := range c.Totals {
		add("totals", t.Name, fmt.Sprint(t.Name, " ", t.Type, " ", t.Scope, " ", t.Window), t.Key, t.Add).Stores = Entry{Totals, t.Name}
	}
	if c.Confirm.Always || c.Confirm.When != nil {
		add("confirm", "", "", c.Confirm.When)
	}
	if c.ErrorWhen != nil {
		add("error_when", "", "", c.ErrorWhen)
	}
	if c.RefusedWhen != nil {
		add("refused_when", "", "", c.RefusedWhen)
	}
	for _, rule := range c.ResultRules {
		add("result_rules", rule.ID, "", rule.Check)
	}
	for _, l := range c.Labels {
		add("labels", l.Name, fmt.Sprint(l.Name, " ", l.Scope, " ", l.Window), l.When).Stores = Entry{Labels, l.Name}
	}
	for _, m := range c.Remember {
		n := add("remember", m.Fact, "", m.When, m.Key, m.Value)
		n.memory, n.Stores = m, Entry{Facts, m.Fact}
	}
	// An expression that is not listed above counts as a check, unless it only chooses a mock.
	for _, e := range slices.Clone(unlisted) {
		if !slices.ContainsFunc(c.Mocks, func(mock *contract.Mock) bool { return mock.When == e }) {
			add("", "", "", e)
		}
	}
	return nodes
}

func argument(name string) []expr.Read { return []expr.Read{{Variable: Args, Steps: []string{name}}} }

// partReads returns what the parts of an argument depend on: the argument, and the tags that say where the call runs.
func partReads(name string) []expr.Read {
	reads := argument(name)
	for _, tag := range guard.FolderTags {
		reads = append(reads, expr.Read{Variable: "tags", Steps: []string{tag}})
	}
	return reads
}

// withPartSources adds what the parts are computed from, if some of a contract's reads are of the variable parts.
func withPartSources(c *contract.Contract, reads []expr.Read) []expr.Read {
	if slices.ContainsFunc(reads, func(read expr.Read) bool { return read.Variable == contract.PartsName }) {
		for _, name := range c.PartArguments() {
			reads = slices.Concat(reads, partReads(name))
		}
	}
	return reads
}

// Policy returns a policy's node. Where it reads context.NAME, that counts as an
// argument; a derived value of that name is a node of its own.
func (g *Graph) Policy(p *policy.Policy) *Node {
	return g.policies.get(p, func() *Node {
		n := &Node{Key: "policy", Name: p.ID, settings: fmt.Sprint(p.Confirm, " ", analysis.Canonical(p))}
		for _, reference := range analysis.References(p) {
			read, path := expr.Read{Variable: Args, Steps: reference.Path[1:]}, reference.Path
			if path[0] == "principal" || len(path) > 1 && path[1] == contract.TotalsName {
				read = expr.Read{Variable: path[1], Steps: path[2:]}
			}
			if reference.Tested {
				read.Use = expr.UsePresence
			}
			n.reads = append(n.reads, read)
		}
		return n
	})
}

// Checks returns the nodes that decide a tool's calls: its contract's, and then its policies.
func (g *Graph) Checks(tool *Tool) []*Node {
	checks := slices.DeleteFunc(slices.Clone(g.Nodes(tool.Contract)), func(n *Node) bool { return !n.IsCheck() })
	for _, p := range analysis.Applicable(tool.Policy) {
		checks = append(checks, g.Policy(p))
	}
	return checks
}
