package diff

import (
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// policyIndex finds one side's policies by the digest of their content.
type policyIndex struct {
	digests  map[*policy.Policy]string
	byDigest map[string][]*policy.Policy
	reach    func() map[*policy.Policy][]string // the names of the tools that each can apply to
}

func indexPolicies(ws *workspace.Workspace) policyIndex {
	index := policyIndex{digests: map[*policy.Policy]string{}, byDigest: map[string][]*policy.Policy{}}
	for _, p := range ws.Policies.Policies {
		digest := ws.Graph.Policy(p).Digest()
		index.digests[p], index.byDigest[digest] = digest, append(index.byDigest[digest], p)
	}
	index.reach = sync.OnceValue(func() map[*policy.Policy][]string {
		reach := map[*policy.Policy][]string{}
		for _, tool := range ws.Tools {
			for _, p := range analysis.Applicable(tool.Policy) {
				reach[p] = append(reach[p], tool.Name)
			}
		}
		return reach
	})
	return index
}

// policies compares the two sides' policies. It pairs them by content first, and then pairs the rest by id.
func (c *comparison) policies() {
	removed := map[string]*policy.Policy{}
	for _, old := range c.base.Policies.Policies {
		if c.headPolicies.byDigest[c.basePolicies.digests[old]] == nil {
			removed[old.ID] = old
		}
	}
	for _, p := range c.head.Policies.Policies {
		if same := c.basePolicies.byDigest[c.headPolicies.digests[p]]; same != nil {
			c.annotations(same[max(0, slices.IndexFunc(same, func(old *policy.Policy) bool { return old.ID == p.ID }))], p)
		} else {
			c.policy(removed[p.ID], p)
			delete(removed, p.ID)
		}
	}
	for _, old := range c.base.Policies.Policies {
		if removed[old.ID] != nil {
			c.policy(old, nil)
		}
	}
}

// policySubject is about a policy. Either side may be nil.
func (c *comparison) policySubject(was, is *policy.Policy) subject {
	s := subject{comparison: c, kind: "policy"}.reaching(slices.Concat(c.basePolicies.reach()[was], c.headPolicies.reach()[is]))
	s.policy = c.basePolicies.digests[was] + " " + c.headPolicies.digests[is]
	if was != nil {
		s.deciders, s.was = append(s.deciders, was.ID), was.Text()
	}
	if is != nil {
		s.deciders, s.is, s.at = append(s.deciders, is.ID), is.Text(), is.Pos
	}
	return s
}

func (c *comparison) annotations(was, is *policy.Policy) {
	if was.Reason != is.Reason || was.Suggestion != is.Suggestion {
		c.policySubject(was, is).changed(wordingChanged, "reason or suggestion of "+policyName(is), was.Reason+"\n"+was.Suggestion, is.Reason+"\n"+is.Suggestion)
	}
}

func (c *comparison) policy(was, is *policy.Policy) {
	s := c.policySubject(was, is)
	onlyConfirm := was != nil && is != nil && was.Confirm != is.Confirm && analysis.Canonical(was) == analysis.Canonical(is)
	switch {
	case was == nil:
		s.add(gained(is), policyName(is)+" was added", s.policy)
	case is == nil:
		s.add(lost(was), policyName(was)+" was removed", s.policy)
	case onlyConfirm && is.Confirm:
		s.add(checkRemoved, policyName(is)+" can now be overruled by a confirmation", s.policy)
	case onlyConfirm:
		s.add(checkAdded, policyName(is)+" can no longer be overruled by a confirmation", s.policy)
	default:
		s.add(checkEdited, policyName(is)+" changed", s.policy)
	}
}

func policyName(p *policy.Policy) string {
	if p.Forbid {
		return "the forbid " + p.ID
	}
	return "the permit " + p.ID
}

// gained is the rule for a policy that starts to apply, and lost for one that stops.
func gained(p *policy.Policy) *Rule {
	return map[bool]*Rule{true: checkAdded, false: accessGranted}[p.Forbid]
}
func lost(p *policy.Policy) *Rule {
	return map[bool]*Rule{true: checkRemoved, false: accessWithdrawn}[p.Forbid]
}

// residues reports unchanged policies that see the tool differently, because its
// version, permission, upstream or groups are not the same.
func (p pair) residues() {
	if p.old.Version == p.new.Version && p.old.Permission == p.new.Permission && p.old.Upstream.Name == p.new.Upstream.Name &&
		slices.Equal(asSet(p.old.Groups), asSet(p.new.Groups)) {
		return
	}
	was, is := analysis.Residues(p.old.Policy), analysis.Residues(p.new.Policy)
	var digests []string
	for old := range was {
		digests = append(digests, p.basePolicies.digests[old])
	}
	for current := range is {
		digests = append(digests, p.headPolicies.digests[current])
	}
	p.kind = "policy"
	for _, digest := range asSet(digests) {
		if p.basePolicies.byDigest[digest] == nil || p.headPolicies.byDigest[digest] == nil {
			continue
		}
		old, current := p.basePolicies.byDigest[digest][0], p.headPolicies.byDigest[digest][0]
		p.deciders = []string{old.ID, current.ID}
		switch before, after := was[old], is[current]; {
		case before == after:
		case before == "":
			p.add(gained(current), policyName(current)+" now applies to it", digest, after)
		case after == "":
			p.add(lost(current), policyName(current)+" no longer applies to it", digest, before)
		default:
			p.add(checkEdited, policyName(current)+" now applies to it differently", digest, before, after)
		}
	}
}
