package runtime

import (
	"context"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Detached is a use of a tool that another program runs, for as long as it likes. One process
// authorizes it and another completes it, so what lies between the two is kept in the store.
// The time-out, the breaker and truncation are left to that program.
type Detached struct {
	// Key is the same before and after the tool, and tells this use from the session's others.
	Key string
	// Calls are of one caller and session. They run together or not at all, as the files of a patch do.
	Calls []*decide.Call
	// Asks says that the program can ask its user before it runs the tool.
	Asks bool
}

// AuthorizeDetached is Authorize for a detached use. Either every answer has Run set,
// or none has and each says why the tool must not run.
//
// A call with a Question is reserved like any other. Nothing tells us when the user
// refuses it, so its totals and labels are not given back.
func (e *Engine) AuthorizeDetached(ctx context.Context, use Detached) (answers []*Answer) {
	var started []*run
	for _, call := range e.refusedFirst(ctx, use.Calls) {
		r := e.newRun(call, decide.Options{})
		r.twoStep, r.detached, r.callerAsks = true, true, use.Asks
		for _, earlier := range started {
			r.together = append(r.together, earlier.answer.CallID)
		}
		if begin(ctx, r) || passAnyway(ctx, r) {
			started = append(started, r)
			continue
		}
		// Going on lets a person see all the approvals at once.
		if answers = append(answers, recordAnswer(ctx, r)); r.answer.Code != decide.ConfirmationRequired {
			break
		}
	}
	if answers == nil {
		err := e.keepTickets(ctx, use, started)
		if err == nil {
			return permits(started)
		}
		started[0].unavailable("the state or the audit log", err)
		answers = []*Answer{new(started[0].answer)}
	}
	for _, r := range started {
		withdraw(ctx, r)
	}
	return answers
}

// refusedFirst moves a call that the rules refuse to the front, so that the others reserve nothing.
func (e *Engine) refusedFirst(ctx context.Context, calls []*decide.Call) []*decide.Call {
	if len(calls) == 1 || e.Observing() {
		return calls
	}
	for i, call := range calls {
		if d, err := e.Decide(ctx, call); err == nil && d.Effect == policy.Deny {
			return slices.Concat(calls[i:i+1], calls[:i], calls[i+1:])
		}
	}
	return calls
}

func permits(started []*run) (answers []*Answer) {
	for _, r := range started {
		r.answer.Code, r.answer.Run, r.answer.Decision = decide.OK, true, r.decision
		answers = append(answers, &r.answer)
	}
	return answers
}

// withdraw gives back what a call reserved, since a call that it belongs with cannot run.
func withdraw(ctx context.Context, r *run) {
	r.stopForNow(decide.Unavailable, "This call did not run, because the request that it is part of was stopped.", 0)
	if r.unchecked == nil {
		commitOutcome(ctx, r, trace.NotReached, nil)
	}
	recordAnswer(ctx, r)
}

// CompleteDetached takes the result of a detached use, or its failure, and answers for each call as Run would.
func (e *Engine) CompleteDetached(ctx context.Context, use Detached, reply Reply, failure *ToolError) (answers []*Answer, err error) {
	tickets, err := e.takeTickets(ctx, use)
	if err != nil {
		return nil, err
	}
	// Some programs report a failure for a call that we refused, which has its record already.
	if tickets == nil && failure != nil {
		return nil, nil
	}
	for i, call := range use.Calls {
		var r *run
		if tickets != nil {
			r, err = e.resume(ctx, call, &tickets[i])
		} else {
			r = e.beginLate(ctx, call)
		}
		if err != nil {
			return nil, err
		}
		answers = append(answers, completeDetached(ctx, r, reply, failure))
	}
	return answers, nil
}

// beginLate takes up a call that ran without our being asked. It is treated as an observed
// call, so that its labels and totals count, and its record says if the rules refuse it.
func (e *Engine) beginLate(ctx context.Context, call *decide.Call) *run {
	r := e.newRun(call, decide.Options{})
	if r.twoStep, r.detached, r.observing = true, true, true; !begin(ctx, r) && !passAnyway(ctx, r) {
		r.unchecked = uncontracted(r)
	}
	return r
}

func completeDetached(ctx context.Context, r *run, reply Reply, failure *ToolError) *Answer {
	if r.unchecked == nil && !r.Observing() {
		afterTool(ctx, r, reply, Classify(r.decision, failure))
		return recordAnswer(ctx, r)
	}
	afterObserved(ctx, r, reply, failure)
	answer := recordAnswer(ctx, r)
	if !r.Observing() {
		answer.Code, answer.Result, answer.Content = decide.OutputBlocked, nil, nil
		answer.Message = "Tell the user that this call ran although the rules do not allow it. Its result is not shown."
	}
	return answer
}

// HasMasks reports whether the answer shows a mask in place of something that the tool said.
func (a *Answer) HasMasks() bool { return len(a.masks.Digests) > 0 }
