package runtime

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// maxWhole bounds a result that is stored beside its truncated form.
const maxWhole = 256 << 10

var errResultNotKept = errors.New("the call is a repeat from another session, and its result was too large to keep whole")

// wholeForRepeats returns the result, if another session would need more of it
// than the answer shows.
func (f *flight) wholeForRepeats() jsonvalue.Raw {
	readsResult := func(m *contract.Memory) bool {
		return m.Key.ReadsVariable("result") || m.Value.ReadsVariable("result") || m.When.ReadsVariable("result")
	}
	if !f.answer.Truncated || len(f.whole) > maxWhole || !slices.ContainsFunc(f.tool().Remember, readsResult) {
		return nil
	}
	return f.whole
}

// answerAgain answers with a stored outcome.
func (f *flight) answerAgain(ctx context.Context, firstCall string, stored *outcome) next {
	if err := f.admitted.maskAgain(stored); err != nil {
		return f.storeFailed(errDamaged)
	}
	if stored.Code == OK && stored.Session != f.sessionKey() {
		if err := f.shareFacts(ctx, firstCall, stored); err != nil {
			return f.storeFailed(err)
		}
	}
	f.answer.Code, f.answer.Message, f.answer.ErrorType = stored.Code, stored.Message, stored.ErrorType
	f.answer.Result, f.answer.Content, f.answer.Truncated = stored.Result, stored.Content, stored.Truncated
	f.record.ServedFrom = trace.FromRepeat
	return next{}
}

// maskAgain applies today's masks, which may be more than the first call had.
func (d *Decision) maskAgain(stored *outcome) error {
	content := enveloped(stored.Content)
	secrets := d.Tool.Filter.Learn(d.argumentMasks().secrets, stored.Whole, stored.Result, content)
	for _, document := range []*jsonvalue.Raw{&stored.Whole, &stored.Result, &content} {
		if *document == nil {
			continue
		}
		shaped, err := d.Tool.Filter.Result(*document, secrets)
		if err != nil {
			return err
		}
		*document = shaped.Masked
	}
	stored.Content = partsIn(content)
	return nil
}

// shareFacts gives the session that is about to see another's result the facts
// that go with it, once: a fact that it has since changed must not come back.
func (f *flight) shareFacts(ctx context.Context, firstCall string, stored *outcome) error {
	shared := f.call.Caller.key("shared", firstCall, f.call.SessionID)
	if f.state.entry(shared).Value != nil {
		return nil
	}
	if f.state.stale {
		return ErrConflict
	}
	var result any
	switch {
	case stored.Whole != nil:
		result = (&resultValue{json: stored.Whole}).value()
	case stored.Truncated:
		result = jsonvalue.Unknown
	case stored.Result != nil:
		result = (&resultValue{json: stored.Result}).value()
	}
	session := f.state.session(f.sessionKey())
	changes := f.admitted.AsRepeat(f.admitted.Now, session).Remember(result, session)
	for i, change := range changes {
		if change.Unknown() {
			changes[i].Value, changes[i].Broken = nil, errResultNotKept
		}
	}
	session.Succeed(f.tool().Name, changes)
	made := settlement{f.putSession(session), changes}
	f.state.put(shared, []byte("true"), f.lifetime(f.ws.Settings.State.SessionTTL))
	if err := f.state.commit(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	f.record.Seq = made.counter - 1
	f.noteSettled(made)
	return nil
}

// AsRepeat readies a call that was only admitted for Remember.
func (d *Decision) AsRepeat(now time.Time, session *Session) *Decision {
	repeat := *d
	repeat.scope = d.newScope(now, stored{Session: session})
	return &repeat
}

// SharedFacts reports whether a record is of a repeat that gave its session the
// facts of a call in another.
func SharedFacts(r *trace.Record) bool { return r.ServedFrom == trace.FromRepeat && r.SeqDone != 0 }
