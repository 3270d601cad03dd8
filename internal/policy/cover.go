package policy

import "slices"

// ConditionCount is how often a condition came out each way.
type ConditionCount struct {
	Condition
	True, False int
}

// Tally counts the outcomes of conditions over many requests. A condition is a
// test in a when or unless that holds no &&, ||, ! or if. It counts only where
// Cedar would evaluate it: in scope, and not cut short by the tests before it.
// A Tally is for one goroutine.
type Tally struct {
	counts  map[*expr]*[2]int
	inScope map[toolAndAgent][]*Policy
}

type toolAndAgent struct {
	program *Program
	agent   string
}

// NewTally returns an empty tally.
func NewTally() *Tally {
	return &Tally{counts: map[*expr]*[2]int{}, inScope: map[toolAndAgent][]*Policy{}}
}

// Add counts one request.
func (t *Tally) Add(p *Program, r *Request) {
	key := toolAndAgent{p, r.Agent}
	policies, known := t.inScope[key]
	if !known {
		policies = slices.DeleteFunc(slices.Clone(p.compiler.policies), func(policy *Policy) bool { return !p.scopeAdmits(policy, r) })
		t.inScope[key] = policies
	}
	for _, policy := range policies {
		for _, c := range policy.clauses {
			if !c.isScope() && t.walk(p, policy, c.test, r) != truthOf(c.keyword == "when") {
				break
			}
		}
	}
}

func (t *Tally) walk(p *Program, policy *Policy, e *expr, r *Request) truth {
	if !policy.branches(e) {
		got := p.truthOfPart(e, r)
		if t.counts[e] == nil {
			t.counts[e] = &[2]int{}
		}
		if got != maybe {
			t.counts[e][max(got, 0)]++
		}
		return got
	}
	first := t.walk(p, policy, e.args[0], r)
	switch {
	case e.op == opNot:
		return -first
	case first == maybe, e.op == opAnd && first == never, e.op == opOr && first == always:
		return first
	case e.op == opIf && first == never:
		return t.walk(p, policy, e.args[2], r)
	}
	return t.walk(p, policy, e.args[1], r)
}

// Of returns the counts for a policy's conditions, in the order in which they are written.
func (t *Tally) Of(policy *Policy) []ConditionCount {
	var counts []ConditionCount
	for _, e := range policy.leaves() {
		count := ConditionCount{Condition: policy.conditionAt(e.span)}
		if seen := t.counts[e]; seen != nil {
			count.False, count.True = seen[0], seen[1]
		}
		counts = append(counts, count)
	}
	return counts
}

// branches reports whether a boolean is made of other booleans.
func (p *Policy) branches(e *expr) bool { return p.joins(e) || e.op == opNot || e.op == opIf }

// leaves returns the conditions, less a literal true or false, which can come out only one way.
func (p *Policy) leaves() []*expr {
	var found []*expr
	var visit func(*expr)
	visit = func(e *expr) {
		if p.branches(e) {
			for _, arg := range e.args {
				visit(arg)
			}
		} else if e.op != opValue {
			found = append(found, e)
		}
	}
	for _, c := range p.clauses {
		if !c.isScope() {
			visit(c.test)
		}
	}
	return found
}

// agentClasses returns an agent of each kind that the policies can tell apart.
func (c *compiler) agentClasses() []string {
	if c.env.Agents != nil {
		return c.env.Agents
	}
	classes := []string{otherAgent}
	for agent := range c.named {
		classes = append(classes, agent)
	}
	return classes
}

// AlwaysDenies reports whether every call of the tool is denied, whoever makes
// it: no permit can match, or a forbid always does.
func (p *Program) AlwaysDenies() bool {
	return !slices.ContainsFunc(p.compiler.agentClasses(), func(agent string) bool {
		plan := p.plan(agent)
		return plan.mayPermit && !slices.ContainsFunc(plan.rules, func(r *rule) bool {
			return r.policy.effectOnMatch() == Deny && r.body.truth == always
		})
	})
}
