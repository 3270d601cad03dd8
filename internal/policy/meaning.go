package policy

import (
	"slices"
	"strings"
)

// Tokens returns the policy from its effect on, without annotations, comments or layout.
func (p *Policy) Tokens() []string {
	var tokens []string
	for t := range scan(span{p.effect.start, p.span.end}.text(p.Pos.File)) {
		if !strings.HasPrefix(t.text, "/*") {
			tokens = append(tokens, t.text)
		}
	}
	return tokens
}

// Applicable returns the policies that can match a call of the tool by some agent, in file order.
func (p *Program) Applicable() []*Policy {
	var rules []*rule
	for _, b := range p.batches {
		for _, ofAgent := range b.rules {
			rules = append(rules, ofAgent...)
		}
	}
	slices.SortFunc(rules, func(a, b *rule) int { return a.order - b.order })
	var policies []*Policy
	for _, r := range rules {
		if r.body.truth != never {
			policies = append(policies, r.policy)
		}
	}
	return slices.Compact(policies)
}

// Residues returns what is left of each policy once the tool's name, version,
// permission and groups are known. The texts are only good for comparing.
func (p *Program) Residues() map[*Policy]string {
	parts := map[*Policy][]string{}
	for _, b := range p.batches {
		for agent, rules := range b.rules {
			for _, r := range rules {
				if r.body.truth != never {
					parts[r.policy] = append(parts[r.policy], agent+": "+string(r.evaluator().MarshalCedar()))
				}
			}
		}
	}
	residues := make(map[*Policy]string, len(parts))
	for policy, texts := range parts {
		slices.Sort(texts)
		residues[policy] = strings.Join(texts, "\n")
	}
	return residues
}
