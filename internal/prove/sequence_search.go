package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// sequenceClaim is a claim about every sequence of calls.
type sequenceClaim interface {
	outline() outline
	// prove returns nil if induction shows the claim, and a gap if it was tried and does not.
	prove(context.Context, *prover) error
	// broken says that a sequence breaks the claim with its last call.
	broken(*sequence) string
	// judge says the same, in words, of calls that the engine ran; "" if they do not break it.
	judge([]played) string
}

// outline is what a search needs to know of a claim.
type outline struct {
	tools, last []string   // those that it is about, and those that can break it
	per         string     // the scope within which calls count together
	value       *expr.Expr // what judge needs of each call; may be nil
	expect      string     // what a test expects of the last call, once the claim holds
}

// gap is a step of an induction that does not go through. The claim may still be true.
type gap string

func (g gap) Error() string { return string(g) }

func isGap(err error) bool {
	_, is := errors.AsType[gap](err)
	return is
}

// ruleOut returns a gap if the terms can all hold.
func (p *prover) ruleOut(ctx context.Context, e *encoder, why string, terms ...string) error {
	possible, err := p.possible(ctx, e, terms...)
	if possible {
		return gap(why + e.caveat())
	}
	return err
}

// sequences settles a sequenceClaim.
type sequences struct{ sequenceClaim }

func (c sequences) settle(ctx context.Context, p *prover, outcome *Outcome) error {
	unproved := c.prove(ctx, p)
	if unproved == nil || errors.Is(unproved, errNoSolver) {
		return unproved
	}
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	anyMove, lastMove := p.moves(p.toolsThatMatter(c.outline().tools)), p.moves(c.outline().last)
	for ; outcome.Depth < p.depth; outcome.Depth++ {
		calls, err := c.search(ctx, p, append(slices.Repeat([][]move{anyMove}, outcome.Depth), lastMove))
		if calls != nil {
			outcome.Depth = 0
			c.refute(p.ws, outcome, calls)
			return nil
		} else if err != nil {
			break
		}
	}
	if outcome.Depth == 0 {
		return unproved
	}
	return fmt.Errorf("%w; no counterexample was found in sequences of up to %s", unproved, wording.Count(outcome.Depth, "call"))
}

// search looks for a sequence of one length. It first lets z3 choose the moves from a rough
// encoding, and then asks about those alone, which makes choosing their values much quicker.
func (c sequences) search(ctx context.Context, p *prover, choices [][]move) ([]played, error) {
	const maxTries = 8 // how many sequences the engine may fail to confirm
	s := p.newSequence(c.outline().per, choices, true)
	goal := []string{c.broken(s)}
	for range maxTries {
		possible, err := p.possible(ctx, s.encoder, goal...)
		if !possible {
			return nil, err
		}
		if exact, _ := p.possible(ctx, s.encoder, slices.Concat(goal, s.exact)...); !exact {
			if possible, err = p.possible(ctx, s.encoder, goal...); !possible {
				return nil, err
			}
		}
		m := p.model(ctx, s.encoder)
		var moves [][]move
		var chosen []string
		for _, t := range s.turns {
			o := t.options[max(0, slices.IndexFunc(t.options, func(o *option) bool { return m.holds(o.chosen) }))]
			moves, chosen = append(moves, []move{o.move}), append(chosen, o.chosen)
		}
		if calls, err := c.example(ctx, p, moves); calls != nil || !errors.Is(err, errUnconfirmed) && err != nil {
			return calls, err
		}
		goal = append(goal, not(s.and(chosen...)))
	}
	return nil, nil
}

// toolsThatMatter adds the tools that store what some tools read, and so on.
func (p *prover) toolsThatMatter(tools []string) []string {
	tools = slices.Compact(slices.Sorted(slices.Values(tools)))
	for i := 0; i < len(tools); i++ {
		for _, m := range p.moves(tools[i : i+1]) {
			e := newEncoder(p.named)
			one, read := e.anyCall(p.ws, m)
			one.decide()
			for _, memory := range m.tool.Remember {
				one.afterwards(one.state, one.anyResult(no)).writeOf(memory)
			}
			for _, other := range p.ws.Tools {
				matters := read.calledSet != nil && read.calledSet.universe.seen[e.quote(other.Name)]
				for name := range read.facts {
					matters = matters || len(changing(other, name)) > 0
				}
				if matters && !slices.Contains(tools, other.Name) {
					tools = append(tools, other.Name)
				}
			}
		}
	}
	return tools
}
