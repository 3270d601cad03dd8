package prove

import (
	"context"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policytest"
)

// afterClaim says that in a session some calls do not run once another has, even if that one failed.
type afterClaim struct {
	first, then     []string
	unlessConfirmed bool
}

func (c *afterClaim) outline() outline {
	o := outline{tools: slices.Concat(c.first, c.then), last: c.then, per: contract.PerSession, expect: policytest.Deny}
	if c.unlessConfirmed {
		o.expect = policytest.Confirm
	}
	return o
}

func (c *afterClaim) forbidden(v verdict) string {
	if c.unlessConfirmed {
		return v.unasked
	}
	return v.runs
}

// prove uses only labels, because they are all that a call leaves behind however it ends. A label without a window
// is stored in the same commit that lets the call run, and stays from then on.
func (c *afterClaim) prove(ctx context.Context, p *prover) error {
	var tried [][]string
	for _, first := range p.moves(c.first) {
		labels, runs, err := p.sureLabels(ctx, first)
		if err != nil {
			return first.wrap(err)
		} else if !runs || slices.ContainsFunc(tried, func(other []string) bool { return slices.Equal(other, labels) }) {
			continue
		}
		tried = append(tried, labels)
		why := "the labels that " + first.tool.Name + " is sure to leave do not stop it"
		if labels == nil {
			why = first.tool.Name + " is not sure to leave a label that lasts"
		}
		for _, then := range p.moves(c.then) {
			e := newEncoder(p.named)
			one, before := e.anyCall(p.ws, then)
			if err := p.ruleOut(ctx, e, why, c.forbidden(one.decide()), e.every(e.texts(labels), before.labels().has)); err != nil {
				return then.wrap(err)
			}
		}
	}
	return nil
}

// sureLabels returns the lasting labels that every call of a move takes, and whether any such call runs.
func (p *prover) sureLabels(ctx context.Context, m move) (labels []string, runs bool, err error) {
	one, _ := newEncoder(p.named).anyCall(p.ws, m)
	passes := one.decide().runs
	spared := make([]string, len(m.tool.Labels))
	for i, label := range m.tool.Labels {
		_, spared[i] = one.scope.condition(label.When) // One whose `when` fails is taken.
	}
	if runs, err = p.possible(ctx, one.encoder, passes); !runs {
		return nil, false, err
	}
	for _, label := range m.tool.Labels {
		lacks := []string{passes}
		for i, other := range m.tool.Labels {
			if other.Name == label.Name && other.Window == 0 {
				lacks = append(lacks, spared[i])
			}
		}
		if possible, err := p.possible(ctx, one.encoder, lacks...); err != nil {
			return nil, true, err
		} else if !possible {
			labels = append(labels, label.Name)
		}
	}
	return labels, true, nil
}

func (c *afterClaim) broken(s *sequence) string {
	last := len(s.turns) - 1
	var ran, broken []string
	for _, turn := range s.turns[:last] {
		for _, o := range turn.options {
			ran = append(ran, s.and(o.chosen, truth(slices.Contains(c.first, o.tool.Name))))
		}
	}
	for _, o := range s.turns[last].options {
		broken = append(broken, s.and(o.chosen, c.forbidden(o.verdict)))
	}
	return s.and(s.or(ran...), s.or(broken...))
}

func (c *afterClaim) judge(calls []played) string {
	last := calls[len(calls)-1]
	at := slices.IndexFunc(calls[:len(calls)-1], func(one played) bool { return slices.Contains(c.first, one.Tool) })
	switch {
	case at < 0 || c.unlessConfirmed && last.Decision.Effect == policy.Confirm:
		return ""
	case c.unlessConfirmed:
		return fmt.Sprintf("%s runs after %s, and nobody is asked", last.Tool, calls[at].Tool)
	}
	return fmt.Sprintf("%s runs after %s", last.Tool, calls[at].Tool)
}
