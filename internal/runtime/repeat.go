package runtime

import (
	"context"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// request is what is kept under a request id. Without an outcome, the call is
// running, or nobody knows how it ended.
type request struct {
	Fingerprint string    `json:"fingerprint"`
	CallID      string    `json:"call_id"`
	RunsUntil   time.Time `json:"runs_until,omitzero"`
	Outcome     *outcome  `json:"outcome,omitzero"`
}

// outcome is the part of an answer that a repeat gets again.
type outcome struct {
	Code      Code          `json:"code"`
	Message   string        `json:"message,omitzero"`
	ErrorType string        `json:"error_type,omitzero"`
	Result    jsonvalue.Raw `json:"result,omitzero"`
	Content   jsonvalue.Raw `json:"content,omitzero"`
	Truncated bool          `json:"truncated,omitzero"`

	Session string `json:"session,omitzero"` // the key of the one that has the call's facts
	// Whole is the result before it was truncated, if facts are computed from it.
	Whole jsonvalue.Raw `json:"whole,omitzero"`
}

func (f *flight) requestKey() string {
	return f.call.Caller.key("request", f.tool().Name, f.admitted.RequestID)
}

// repeatPatience is how long a repeat waits for the first call to end.
const repeatPatience = 2 * time.Second

// repeat answers a request id that has been used. It runs and reserves nothing.
func (f *flight) repeat(ctx context.Context) (step next, repeated bool) {
	d := f.admitted
	var earlier request
	if d.RequestID == "" || d.problems != nil || !f.state.read(f.requestKey(), &earlier) || f.state.err != nil {
		return next{}, false
	}
	stillRunning := func() {
		f.stopForNow(OutcomeUnknown, "Wait, and send the same call again with the same request_id: the first one has not ended yet.", time.Second)
	}
	switch running := f.now().Before(earlier.RunsUntil); {
	case earlier.Fingerprint != d.Fingerprint():
		f.stop(IdempotencyConflict, "Use a new request_id: this one was used for a call with other arguments.")
	case earlier.Outcome != nil:
		return f.answerAgain(ctx, earlier.CallID, earlier.Outcome), true
	case running && !f.options.Unguarded && f.tool().Timeout-time.Until(f.deadline) < repeatPatience:
		return next{wait: func() error {
			err := sleep(ctx, 20*time.Millisecond)
			if err != nil {
				stillRunning()
			}
			return err
		}}, true
	case running:
		stillRunning()
	default:
		f.stop(OutcomeUnknown, "Check whether the first call with this request_id took effect, before you send it with a new one. It will not be run again.")
	}
	return next{}, true
}

// settleRequest stores, or frees, the call's request id.
func (f *flight) settleRequest(how ending) {
	d := f.decision
	var held request
	if d.RequestID == "" || !f.state.read(f.requestKey(), &held) || held.CallID != f.answer.CallID {
		return
	}
	if how == giveBack {
		f.state.put(f.requestKey(), nil, 0)
		return
	}
	held.RunsUntil = time.Time{}
	var until hold
	if a := &f.answer; how == inDoubt {
		until = f.hold() // The tool may still be running.
	} else {
		held.Outcome = &outcome{
			Code: a.Code, Message: a.Message, ErrorType: a.ErrorType, Result: a.Result, Content: a.Content, Truncated: a.Truncated,
			Session: f.sessionKey(), Whole: f.wholeForRepeats(),
		}
	}
	f.state.put(f.requestKey(), encode(held), f.heldLifetime(f.ws.Settings.State.SessionTTL, until))
}
