package policy

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cedar-policy/cedar-go"
	cedarast "github.com/cedar-policy/cedar-go/ast"
	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// Program is a set of policies, specialised for one tool. It is safe for
// concurrent use. The slices that its methods return are shared: do not change them.
type Program struct {
	compiler *compiler
	tool     *Tool
	resource types.Entity
	served   []bool // for each of the environment's agents
	batches  [2]*batch

	plans sync.Map // *plan by agent, or otherAgent; each is made when first needed
}

// rule is what is left of a policy once the tool and the agent are known.
type rule struct {
	policy *Policy
	order  int   // of the policy in its set
	body   *expr // true when the policy matches; it does not mention resource's attributes

	once     sync.Once
	compiled *cedar.Policy
}

// evaluator returns the rule as a permit whatever its effect, because
// cedar.Authorize lists matching permits only when no forbid matches.
func (r *rule) evaluator() *cedar.Policy {
	r.once.Do(func() {
		r.compiled = cedar.NewPolicyFromAST((*cedarast.Policy)(ast.Permit().When(r.body.node())))
	})
	return r.compiled
}

// plan is the rules for one agent's calls of one tool, and what they read.
type plan struct {
	rules     []*rule // in file order
	policies  []*Policy
	mayPermit bool
	needs     needs
	reads     [][]string
	fixed     *Result // the answer, if it is the same for every call

	rolesOnly     bool // of the principal, they read user.roles and nothing else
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
		agent = otherAgent // Callers choose ids, and must not be able to grow the map.
	}
	made, ok := p.plans.Load(agent)
	if !ok {
		made, _ = p.plans.LoadOrStore(agent, newPlan(p.rulesFor(agent)))
	}
	return made.(*plan)
}

func (p *Program) rulesFor(agent string) []*rule {
	var rules []*rule
	for _, b := range p.batches {
		if agent != otherAgent {
			rules = append(rules, b.rules[agent]...)
		}
		for _, r := range b.rules[otherAgent] {
			if _, named := slices.BinarySearch(r.policy.reach.agents, agent); !named {
				rules = append(rules, r)
			}
		}
	}
	slices.SortFunc(rules, func(a, b *rule) int { return a.order - b.order })
	return rules
}

func newPlan(rules []*rule) *plan {
	p := &plan{rules: rules}
	fixed := true
	for _, r := range rules {
		p.policies = append(p.policies, r.policy)
		p.mayPermit = p.mayPermit || !r.policy.Forbid && r.body.truth != never
		p.needs.add(r.body)
		fixed = fixed && r.body.op == opValue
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
			if r.body.op != opValue && !yield(cedar.PolicyID(r.policy.ID), r.evaluator()) {
				return
			}
		}
	}
}
