package runtime

import (
	"context"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// Ask is for a framework that decides whether to pause before it makes a call. If the call must wait for a person, Ask answers
// and records it as Run would. Otherwise it changes nothing and returns nil, whether the call would run or be refused.
func (e *Engine) Ask(ctx context.Context, call *decide.Call) *Answer {
	r := e.newRun(call, decide.Options{})
	if r.asking = true; r.observing || r.admitted.Code != "" || !mayConfirm(r.admitted) {
		return nil
	}
	if begin(ctx, r); r.answer.Code != decide.ConfirmationRequired {
		return nil
	}
	return recordAnswer(ctx, r)
}

// stopIfAsking ends a call from Ask before any stage that uses up a token or a budget.
func stopIfAsking(_ context.Context, r *run) next {
	return next{done: r.asking}
}
