package diff

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// origin reports a base without a workspace, which is also how a moved one looks.
func (c *comparison) origin() {
	if c.base.Empty() && !c.head.Empty() {
		subject{comparison: c, kind: "workspace"}.add(Widening, "the base has no workspace at this path, so everything counts as added and no removal shows; "+
			"if it was moved, compare with its old place: git worktree add --detach DIR BASE, then dogwood diff DIR/OLD-PATH")
	}
}

// tools reports tools and versions that came or went, and compares each version with itself.
func (c *comparison) tools() {
	for _, name := range asSet(slices.Concat(c.base.Names(), c.head.Names())) {
		was, is := c.base.Versions(name), c.head.Versions(name)
		s := subject{comparison: c, tool: name, kind: "tool"}
		switch {
		case len(is) == 0:
			s.add(Breaking, name+" was removed")
		case len(was) == 0:
			s.added(is)
		default:
			s.versions(was, is)
		}
	}
}

func (s subject) added(versions []*workspace.Tool) {
	var permits []string
	var content []any
	for _, tool := range versions {
		s.at = tool.Pos()
		content = append(content, fingerprint(tool), s.head.forbids(tool))
		s.restrains = s.restrains || len(tool.Remember)+len(tool.Totals) > 0
		for _, p := range analysis.Applicable(tool.Policy) {
			if !p.Forbid {
				permits = append(permits, p.ID)
			}
		}
	}
	var agents []string
	for _, agent := range s.head.agentIDs() {
		for _, tool := range s.head.Served(agent, s.tool) {
			agents = append(agents, agent+" "+tool.ID())
		}
	}
	if len(permits) == 0 || len(agents) == 0 {
		s.add(Safe, s.tool+" was added, and no agent is permitted to call it", content...)
		return
	}
	s.identity = "added"
	s.add(Widening, fmt.Sprintf("%s was added, and is permitted by %s", s.tool, listed(asSet(permits))), append(content, agents, s.head.Shadowed(s.tool))...)
}

func (s subject) versions(was, is []*workspace.Tool) {
	s.kind = "version"
	find := func(among []*workspace.Tool, tool *workspace.Tool) int {
		return slices.IndexFunc(among, func(other *workspace.Tool) bool { return other.Version == tool.Version })
	}
	// What it means for an agent to be served another version is told by agents.
	for _, old := range was {
		if at := find(is, old); at >= 0 {
			s.contracts(old, is[at], old.ID())
		} else if _, published := s.base.Lock.Published[old.ID()]; published {
			s.add(Breaking, old.ID()+" was published, and has been removed")
		} else {
			s.add(Safe, old.ID()+" was removed")
		}
	}
	for _, tool := range is {
		if find(was, tool) < 0 {
			s.at = tool.Pos()
			s.restraining(true).add(Safe, tool.ID()+" was added", fingerprint(tool))
		}
	}
}

// pair is two contracts, of which the second takes the place of the first.
type pair struct {
	subject
	was, is *workspace.Tool
}

func (c *comparison) contracts(was, is *workspace.Tool, label string) {
	p := pair{subject{comparison: c, tool: is.Name, label: label, at: is.Pos()}, was, is}
	// Files that are reached by $ref, and the workspace's approvals, are not in the document.
	same := bytes.Equal(was.Node.JSON(), is.Node.JSON())
	for _, key := range contractKeys {
		if same && !key.outside {
			continue
		}
		one := p
		one.kind = key.name
		if field := is.Node.Field(key.name); field != nil {
			one.at = field.Pos
		}
		key.compare(one)
	}
	if !same {
		p.residues()
	}
}

// contractKeys has a comparison for each key of a contract that has an effect.
var contractKeys = []struct {
	name    string
	compare func(pair)
	outside bool
}{
	{name: "description", compare: pair.description},
	{name: "permission", compare: pair.permission},
	{name: "input_schema", compare: pair.input, outside: true},
	{name: "output_schema", compare: pair.output, outside: true},
	{name: "allowed_roles", compare: pair.roles},
	{name: "owner", compare: func(p pair) { p.ownership(p.was.Owner, p.is.Owner) }},
	{name: "tenant", compare: func(p pair) { p.ownership(p.was.Tenant, p.is.Tenant) }},
	{name: "rules", compare: pair.rules},
	{name: "derive", compare: pair.derive},
	{name: "totals", compare: pair.totals},
	{name: "remember", compare: pair.remember},
	{name: "paths", compare: pair.paths},
	{name: "sql", compare: pair.sql},
	{name: "groups", compare: pair.groups},
	{name: "confirm", compare: pair.confirm},
	{name: "approvals", compare: pair.ownApprovals, outside: true},
	{name: "idempotent", compare: pair.idempotent},
	{name: "error_when", compare: pair.errorWhen},
	{name: "sensitive_fields", compare: pair.sensitiveFields},
	{name: "output", compare: pair.shaping},
	{name: "fallback", compare: pair.fallback},
	{name: "upstream", compare: pair.upstream},
	{name: "timeout", compare: pair.operational},
	{name: "retries", compare: pair.operational},
	{name: "rate_limit", compare: pair.operational},
	{name: "rate_limit_key", compare: pair.operational},
	{name: "max_concurrency", compare: pair.operational},
	{name: "cache", compare: pair.operational},
	{name: "breaker", compare: pair.operational},
	{name: "record_results", compare: pair.operational},
	{name: "mocks", compare: pair.operational},
	{name: "lint", compare: func(p pair) { p.lint(p.was.Node.Get("lint"), p.is.Node.Get("lint")) }},
}
