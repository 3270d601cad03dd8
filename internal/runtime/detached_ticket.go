package runtime

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// ticketLifetime is how long a detached call may run, or wait for its user's answer.
const ticketLifetime = 7 * 24 * time.Hour

// ticket is what completing a detached call needs from the process that authorized it.
// It holds no masked argument: the real ones come again with the result.
type ticket struct {
	Intent    *trace.Record  `json:"intent"`
	Approval  *Approval      `json:"approval,omitzero"`
	Addends   []storedAddend `json:"addends,omitempty"`
	Labels    []string       `json:"labels,omitempty"`
	Asked     bool           `json:"asked,omitzero"`
	Awaited   bool           `json:"awaited,omitzero"`
	Observing bool           `json:"observing,omitzero"`
	Unchecked bool           `json:"unchecked,omitzero"`
}

type storedAddend struct {
	Total     string          `json:"total"`
	Key       string          `json:"key"`
	KeyDigest string          `json:"key_digest,omitzero"` // in place of a key that a mask hides
	Amount    decimal.Decimal `json:"amount"`
}

func storeAddend(d *decide.Decision, addend decide.Addend) storedAddend {
	stored := storedAddend{Total: addend.Total.Name, Key: addend.Key, Amount: addend.Amount}
	if key := addend.Total.Key; key != nil {
		masked, _ := decide.MaskedVariables(d)
		if shown, err := key.Text(&expr.Scope{Variables: masked}); err != nil || shown != addend.Key {
			stored.Key, stored.KeyDigest = "", decide.Digest(addend.Key)
		}
	}
	return stored
}

// restore computes a hidden key again. If the total or that key has changed, the amount cannot be given back.
func (stored storedAddend) restore(d *decide.Decision) (addend decide.Addend, found bool) {
	at := slices.IndexFunc(d.Tool.Totals, func(total *contract.Total) bool { return total.Name == stored.Total })
	if at < 0 {
		return addend, false
	}
	addend = decide.Addend{Total: d.Tool.Totals[at], Key: stored.Key, Amount: stored.Amount}
	if stored.KeyDigest == "" {
		return addend, true
	}
	again, _ := decide.AddendOf(addend.Total, &expr.Scope{Variables: d.Variables}) // A failure shows in the digest.
	addend.Key = again.Key
	return addend, decide.Digest(addend.Key) == stored.KeyDigest
}

func ticketOf(r *run) ticket {
	t := ticket{
		Intent: intentOf(r), Approval: r.approval, Asked: r.answer.Question != "",
		Awaited: r.awaited, Observing: r.observing, Unchecked: r.unchecked != nil,
	}
	for _, addend := range r.decision.Addends {
		t.Addends = append(t.Addends, storeAddend(r.decision, addend))
	}
	for _, label := range r.decision.Brings {
		t.Labels = append(t.Labels, label.Name)
	}
	return t
}

// openUse is a use that waits for its result. Where a program gives its calls no ids, equal calls
// have one key. The newest is then stored under that key, and each names the one before it.
type openUse struct {
	Tickets []ticket `json:"tickets"`
	Earlier string   `json:"earlier,omitzero"`
}

// PrepareDetached has the JSON library study the stored types, which the first detached use would otherwise wait for.
func PrepareDetached() {
	session.Marshal(openUse{Tickets: []ticket{{Intent: &trace.Record{}}}})
	session.Marshal(session.Session{})
}

func (use Detached) stateKey() string {
	call := use.Calls[0]
	return call.Caller.Key("detached", call.Caller.Agent, call.SessionID, use.Key)
}

// keepTickets also logs each call's intent, so that it has a record if no result comes.
// If any call writes, the log and the state are each flushed once, after all the calls.
func (e *Engine) keepTickets(ctx context.Context, use Detached, started []*run) (err error) {
	tickets, writes, unflushed := make([]ticket, len(started)), false, false
	for i, r := range started {
		tickets[i], writes, unflushed = ticketOf(r), writes || r.unchecked != nil || !r.reads(), unflushed || r.unflushed
		switch {
		case e.options.Audit == nil:
		case writes && i == len(started)-1:
			err = e.options.Audit.Intent(ctx, tickets[i].Intent)
		default:
			err = e.options.Started(tickets[i].Intent)
		}
		if err != nil {
			return err
		}
	}
	key := use.stateKey()
	state := e.snapshotOf(key)
	return state.update(ctx, func() error {
		open := openUse{Tickets: tickets}
		if earlier := state.entry(key).Value; earlier != nil {
			open.Earlier = "detached:" + newID()
			state.add(open.Earlier)
			state.put(open.Earlier, earlier, ticketLifetime)
		}
		state.put(key, session.Marshal(open), ticketLifetime)
		state.change.Durable = unflushed
		return nil
	})
}

