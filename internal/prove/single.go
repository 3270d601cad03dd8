package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// callClaim says that the calls which a permit describes are never allowed, or always are.
type callClaim struct {
	always  bool
	agents  []string                            // those that the permit names
	permits map[*workspace.Tool]*policy.Program // the permit, for each tool
}

func (c *callClaim) settle(ctx context.Context, p *prover, outcome *Outcome) error {
	outcome.Notes = c.unknownAgents(p.ws)
	p = p.naming(c.agents)
	breaking := func(failing bool) (found *trial, err error) {
		err = c.eachMove(ctx, p, func(m move) (done bool, err error) {
			found, err = c.breaking(ctx, p, m, failing)
			return found != nil, err
		})
		return found, err
	}
	found, err := breaking(false)
	if found != nil {
		c.refute(outcome, found)
		return nil
	} else if err != nil {
		return err
	}
	// Cedar would say that a permit which fails does not match. But a sum that
	// overflows is just what "never above 100" is meant to take in.
	if found, err = breaking(true); found != nil {
		return fmt.Errorf("the proof's own permit overflows, so it cannot say whether it means this call: %s; bound the values in the permit or the schema",
			callOf(found.step, found.tool))
	} else if err != nil {
		return err
	}
	return c.checkMatches(ctx, p, outcome)
}

// eachMove asks about every tool and agent that the permit can describe, until one has
// a call. It goes on after one that has no answer, and returns the first such error.
func (c *callClaim) eachMove(ctx context.Context, p *prover, ask func(move) (done bool, err error)) (first error) {
	const maxTries = 3 // A hard question is often the same for every tool.
	slow := 0
	for _, tool := range p.ws.Tools {
		for _, agent := range p.agents {
			if len(c.permits[tool].Policies(agent)) == 0 {
				continue
			}
			done, err := ask(move{tool, agent})
			if done {
				return nil
			}
			if errors.Is(err, errTimeout) {
				slow++
			}
			if first = cmp.Or(first, move{tool, agent}.wrap(err)); slow == maxTries || ctx.Err() != nil {
				return cmp.Or(first, ctx.Err())
			}
		}
	}
	return first
}

// breaking looks for a call that breaks the claim, among those that the permit
// matches or else among those on which it fails.
func (c *callClaim) breaking(ctx context.Context, p *prover, m move, failing bool) (*trial, error) {
	permit := c.permits[m.tool]
	if !c.always && !m.tool.Policy.MayPermit(m.agent) {
		return nil, nil
	}
	if m.tool.HasParts() { // Most claims that hold do so without the relations between paths.
		loose := newEncoder(p.named)
		loose.looseParts = true
		_, _, goal := c.encodeBreak(loose, p.ws, m, failing)
		if possible, err := p.possible(ctx, loose, goal); !possible && err == nil {
			return nil, nil
		}
	}
	e := newEncoder(p.named)
	one, before, goal := c.encodeBreak(e, p.ws, m, failing)
	if goal == no {
		return nil, nil
	}

	var found *trial
	breaks := func(step *policytest.Step) bool {
		t := try(p.ws, m.tool, step)
		if t == nil || (t.decision.Effect == policy.Deny) != c.always {
			return false
		}
		if !t.described(c.always, func(r *policy.Request) bool {
			meant := permit.Decide(r)
			return failing && meant.Err != nil || !failing && meant.Effect == policy.Allow
		}) {
			return false
		}
		found = t
		return true
	}
	var err error
	if !slices.ContainsFunc(plainSteps(p.ws, one), breaks) {
		_, err = p.example(ctx, e, goal, func(m *model) bool {
			step := m.step(one)
			step.Given = m.given(one, before)
			return breaks(step)
		})
	}
	if found == nil {
		return nil, err
	}
	simplify(p.ws, []*policytest.Step{found.step}, func(steps []*policytest.Step) bool { return breaks(steps[0]) })
	return found, nil
}

// encodeBreak returns any call in any state, and the term that says that it breaks the claim.
func (c *callClaim) encodeBreak(e *encoder, ws *workspace.Workspace, m move, failing bool) (one *call, before *anyState, goal string) {
	e.fourPlaces = c.always
	one, before = e.anyCall(ws, m)
	wrong := one.decide().runs
	if c.always {
		wrong = not(wrong)
	}
	permit := c.permits[m.tool]
	meant := one.policies(permit)
	if failing {
		meant.runs = meant.fails
	}
	return one, before, e.and(wrong, meant.runs, one.canRead(permit))
}

// checkMatches makes sure that a claim which holds is about some call.
func (c *callClaim) checkMatches(ctx context.Context, p *prover, outcome *Outcome) error {
	matches := func(withoutSchema bool) (found bool, err error) {
		err = c.eachMove(ctx, p, func(m move) (bool, error) {
			permit := c.permits[m.tool]
			r, err := p.find(ctx, question{
				ws: p.ws, move: m, withoutSchema: withoutSchema,
				encode: func(c *call) string { return c.policies(permit).runs },
				holds:  func(r *policy.Request) bool { return permit.Decide(r).Effect == policy.Allow },
			})
			found = r != nil
			return found, err
		})
		return found, err
	}
	found, err := matches(false)
	if !found && err == nil && !c.always {
		if found, err = matches(true); found {
			outcome.Notes = append(outcome.Notes, "it holds by the schemas alone, as no valid arguments match its permit; check the permit for a misspelt value")
		}
	}
	switch {
	case err != nil:
		outcome.Notes = append(outcome.Notes, "it is not known whether its permit matches any call: "+err.Error())
	case !found:
		return errors.New("its permit matches no call at all, so it says nothing; look for a misspelt value, or conditions that exclude each other")
	}
	return nil
}

// unknownAgents notes what may be a slip, which nothing else can catch when agents are not declared.
func (c *callClaim) unknownAgents(ws *workspace.Workspace) (notes []string) {
	named := analysis.NamedAgents(ws.Policies)
	for _, agent := range c.agents {
		if ws.Settings.Agents != nil || slices.Contains(named, agent) {
			continue
		}
		note := fmt.Sprintf("no policy names the agent %q, so it stands for any unknown agent", agent)
		if meant := source.Nearest(agent, named); meant != "" {
			note += fmt.Sprintf("; did you mean %q?", meant)
		}
		notes = append(notes, note)
	}
	return notes
}

func (c *callClaim) refute(outcome *Outcome, t *trial) {
	switch step := t.step; {
	case !c.always:
		step.Expect = policytest.Deny
	case t.asksPerson():
		step.Expect = policytest.Confirm
	default:
		step.Expect = policytest.Allow
	}
	call := callOf(t.step, t.tool)
	outcome.refute(&Counterexample{Call: call, Steps: []*Call{call}}, grounds(t.decision), []*policytest.Step{t.step})
}
