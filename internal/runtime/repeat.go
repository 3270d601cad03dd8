package runtime

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// request is the entry that is stored under a request id. If it has no outcome, the call is still running, or its outcome is unknown.
type request struct {
	Fingerprint string    `json:"fingerprint"`
	CallID      string    `json:"call_id"`
	RunsUntil   time.Time `json:"runs_until,omitzero"`
	Outcome     *outcome  `json:"outcome,omitzero"`
}

// outcome is the part of an answer that is served again when the request id is repeated.
type outcome struct {
	Code      decide.Code     `json:"code"`
	Message   string          `json:"message,omitzero"`
	Notices   []Notice        `json:"notices,omitempty"`
	ErrorType string          `json:"error_type,omitzero"`
	Result    jsonvalue.Raw   `json:"result,omitzero"`
	Content   jsonvalue.Raw   `json:"content,omitzero"`
	Truncated bool            `json:"truncated,omitzero"`
	Masks     output.Passages `json:"masks,omitzero"`

	ResultRules string `json:"result_rules,omitzero"` // a digest of the result rules that the result passed

	Session string           `json:"session,omitzero"` // the conversation in which the call's facts were stored
	Facts   []session.Change `json:"facts"`            // nil only in format 1
	Labels  []string         `json:"labels,omitempty"` // all the labels that the call added
}

// resultOfVersion1 is the result of an outcome that was stored without its facts.
func (o *outcome) resultOfVersion1() any {
	result, err := (&output.Document{JSON: o.Result}).Value()
	if o.Facts != nil || o.Truncated || err != nil {
		return jsonvalue.NotRecorded
	}
	return output.MaskedInVersion1(result).Hide(result)
}

func digestOfResultRules(d *decide.Decision) string {
	if len(d.Tool.ResultRules) == 0 {
		return ""
	}
	parts := []string{string(jsonvalue.Canonical(d.Variables.Vars))}
	for _, rule := range d.Tool.ResultRules {
		parts = append(parts, rule.Check.Canonical())
	}
	return decide.Digest(parts...)
}

func requestKey(d *decide.Decision) string {
	return d.Call.Caller.Key("request", d.Call.Tool, d.RequestID)
}

// repeatTimeout is how long a repeated request id waits for the first call to end.
const repeatTimeout = 2 * time.Second

// answerRepeat answers a request id that has been used. It runs and reserves nothing.
func answerRepeat(ctx context.Context, r *run) next {
	d := r.admitted
	var earlier request
	if d.RequestID == "" || d.Problems != nil || !r.state.read(requestKey(d), &earlier) || r.state.err != nil {
		return proceed
	}
	stillRunning := func() next {
		return r.stopForNow(decide.OutcomeUnknown, "Wait, and send the same call again with the same request_id: the first one has not ended yet.", time.Second)
	}
	switch running := r.now().Before(earlier.RunsUntil); {
	case r.asking:
		return done // A repeat never waits for a person.
	case earlier.Fingerprint != r.fingerprint():
		return r.stop(decide.IdempotencyConflict, "Use a new request_id: this one was used for a call with other arguments.")
	case earlier.Outcome != nil && r.reads() && len(d.Tool.Remember) > 0 && earlier.Outcome.Session != session.Conversation(&r.call):
		return proceed // The stored facts may be stale, and a read can safely run again.
	case earlier.Outcome != nil && earlier.Outcome.Result != nil && len(d.Tool.ResultRules) > 0 && earlier.Outcome.ResultRules != digestOfResultRules(d):
		if r.reads() {
			return proceed
		}
		// The stored result is masked and truncated, so the changed rules cannot be checked against it.
		return r.stop(decide.OutputBlocked, "Do not send this call again: it ran earlier, and the rules for its result have changed, so that is not shown.")
	case earlier.Outcome != nil:
		return answerAgain(ctx, r, earlier.CallID, earlier.Outcome)
	case running && !r.options.Unguarded && r.tool().Timeout-time.Until(r.deadline) < repeatTimeout:
		return waitFor(ctx, r, 20*time.Millisecond, stillRunning)
	case running:
		return stillRunning()
	}
	return r.stop(decide.OutcomeUnknown, "Check whether the first call with this request_id took effect, before you send it with a new one. It will not be run again.")
}

