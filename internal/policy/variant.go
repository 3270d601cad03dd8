package policy

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Replace returns the programs of one Compile as they would be with other text in place of a policy. It returns a
// program unchanged if it decides as before for every agent. It does the same if the program already permits every
// call and only gains a second such permit, because no test could see that. It reports false if the changed policy
// does not parse or type-check.
//
// Only the changed policy is compiled, so the cost does not grow with the set.
func Replace(programs []*Program, old *Policy, text string) ([]*Program, bool) {
	if len(programs) == 0 {
		return nil, true
	}
	whole := programs[0].compiler
	alone, problems := Parse([]*source.File{{Name: old.Pos.File.Name, Text: text}})
	if len(problems) > 0 {
		return nil, false
	}
	for _, changed := range alone.Policies {
		changed.ID = old.ID
	}
	replacements, problems := alone.Compile(whole.env)
	if len(problems) > 0 {
		return nil, false
	}
	order, agents := slices.Index(whole.policies, old), programs[0].Agents()
	mutated := slices.Clone(programs)
	for i, program := range programs {
		mutated[i] = program.replacing(order, replacements[i], agents)
	}
	return mutated, true
}

// replacing returns a copy of the program in which the rules of other take the place of the policy at index order.
func (p *Program) replacing(order int, other *Program, agents []string) *Program {
	var variant *Program
	for _, agent := range agents {
		if !p.serves(agent) {
			continue
		}
		rules := p.plan(agent).rules
		at, found := slices.BinarySearchFunc(rules, order, func(r *Rule, order int) int { return r.Order - order })
		end := at
		if found {
			end++
		}
		replacement := other.rulesFor(agent)
		redundant := !found && slices.ContainsFunc(replacement, alwaysPermits) && slices.ContainsFunc(rules, alwaysPermits)
		if redundant || slices.EqualFunc(rules[at:end], replacement, sameRule) {
			continue
		}
		if variant == nil {
			variant = &Program{compiler: p.compiler, tool: p.tool, resource: p.resource, served: p.served, batches: p.batches, variant: true}
		}
		if !p.compiler.named[agent] {
			agent = OtherAgent
		}
		variant.plans.Store(agent, newPlan(slices.Concat(rules[:at], replacement, rules[end:])))
	}
	if variant == nil {
		return p
	}
	return variant
}

func alwaysPermits(r *Rule) bool { return !r.Policy.Forbid && r.Body.Op == OpValue }

func sameRule(a, b *Rule) bool {
	return a.Policy.Effect() == b.Policy.Effect() && a.Body.equal(b.Body)
}

// SameRules reports whether two programs are left with the same rules for an agent, and read the same vars and groups in them.
func SameRules(a, b *Program, agent string) bool {
	sameVars := a.plan(agent).needs.principal.find("vars") == nil || a.Vars().Equal(b.Vars())
	return sameVars && a.resource.Parents.Equal(b.resource.Parents) && slices.EqualFunc(a.Rules(agent), b.Rules(agent), sameRule)
}
