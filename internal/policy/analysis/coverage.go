package analysis

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/policy"
)

// ConditionCount is how often a condition came out each way.
type ConditionCount struct {
	Condition
	True, False int
}

// Tally counts the outcomes of conditions over many calls. A condition is a
// test in a when or unless that holds no &&, ||, ! or if. It counts only where
// Cedar would evaluate it: in scope, and not cut short by the tests before it.
type Tally struct {
	calls    []*call
	byAgent  map[string][]*call
	byEntity map[types.EntityUID][]*call // the tool, and each of its groups
}

// NewTally returns an empty tally.
func NewTally() *Tally {
	return &Tally{byAgent: map[string][]*call{}, byEntity: map[types.EntityUID][]*call{}}
}

// Add counts one call.
func (t *Tally) Add(p *policy.Program, r *policy.Request) {
	c, tool := &call{p, r}, p.Entity("resource", "")
	t.calls, t.byAgent[r.Agent] = append(t.calls, c), append(t.byAgent[r.Agent], c)
	for _, id := range append(tool.Parents.Slice(), tool.UID) {
		t.byEntity[id] = append(t.byEntity[id], c)
	}
}

// Of returns the counts for a policy's conditions, in the order in which they are written.
func (t *Tally) Of(p *policy.Policy) []ConditionCount {
	outcomes := map[*policy.Expr]map[policy.Truth]int{}
	for c, times := range t.distinctCalls(p) {
		count := func(e *policy.Expr, got policy.Truth) {
			if outcomes[e] == nil {
				outcomes[e] = map[policy.Truth]int{}
			}
			outcomes[e][got] += times
		}
		for _, clause := range p.Clauses {
			if c.follow(p, clause.Test, count) != wanted(clause) {
				break
			}
		}
	}
	var counts []ConditionCount
	for _, e := range Conditions(p) {
		counts = append(counts, ConditionCount{conditionAt(p, e.Span), outcomes[e][policy.Always], outcomes[e][policy.Never]})
	}
	return counts
}

// distinctCalls returns the calls that a policy has to be evaluated on, each with the number of calls
// that it stands for. A policy for certain tools is false for every other tool, and reads only the
// agent on the way to that answer. One such call for each agent is therefore enough, which keeps the
// work from growing as policies times tools.
func (t *Tally) distinctCalls(p *policy.Policy) map[*call]int {
	times := map[*call]int{}
	addEach := func(calls []*call) {
		for _, c := range calls {
			times[c] = 1
		}
	}
	switch {
	case p.Reach.Targets == nil && !p.Reach.AgentOnly:
		addEach(t.calls)
		return times
	case p.Reach.Targets == nil:
		for _, agent := range p.Reach.Agents {
			addEach(t.byAgent[agent])
		}
		return times
	}
	for _, target := range p.Reach.Targets {
		addEach(t.byEntity[target])
	}
	p.Body.Walk(func(e *policy.Expr) {
		if id, ok := e.Value.(types.EntityUID); ok {
			addEach(t.byEntity[id])
		}
	})

	kind := func(c *call) string {
		if slices.Contains(p.Reach.Agents, c.request.Agent) {
			return c.request.Agent
		}
		return policy.OtherAgent
	}
	left, among := map[string]int{policy.OtherAgent: len(t.calls)}, map[string][]*call{policy.OtherAgent: t.calls}
	for _, agent := range p.Reach.Agents {
		left[agent], among[agent] = len(t.byAgent[agent]), t.byAgent[agent]
		left[policy.OtherAgent] -= left[agent]
	}
	for c := range times {
		left[kind(c)]--
	}
	for agent, count := range left {
		if count > 0 {
			first := slices.IndexFunc(among[agent], func(c *call) bool { return times[c] == 0 && kind(c) == agent })
			times[among[agent][first]] = count
		}
	}
	return times
}

// follow evaluates a test as Cedar does, and reports the outcome of each condition on the way.
func (c *call) follow(p *policy.Policy, e *policy.Expr, report func(*policy.Expr, policy.Truth)) policy.Truth {
	if !branches(p, e) {
		got := c.truthOf(e)
		report(e, got)
		return got
	}
	first := c.follow(p, e.Args[0], report)
	switch {
	case e.Op == policy.OpNot:
		return -first
	case first == policy.Maybe, e.Op == policy.OpAnd && first == policy.Never, e.Op == policy.OpOr && first == policy.Always:
		return first
	case e.Op == policy.OpIf && first == policy.Never:
		return c.follow(p, e.Args[2], report)
	}
	return c.follow(p, e.Args[1], report)
}
