package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policytest"
)

// totalClaim says that some calls never add up to more than a limit.
type totalClaim struct {
	calls  []string
	of     *expr.Expr
	per    string
	window time.Duration // 0: for ever
	atMost decimal.Decimal
}

// scopes are in order: each takes in those before it.
var scopes = []string{contract.PerSession, contract.PerUser, contract.PerTenant, contract.Global}

func (c *totalClaim) limit() int64 { return c.atMost.Shift(decimalPlaces).IntPart() }

func (c *totalClaim) outline() outline {
	return outline{tools: c.calls, last: c.calls, per: c.per, value: c.of, expect: policytest.Deny}
}

// amount returns what a call adds to the claim's sum, as a real number of ten-thousandths, and a term that says
// that it can be computed. A billionth is subtracted from a double, because otherwise its rounding error could push
// an exact sum of cents over the limit.
func (c *totalClaim) amount(one *call) (scaled, ok string) {
	value := one.scope.json(c.of)
	less := one.ite(realSort, value.is[doubleKind], powerOfTen(-9), "0.0")
	return one.apply(realSort, "*", powerOfTen(decimalPlaces), one.apply(realSort, "-", one.asReal(value), less)), one.isNumber(value)
}

// counted is a symbolic call of a move. Its term counts says that it runs and adds a positive amount.
type counted struct {
	*call
	amount, counts string
}

// prove looks for totals of the workspace whose limits imply the claim's limit. See bound.
func (c *totalClaim) prove(ctx context.Context, p *prover) error {
	var calls []counted
	for _, m := range p.moves(c.calls) {
		one, _ := newEncoder(p.named).anyCall(p.ws, m)
		runs := one.decide().runs
		amount, ok := c.amount(one)
		counts := one.and(runs, one.test(">", amount, "0.0"))
		if err := p.ruleOut(ctx, one.encoder, "a call can run for which `of` gives no number", runs, not(ok)); err != nil {
			return m.wrap(err)
		}
		if possible, err := p.possible(ctx, one.encoder, counts); err != nil {
			return m.wrap(err)
		} else if possible {
			calls = append(calls, counted{one, amount, counts})
		}
	}
	if len(calls) == 0 {
		return nil
	}
	b := &bounder{prover: p, ctx: ctx, claim: c}
	if _, bound := b.best(calls, false); bound <= c.limit() || b.onlyOnce(calls) || b.err != nil {
		return b.err
	}
	// The calls may be held down by different totals, whose bounds then add up.
	groups, sum := map[string][]counted{}, int64(0)
	for _, one := range calls {
		total, bound := b.best([]counted{one}, true)
		if groups[total] = append(groups[total], one); bound > c.limit() {
			return errors.Join(b.err, one.wrap(errors.New("no total was shown to hold it to the limit")))
		}
	}
	for _, total := range jsonvalue.Keys(groups) {
		if sum += b.bound(p.ws.Totals[total], groups[total], true); sum > c.limit() {
			return errors.Join(b.err, errors.New("the totals that hold its calls down come to more than the limit"))
		}
	}
	return b.err
}

// broken says that the last call counts, and takes the sum past the limit.
func (c *totalClaim) broken(s *sequence) string {
	last, sum := s.turns[len(s.turns)-1], "0"
	for _, turn := range s.turns {
		for _, o := range turn.options {
			if !slices.Contains(c.calls, o.tool.Name) {
				continue
			}
			value := o.scope.json(c.of)
			amount := s.amountOf(value)
			s.assert(s.implies(o.chosen, s.and(s.isNumber(value), amount.fits, s.compare(">=", amount.scaled, "0"))))
			sum = s.add(sum, s.ite(intSort, s.and(o.chosen, not(o.declined), s.inWindow(turn, last, c.window)), amount.scaled, "0"))
		}
	}
	return s.compare(">", sum, integer(c.limit()))
}

func (c *totalClaim) judge(calls []played) string {
	last, sum, count := calls[len(calls)-1], decimal.Zero, 0
	for _, one := range calls {
		amount, ok := one.value.(jsonvalue.Number)
		if ok && slices.Contains(c.calls, one.Tool) && !one.Ending.GivesBack() && (c.window == 0 || last.Now.Sub(one.Now) < c.window) {
			sum, count = sum.Add(decimal.Max(decimal.Zero, jsonvalue.Decimal(amount))), count+1
		}
	}
	switch {
	case sum.LessThanOrEqual(c.atMost):
		return ""
	case count == 1:
		return fmt.Sprintf("that is %s, which is over %s", sum, c.atMost)
	}
	return fmt.Sprintf("together they come to %s, which is over %s", sum, c.atMost)
}
