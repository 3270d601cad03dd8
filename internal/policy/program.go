package policy

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"
)

// Program is a set of policies, specialised for one tool. It is safe for
// concurrent use. The slices that its methods return are shared: do not change them.
type Program struct {
	// variant marks a program made by Replace. Its rules are in its plans, and its batches
	// still hold the original's.
	variant bool

	compiler *compiler
	tool     *Tool
	resource types.Entity
	served   []bool // for each of the environment's agents
	batches  [2]*batch

	plans sync.Map // *plan by agent, or OtherAgent; each is made when first needed
}

// plan is the rules for one agent's calls of one tool, and what they read.
type plan struct {
	rules     []*Rule // in file order
	policies  []*Policy
	mayPermit bool
	needs     needs
	reads     [][]string
	fixed     *Result // the answer, if it is the same for every call

	rolesOnly     bool // the rules read nothing of the principal but user.roles
	lastPrincipal atomic.Pointer[byRoles]
}

var noRules = newPlan(nil)

// Reads returns the paths in context that the policies for this agent mention.
// A path covers all that lies below it.
func (p *Program) Reads(agent string) [][]string { return p.plan(agent).reads }

// ReadsTags reports whether the policies that can apply to an agent mention the call's tags.
func (p *Program) ReadsTags(agent string) bool { return p.plan(agent).needs.tags }

// ReadsTime reports whether the policies that can apply to an agent mention principal.now.
func (p *Program) ReadsTime(agent string) bool {
	return p.plan(agent).needs.principal.find("now") != nil
}

// ReadsLabels reports whether the policies that can apply to an agent mention principal.labels.
func (p *Program) ReadsLabels(agent string) bool {
	return p.plan(agent).needs.principal.find("labels") != nil
}

// MayPermit reports whether some permit can match a call by this agent.
func (p *Program) MayPermit(agent string) bool { return p.plan(agent).mayPermit }

// Policies returns the policies that can apply to this agent's calls, in file order.
func (p *Program) Policies(agent string) []*Policy { return p.plan(agent).policies }

func (p *Program) serves(agent string) bool {
	if p.compiler.env.Agents == nil {
		return true
	}
	i, known := p.compiler.agents[agent]
	return known && p.served[i]
}

// servesOtherThan reports whether the tool has an agent outside a sorted list.
func (p *Program) servesOtherThan(named []string) bool {
	for i, agent := range p.compiler.env.Agents {
		if _, found := slices.BinarySearch(named, agent); p.served[i] && !found {
			return true
		}
	}
	return p.compiler.env.Agents == nil
}

func (p *Program) plan(agent string) *plan {
	if !p.serves(agent) {
		return noRules
	}
	if !p.compiler.named[agent] {
		agent = OtherAgent // Callers choose their agent ids, and must not be able to grow the map.
	}
	made, ok := p.plans.Load(agent)
	if !ok {
		made, _ = p.plans.LoadOrStore(agent, newPlan(p.rulesFor(agent)))
	}
	return made.(*plan)
}

func (p *Program) rulesFor(agent string) []*Rule {
	var rules []*Rule
	for _, b := range p.batches {
		if agent != OtherAgent {
			rules = append(rules, b.rules[agent]...)
		}
		for _, r := range b.rules[OtherAgent] {
			if _, named := slices.BinarySearch(r.Policy.Reach.Agents, agent); !named {
				rules = append(rules, r)
			}
		}
	}
	slices.SortFunc(rules, func(a, b *Rule) int { return a.Order - b.Order })
	return rules
}

func newPlan(rules []*Rule) *plan {
	p := &plan{rules: rules}
	fixed := true
	for _, r := range rules {
		p.policies = append(p.policies, r.Policy)
		p.mayPermit = p.mayPermit || !r.Policy.Forbid && r.Body.Truth != Never
		p.needs.add(r.Body)
		fixed = fixed && r.Body.Op == OpValue
	}
	p.policies = slices.Clip(p.policies)
	p.reads = p.needs.context.paths(nil)
	ofPrincipal := p.needs.principal.paths(nil)
	p.rolesOnly = len(ofPrincipal) == 1 && slices.Equal(ofPrincipal[0], []string{"user", "roles"})
	if fixed {
		result := combine(p.policies)
		p.fixed = &result
	}
	return p
}

// All gives cedar.Authorize the rules that depend on the call.
func (p *plan) All() iter.Seq2[cedar.PolicyID, *cedar.Policy] {
	return func(yield func(cedar.PolicyID, *cedar.Policy) bool) {
		for _, r := range p.rules {
			if r.Body.Op != OpValue && !yield(cedar.PolicyID(r.Policy.ID), r.evaluator()) {
				return
			}
		}
	}
}
