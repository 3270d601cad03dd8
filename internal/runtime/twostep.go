package runtime

import (
	"context"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// waitingCalls are the calls that were authorised and whose results are due.
// They stay in this process, because masking a result needs the real values of
// the call's sensitive arguments, which are never stored.
type waitingCalls struct {
	mu    sync.Mutex
	calls map[string]*waitingCall
	open  sync.WaitGroup
}

type waitingCall struct {
	*run
	started time.Time
	timer   *time.Timer
}

// Authorize is Run for a tool in the caller's own process. If the answer has
// Run set, the caller runs the tool and passes what it returned to Complete.
// Otherwise the answer is final: a refusal, or a cached or repeated result.
func (e *Engine) Authorize(ctx context.Context, call *decide.Call) *Answer {
	r := e.newRun(call, decide.Options{})
	if r.twoStep = true; !begin(ctx, r) && !passAnyway(ctx, r) {
		return recordAnswer(ctx, r)
	}
	if r.cached != nil {
		reply, failure := execute(ctx, r)
		afterTool(ctx, r, reply, failure)
		return recordAnswer(ctx, r)
	}
	answer := r.answer
	answer.Code, answer.Run, answer.Decision = decide.OK, true, r.decision
	timeout := time.Hour
	if r.observing {
		answer.Parameters = jsonvalue.Encode(sentArguments(r))
	} else {
		answer.Parameters, timeout = jsonvalue.Encode(r.decision.Arguments), r.tool().Timeout
	}

	w := &e.waiting
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls == nil {
		w.calls = map[string]*waitingCall{}
	}
	w.open.Add(1)
	caller := r.call.Caller
	w.calls[answer.CallID] = &waitingCall{run: r, started: time.Now(), timer: time.AfterFunc(timeout, func() {
		e.Complete(context.Background(), caller, answer.CallID, Reply{}, errTimedOut)
	})}
	return &answer
}

// Complete takes the result of a call that Authorize let this caller run, or its
// failure, and answers as Run would. It reports false if no such call is waiting.
func (e *Engine) Complete(ctx context.Context, caller decide.Caller, callID string, reply Reply, failure *ToolError) (*Answer, bool) {
	w := &e.waiting
	w.mu.Lock()
	call := w.calls[callID]
	if call == nil || call.call.Caller.Key("call", call.call.Caller.Agent) != caller.Key("call", caller.Agent) {
		w.mu.Unlock()
		return nil, false
	}
	delete(w.calls, callID)
	w.mu.Unlock()
	defer w.open.Done()

	call.timer.Stop()
	call.timeSince(call.started)
	if failure == nil && reply.Result == nil {
		reply.Result = jsonvalue.Raw("null")
	}
	if call.observing {
		afterObserved(ctx, call.run, reply, failure)
	} else {
		afterTool(ctx, call.run, reply, Classify(call.decision, failure))
	}
	return recordAnswer(ctx, call.run), true
}

// Waiting counts the two-step calls whose results are due.
func (e *Engine) Waiting() int {
	e.waiting.mu.Lock()
	defer e.waiting.mu.Unlock()
	return len(e.waiting.calls)
}

// Close ends the two-step calls that are still waiting, as UNKNOWN. It is called
// once no new call can arrive.
func (e *Engine) Close(ctx context.Context) {
	e.waiting.mu.Lock()
	callers := map[string]decide.Caller{}
	for id, call := range e.waiting.calls {
		callers[id] = call.call.Caller
	}
	e.waiting.mu.Unlock()
	for id, caller := range callers {
		e.Complete(ctx, caller, id, Reply{}, errTimedOut)
	}
	e.waiting.open.Wait()
}
