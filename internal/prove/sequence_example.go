package prove

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// played is a call that reached its tool.
type played struct {
	*policytest.Step
	policytest.Played
	value any     // of the claim's expression, when the call was decided; nil if that fails
	key   *string // the same, as a key
}

// example chooses values for some moves, and returns the calls if the engine confirms them.
func (c sequences) example(ctx context.Context, p *prover, moves [][]move) (found []played, err error) {
	s := p.newSequence(c.outline().per, moves, false)
	breaks := func(steps []*policytest.Step) bool {
		calls := play(ctx, p.ws, steps, c.outline().value)
		if calls == nil || c.judge(calls) == "" {
			return false
		}
		found = calls
		return true
	}
	var steps []*policytest.Step
	_, err = p.example(ctx, s.encoder, c.broken(s), func(m *model) bool {
		steps = m.steps(s)
		return breaks(steps)
	})
	if found != nil {
		simplify(p.ws, steps, breaks)
	}
	return found, err
}

// steps reads a sequence whose moves are fixed out of a model.
func (m *model) steps(s *sequence) (steps []*policytest.Step) {
	timeAt := func(t *turn) time.Time { return time.UnixMilli(m.integer(t.now.get().term)).UTC() }
	last := s.turns[len(s.turns)-1]
	timed := !timeAt(s.turns[0]).Equal(timeAt(last)) || slices.ContainsFunc(s.turns, func(t *turn) bool { return t.options[0].readsTime })
	for i, t := range s.turns {
		o := t.options[0]
		step := m.step(o.call)
		if timed {
			step.Now = timeAt(t)
		}
		if m.integer(last.session) > 0 {
			step.Session = fmt.Sprint("s", m.integer(t.session)+1)
		}
		if s.ws.Budget(step.Caller.Agent).MaxCalls > 0 && int64(len(s.turns)) > s.ws.Budget(step.Caller.Agent).MaxCalls {
			step.Trace = fmt.Sprint("t", i+1)
		}
		if m.holds(o.fails) {
			step.Error, step.Refused = "it went wrong", m.holds(o.refuses)
		} else {
			step.Result = m.result(o.tool, o.result)
		}
		renewRequestID(step, o.tool, i+1)
		steps = append(steps, step)
	}
	return steps
}

// renewRequestID keeps a call from being taken for a repeat of an earlier one.
func renewRequestID(step *policytest.Step, tool *workspace.Tool, n int) {
	if step.RequestID != "" {
		step.RequestID = fmt.Sprint("r", n)
	} else if tool.Idempotent {
		args, _ := decide.ParseArguments(step.Args)
		shape := tool.Input.Shape.Property("request_id")
		for _, id := range []any{fmt.Sprint("r", n), fmt.Sprintf("00000000-0000-4000-8000-%012d", n), jsonvalue.FromInt(int64(n))} {
			if shape == nil || shape.Fits(id) {
				step.Args = jsonvalue.Encode(with(args, "request_id", id))
				break
			}
		}
	}
}

// play runs steps through the whole engine, as a test would. It returns nil unless each reaches its tool.
func play(ctx context.Context, ws *workspace.Workspace, steps []*policytest.Step, value *expr.Expr) []played {
	calls, reached := make([]played, len(steps)), 0
	outcomes, err := policytest.Play(ctx, ws, steps, func(i int, d *decide.Decision) {
		if reached++; value == nil {
			return
		}
		scope := &expr.Scope{Variables: d.Variables}
		if computed, err := value.ForPolicy(scope); err == nil {
			calls[i].value = computed
		}
		if key, err := value.Text(scope); err == nil {
			calls[i].key = &key
		}
	})
	if err != nil || reached != len(steps) {
		return nil
	}
	for i := range calls {
		calls[i].Step, calls[i].Played = steps[i], outcomes[i]
	}
	return calls
}

func (c sequences) refute(ws *workspace.Workspace, outcome *Outcome, calls []played) {
	example, steps := &Counterexample{}, make([]*policytest.Step, len(calls))
	for i, one := range calls {
		call := callOf(one.Step, toolOf(ws, one.Step))
		call.Confirmed, call.Failed = one.Decision.Effect == policy.Confirm, one.Ending != trace.Succeeded
		steps[i], example.Steps = one.Step, append(example.Steps, call)
		switch one.Expect = policytest.Allow; {
		case i == len(calls)-1:
			one.Expect = c.outline().expect
		case call.Confirmed && call.Failed:
			one.Expect, one.Then = policytest.Confirm, string(one.Code)
		case call.Confirmed:
			one.Expect = policytest.Confirm
		case call.Failed:
			one.Expect = string(one.Code)
		}
	}
	outcome.refute(example, c.judge(calls), steps)
}
