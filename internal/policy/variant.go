package policy

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Apply returns the programs of one Compile as they would be after a mutation.
// A program that decides as before for every agent is returned as it is, as is
// one that only gains a second permit for every call, which no test could see.
// It reports false if the changed policy does not parse or type-check.
//
// Only the changed policy is compiled, so the cost does not grow with the set.
func (m Mutation) Apply(programs []*Program) ([]*Program, bool) {
	if len(programs) == 0 {
		return nil, true
	}
	whole := programs[0].compiler
	alone, problems := Parse([]*source.File{{Name: m.Pos.File.Name, Text: m.Text}})
	if len(problems) > 0 {
		return nil, false
	}
	for _, changed := range alone.Policies {
		changed.ID = m.Policy.ID
	}
	replacements, problems := alone.Compile(whole.env)
	if len(problems) > 0 {
		return nil, false
	}
	order, agents := slices.Index(whole.policies, m.Policy), whole.agentClasses()
	mutated := slices.Clone(programs)
	for i, program := range programs {
		mutated[i] = program.replacing(order, replacements[i], agents)
	}
	return mutated, true
}

// replacing returns a program in which another's rules stand in for those of one policy.
func (p *Program) replacing(order int, other *Program, agents []string) *Program {
	var variant *Program
	for _, agent := range agents {
		if !p.serves(agent) {
			continue
		}
		rules := p.plan(agent).rules
		at, found := slices.BinarySearchFunc(rules, order, func(r *rule, order int) int { return r.order - order })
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
			variant = &Program{compiler: p.compiler, tool: p.tool, resource: p.resource, served: p.served, batches: p.batches}
		}
		if !p.compiler.named[agent] {
			agent = otherAgent
		}
		variant.plans.Store(agent, newPlan(slices.Concat(rules[:at], replacement, rules[end:])))
	}
	if variant == nil {
		return p
	}
	return variant
}

func alwaysPermits(r *rule) bool { return !r.policy.Forbid && r.body.op == opValue }

func sameRule(a, b *rule) bool {
	return a.policy.effectOnMatch() == b.policy.effectOnMatch() && a.body.equal(b.body)
}
