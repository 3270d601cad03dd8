package policy

import (
	"maps"
	"slices"
)

// AllPolicies returns the policies that can apply to some agent's calls, in file order.
func (p *Program) AllPolicies() []*Policy {
	var rules []*rule
	for _, agent := range p.distinctAgents() {
		rules = append(rules, p.plan(agent).rules...)
	}
	slices.SortFunc(rules, func(a, b *rule) int { return a.order - b.order })
	policies := make([]*Policy, len(rules))
	for i, r := range rules {
		policies[i] = r.policy
	}
	return slices.Compact(policies)
}

// MayPermitAnyone reports whether some permit can match a call by some agent.
func (p *Program) MayPermitAnyone() bool { return slices.ContainsFunc(p.distinctAgents(), p.MayPermit) }

// distinctAgents stands for every agent that can call.
func (p *Program) distinctAgents() []string {
	if p.compiler.env.Agents != nil {
		return p.compiler.env.Agents
	}
	return slices.AppendSeq([]string{otherAgent}, maps.Keys(p.compiler.named))
}