// takeTickets takes the newest use of the key, since an older one may have been refused by its user.
func (e *Engine) takeTickets(ctx context.Context, use Detached) (taken []ticket, err error) {
	key := use.stateKey()
	state := e.snapshotOf(key)
	err = state.update(ctx, func() error {
		var open openUse
		if taken = nil; !state.read(key, &open) || len(open.Tickets) != len(use.Calls) {
			return nil
		}
		var earlier []byte
		if taken = open.Tickets; open.Earlier != "" {
			earlier = state.entry(open.Earlier).Value
			state.put(open.Earlier, nil, 0)
		}
		state.put(key, earlier, ticketLifetime)
		return nil
	})
	return taken, err
}

// resume returns a run as it was when its tool began. The call is not judged again.
func (e *Engine) resume(ctx context.Context, call *decide.Call, t *ticket) (*run, error) {
	intent := t.Intent
	r := &run{Engine: e, ws: e.Workspace(), call: *call, twoStep: true, detached: true, ticket: t, approval: t.Approval, awaited: t.Awaited, observing: t.Observing}
	r.call.ID, r.call.TraceID, r.call.SessionID, r.call.Tags = intent.CallID, intent.TraceID, intent.SessionID, intent.ContextTags
	r.answer = Answer{TraceID: intent.TraceID, CallID: intent.CallID}
	r.record = trace.Record{
		Stage: intent.Stage, SessionEpoch: intent.SessionEpoch,
		ObservedBy: intent.ObservedBy, ObservedCode: intent.ObservedCode, ObservedPolicies: intent.ObservedPolicies,
	}
	began := intent.Timestamp.Time()
	r.timeSince(began)

	// The tool may have changed the disk, so links and globs are taken from the record. Its masked arguments have come again.
	_, options := recorded.Call(intent)
	options.Unknown = slices.DeleteFunc(options.Unknown, func(place jsonvalue.Path) bool { return place[0] == graph.Args })
	r.admitted = decide.Admit(r.ws, &r.call, began, options)
	r.decision, r.fingerprint = r.admitted, func() string { return decide.Fingerprint(r.admitted) }
	if t.Unchecked || r.tool() == nil {
		r.unchecked = uncontracted(r)
		return r, nil
	}
	r.state = newSnapshot(r)
	return r, r.state.update(ctx, func() error {
		r.session = r.state.session(r.ws, r.call.Caller)
		d := decide.Informed(r.admitted, began, r.session)
		d.Effect, d.Code = policy.Allow, decide.OK
		for _, stored := range t.Addends {
			if addend, found := stored.restore(d); found {
				d.Addends = append(d.Addends, addend)
			}
		}
		for _, name := range t.Labels {
			d.Brings = append(d.Brings, decide.Brought{Label: &contract.Label{Name: name}})
		}
		r.decision = d
		return nil
	})
}

// complete returns the call's record: the decision as it was made, with the outcome that ended has.
func (t *ticket) complete(ended *trace.Record) *trace.Record {
	r := new(*t.Intent)
	r.Stage, r.Ending, r.Code, r.Message, r.ErrorType = ended.Stage, ended.Ending, ended.Code, ended.Message, ended.ErrorType
	r.ExecutionStatus, r.ExecutionDurationMS = ended.ExecutionStatus, ended.ExecutionDurationMS
	r.Result, r.ResultSummary, r.Unsealed, r.Remembered = ended.Result, ended.ResultSummary, ended.Unsealed, ended.Remembered
	r.ResultLabels, r.ScanLabels, r.SeqDone, r.SessionEpoch = ended.ResultLabels, ended.ScanLabels, ended.SeqDone, ended.SessionEpoch
	r.ObservedBy, r.ObservedCode, r.ObservedPolicies = ended.ObservedBy, ended.ObservedCode, ended.ObservedPolicies
	for _, field := range []string{trace.InResult, trace.InRemembered} {
		r.NameMasked(field, ended.MaskedIn(field))
	}
	// The rules may have been edited while the tool ran.
	r.Definitions = graph.JoinDefinitions(t.Intent.Definitions, ended.Definitions)
	if t.Asked && !r.Ending.GivesBack() {
		r.ApprovedBy = cmp.Or(r.UserID, "local")
	}
	return r
}
