package policy

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/cedar-policy/cedar-go"
	cedarast "github.com/cedar-policy/cedar-go/ast"
	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
)

// Rule is what is left of a policy once the tool and the agent are known.
type Rule struct {
	Policy *Policy
	Order  int   // of the policy in its set
	Body   *Expr // true when the policy matches; it does not mention resource's attributes

	once     sync.Once
	compiled *cedar.Policy
}

// evaluator returns the rule as a permit whatever its effect, because
// cedar.Authorize lists matching permits only when no forbid matches.
func (r *Rule) evaluator() *cedar.Policy {
	r.once.Do(func() {
		r.compiled = cedar.NewPolicyFromAST((*cedarast.Policy)(ast.Permit().When(r.Body.node())))
	})
	return r.compiled
}

// String writes the rule as Cedar, in one layout however the policy was written.
func (r *Rule) String() string { return string(r.evaluator().MarshalCedar()) }

// Rules returns the rules for one agent's calls, in file order.
func (p *Program) Rules(agent string) []*Rule { return p.plan(agent).rules }

// AllRules yields every rule, in no order, with the agent that it is for or OtherAgent.
func (p *Program) AllRules() iter.Seq2[string, *Rule] {
	return func(yield func(string, *Rule) bool) {
		batches := p.batches
		if p.variant {
			batches = [2]*batch{{rules: map[string][]*Rule{}}, {}}
			for _, agent := range p.Agents() {
				batches[0].rules[agent] = p.Rules(agent)
			}
		}
		for _, b := range batches {
			for agent, rules := range b.rules {
				for _, r := range rules {
					if !yield(agent, r) {
						return
					}
				}
			}
		}
	}
}

// Agents returns one agent of each kind that the policies can tell apart.
func (p *Program) Agents() []string {
	if p.compiler.env.Agents != nil {
		return p.compiler.env.Agents
	}
	return slices.AppendSeq([]string{OtherAgent}, maps.Keys(p.compiler.named))
}

// MayPermitAnyone reports whether some permit can match a call by some agent.
func (p *Program) MayPermitAnyone() bool { return slices.ContainsFunc(p.Agents(), p.MayPermit) }

// Entity returns what the variable principal, action or resource stands for in an agent's calls.
func (p *Program) Entity(variable, agent string) types.Entity {
	return map[string]types.Entity{
		"principal": {UID: types.NewEntityUID(AgentEntity, types.String(agent))}, "action": {UID: InvokeTool}, "resource": p.resource,
	}[variable]
}

// Written returns every policy of the set, whether or not it can apply to the tool.
func (p *Program) Written() []*Policy { return p.compiler.policies }

// Vars returns the workspace's vars as policies see them.
func (p *Program) Vars() types.Value { return p.compiler.vars }

// Evaluate evaluates a part of a policy as it was written, to explain a decision
// and never to make one. It returns nil if that fails.
func (p *Program) Evaluate(e *Expr, r *Request) types.Value {
	var part plan
	part.needs.add(e)
	known, request, refusal := p.prepare(&part, r)
	if refusal != nil {
		return nil
	}
	e.Walk(func(inner *Expr) {
		if (inner.Op == OpAccess || inner.Op == OpHas) && inner.Args[0].IsVariable("resource") {
			known.resource.Attributes = types.NewRecord(types.RecordMap{
				"name": p.tool.attribute("name"), "permission": p.tool.attribute("permission"), "version": p.tool.attribute("version"),
				"upstream": p.tool.attribute("upstream"),
			})
		}
	})
	value, ok := evaluate(e, eval.Env{
		Entities: known, Principal: request.Principal, Action: request.Action, Resource: request.Resource, Context: request.Context,
	})
	if !ok {
		return nil
	}
	return value
}