// answerAgain answers with a stored outcome. It applies the current masks, which may hide more than those of the first call.
func answerAgain(ctx context.Context, r *run, firstCall string, stored *outcome) next {
	shown, notice := &output.Document{}, ""
	if stored.Result != nil {
		document, err := output.Parse(stored.Result, stored.Content)
		if err != nil {
			return r.storeFailed(errDamaged)
		}
		view := modelView(r.admitted, document, decide.Filter(r.admitted).Mask(document, r.admitted.Masked.Secrets))
		if shown = view.Document; view.Masked() && len(stored.Masks.Digests) == 0 {
			notice = output.MaskNotice
		}
		stored.Masks = stored.Masks.With(view.Passages(shown))
	}
	newMasks := r.session.NoteMasks(stored.Masks)
	if err := takeRepeatedEffects(ctx, r, firstCall, stored); err != nil {
		return r.storeFailed(err)
	}
	if newMasks {
		if err := storeRepeatedMasks(ctx, r); err != nil {
			return r.storeFailed(err)
		}
	}
	r.answer.Code, r.answer.Message, r.answer.ErrorType = stored.Code, stored.Message, stored.ErrorType
	r.answer.Notices = stored.Notices
	r.answer.notify(NoticeMasked, notice)
	r.answer.Result, r.answer.Content, r.answer.Truncated = shown.JSON, shown.Parts, stored.Truncated
	r.record.ServedFrom = trace.FromRepeat
	return done
}

// takeRepeatedEffects applies a stored result's facts and labels to the session that is about to see the result.
// Facts from another conversation's call are applied only once, so that a later repeat cannot restore a fact that has since changed.
// A label's window restarts on every repeat, because the model reads the text again.
func takeRepeatedEffects(ctx context.Context, r *run, firstCall string, stored *outcome) error {
	s, conversation := r.session, session.Conversation(&r.call)
	shared := r.call.Caller.Key("shared", firstCall, r.call.SessionID) + strings.TrimPrefix(conversation, r.state.keys[0])
	isNew := (stored.Code == decide.OK || stored.Labels != nil) && stored.Session != conversation && r.state.entry(shared).Value == nil
	expires := func(name string) bool {
		return slices.ContainsFunc(r.ws.Labels[name], func(label *contract.Label) bool { return label.Window > 0 })
	}
	if !isNew && !slices.ContainsFunc(stored.Labels, expires) {
		return nil
	}
	d := decide.Informed(r.admitted, r.admitted.Now, s)
	var facts []session.Change
	ending := trace.Refused
	if isNew {
		if ending = trace.MayHaveActed; stored.Code == decide.OK {
			ending, facts = trace.Succeeded, repeatedFacts(s, d, stored)
		}
		r.state.put(shared, []byte("true"), r.lifetime(r.ws.Settings.State.SessionTTL, 0))
	}
	changes := slices.Clip(facts)
	for _, label := range stored.Labels {
		changes = append(changes, session.Change{Label: label})
	}
	session.Apply(s, d, ending, changes)
	r.record.ResultLabels = stored.Labels
	change := sessionChange{r.state.putSession(s), facts}
	if err := r.state.commit(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	r.record.Seq, r.record.Ending = change.Counter-1, ending
	recordChange(r, change)
	return nil
}

// repeatedFacts returns the facts that another conversation's result gives to this one.
func repeatedFacts(s session.State, d *decide.Decision, stored *outcome) []session.Change {
	result := stored.resultOfVersion1()
	facts := session.Remember(s, d, result)
	session.Mask(s, d, facts, result, false)
	facts = session.Complete(facts, func(fact string) []session.Change {
		if slices.ContainsFunc(d.Tool.Remember, func(m *contract.Memory) bool { return m.Fact == fact && m.Reads("facts") }) {
			return nil // It was computed from the other session's facts.
		}
		return slices.DeleteFunc(slices.Clone(stored.Facts), func(change session.Change) bool { return change.Fact != fact })
	})
	session.Share(s, d, facts)
	return facts
}

// storeOutcome stores the call's outcome under its request id, or frees the id if the call may be sent again.
func storeOutcome(r *run, ending trace.Ending, facts []session.Change) {
	d, a := r.decision, &r.answer
	var held request
	if d.RequestID == "" || !r.state.read(requestKey(d), &held) || held.CallID != a.CallID {
		return
	}
	if ending.GivesBack() || r.record.ExecutionStatus != trace.Success && r.reads() { // A read can safely run again.
		r.state.put(requestKey(d), nil, 0)
		return
	}
	held.RunsUntil = time.Time{}
	until := heldUntil(d) // The tool may still be running.
	if r.answered {
		until, held.Outcome = 0, &outcome{
			Code: a.Code, Message: a.Message, Notices: a.Notices, ErrorType: a.ErrorType, Result: a.Result, Content: a.Content, Truncated: a.Truncated, Masks: a.masks,
			ResultRules: digestOfResultRules(d), Session: session.Conversation(&r.call), Facts: facts, Labels: slices.Clone(r.record.ResultLabels),
		}
		for _, label := range d.Brings {
			held.Outcome.Labels = append(held.Outcome.Labels, label.Name)
		}
	}
	r.state.put(requestKey(d), session.Marshal(held), r.lifetime(r.ws.Settings.State.SessionTTL, until))
}
