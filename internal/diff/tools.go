package diff

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// missingBase reports a base that has no workspace. A workspace that was moved looks the same.
func (c *comparison) missingBase() {
	if c.base.Empty() && !c.head.Empty() {
		subject{comparison: c, kind: "workspace"}.add(baseMissing, "the base has no workspace at this path, so everything counts as added and no removal shows; "+
			"if it was moved, compare with its old place: git worktree add --detach DIR BASE, then dogwood diff DIR/OLD-PATH")
	}
}

// tools reports tools and versions that came or went, and compares each version with itself.
func (c *comparison) tools() {
	for _, name := range asSet(slices.Concat(c.base.Names(), c.head.Names())) {
		was, is := c.base.Versions(name), c.head.Versions(name)
		s := subject{comparison: c, tool: name, kind: "tool"}
		switch {
		case len(is) == 0 && c.head.ContractFor(name) != name:
			s.add(checkEdited, name+" lost its contract, so the default contract judges its calls")
		case len(is) == 0:
			s.add(accessWithdrawn, name+" was removed")
		case len(was) == 0:
			if s.added(is); c.base.ContractFor(name) != name {
				s.placed(is[0].Own).add(accessWithdrawn, name+" now has a contract of its own, which may refuse calls that the default contract allowed")
			}
		default:
			s.comparedVersions(was, is)
		}
	}
}

func (s subject) added(versions []*workspace.Tool) {
	var permits, agents []string
	var restsOn []any
	for _, tool := range versions {
		s.at = tool.Pos()
		restsOn = append(restsOn, contractDigest(s.head, tool), forbidsOf(s.head, tool))
		for _, p := range analysis.Applicable(tool.Policy) {
			if !p.Forbid {
				permits = append(permits, p.ID)
			}
		}
	}
	for _, agent := range s.head.AgentIDs() {
		for _, tool := range s.head.Served(agent, s.tool) {
			agents = append(agents, agent+" "+tool.ID())
		}
	}
	if len(permits) == 0 || len(agents) == 0 {
		s.add(unreachable, s.tool+" was added, and no agent is permitted to call it", restsOn...)
		return
	}
	s.add(toolAdded, fmt.Sprintf("%s was added, and is permitted by %s", s.tool, listed(asSet(permits))), append(restsOn, agents, s.head.Shadowed(s.tool))...)
}

func (s subject) comparedVersions(was, is []*workspace.Tool) {
	s.kind = "version"
	find := func(among []*workspace.Tool, tool *workspace.Tool) int {
		return slices.IndexFunc(among, func(other *workspace.Tool) bool { return other.Version == tool.Version })
	}
	// The agents method reports the effects of serving an agent another version.
	for _, old := range was {
		if at := find(is, old); at >= 0 {
			s.contracts(old, is[at], old.ID())
		} else if _, published := s.base.Lock.Published[old.ID()]; published {
			s.add(publishedChanged, old.ID()+" was published, and has been removed", old.ID())
		} else {
			s.add(effectListed, old.ID()+" was removed", old.ID())
		}
	}
	for _, tool := range is {
		if find(was, tool) < 0 {
			s.at = tool.Pos()
			s.add(effectListed, tool.ID()+" was added", contractDigest(s.head, tool))
		}
	}
}

// pair is two contracts, of which the second takes the place of the first.
type pair struct {
	subject
	old, new *workspace.Tool
}

// key returns a copy of the pair for reporting changes to one key of the contract.
func (p pair) key(name string) pair {
	if field := p.new.Node.Field(name); field != nil {
		p.at = field.Pos
	}
	p.kind = name
	return p
}

func (c *comparison) contracts(was, is *workspace.Tool, versions string) {
	p := pair{subject{comparison: c, tool: is.Name, versions: versions, at: is.Pos()}, was, is}
	// Files that are reached by $ref, and the workspace's approvals, are not in the document.
	p.key("input_schema").input()
	p.key("output_schema").output()
	p.key("approvals").ownApprovals()
	if bytes.Equal(was.Node.JSON(), is.Node.JSON()) {
		return
	}
	p.edits(contractKeys, was.Node, is.Node)
	p.checks()
	p.key("permission").permission()
	p.key("allowed_roles").roles()
	p.key("owner").exemptions(was.Owner, is.Owner)
	p.key("tenant").exemptions(was.Tenant, is.Tenant)
	p.key("rules").fixes(was.Rules, is.Rules)
	p.key("result_rules").fixes(was.ResultRules, is.ResultRules)
	p.key("remember").remember()
	p.key("sql").sql()
	p.key("groups").members("groups", was.Groups, is.Groups, effectListed, "it joined the group %s", effectListed, "it left the group %s")
	p.key("confirm").confirm()
	p.key("sensitive_fields").sensitiveFields()
	p.key("output").scans()
	p.key("upstream").upstream()
	p.key("cache").cache()
	if !was.Node.Get("rate_limit").Equal(is.Node.Get("rate_limit")) { // Else only the default of its permission differs.
		p.key("rate_limit").rateLimit("rate_limit", was.RateLimit, is.RateLimit)
	}
	p.residues()
}
