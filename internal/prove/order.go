package prove

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// orderClaim says that in a session some calls run only after another has succeeded.
type orderClaim struct {
	first, then []string
	same        *expr.Expr // nil: any such call will do
}

func (c *orderClaim) outline() outline {
	return outline{tools: slices.Concat(c.first, c.then), last: c.then, per: contract.PerSession, value: c.same, expect: policytest.Deny}
}

// subject is what a call is about, and whether that can be computed.
func (c *orderClaim) subject(one *call) (term, ok string) {
	if c.same == nil {
		return noKey, yes
	}
	return one.scope.key(c.same)
}

func (c *orderClaim) prove(ctx context.Context, p *prover) error {
	attempt := func(traced bool) error {
		return (&orderProof{orderClaim: c, prover: p, traced: traced, dropped: map[marker]error{}}).run(ctx)
	}
	err := attempt(false)
	if isGap(err) && attempt(true) == nil {
		return nil
	}
	return err
}

func (c *orderClaim) broken(s *sequence) string {
	last := len(s.turns) - 1
	var broken []string
	for _, o := range s.turns[last].options {
		subject, ok := c.subject(o.call)
		var done []string
		for _, turn := range s.turns[:last] {
			for _, earlier := range turn.options {
				if slices.Contains(c.first, earlier.tool.Name) {
					about, known := c.subject(earlier.call)
					done = append(done, s.and(earlier.succeeded, known, s.same(about, subject)))
				}
			}
		}
		broken = append(broken, s.and(o.chosen, not(s.and(ok, s.or(done...)))))
	}
	return s.or(broken...)
}

func (c *orderClaim) judge(calls []played) string {
	last := calls[len(calls)-1]
	for _, one := range calls[:len(calls)-1] {
		if slices.Contains(c.first, one.Tool) && one.Ending == trace.Succeeded && (c.same == nil || one.key != nil && last.key != nil && *one.key == *last.key) {
			return ""
		}
	}
	reason := fmt.Sprintf("%s runs, and no call of %s has succeeded", last.Tool, strings.Join(c.first, " or "))
	if c.same != nil {
		reason += fmt.Sprintf(" with %s as %s", jsonvalue.Encode(last.value), c.same.Source)
	}
	return reason
}
