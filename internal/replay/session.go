package replay

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// session replays one session's records, in order, on one workspace.
type session struct {
	ws         *workspace.Workspace
	asRecorded bool

	*runtime.Session
	epoch    int64
	pending  []effect // of calls that had not ended yet, by seq_done
	changes  []int64  // the values that the records so far gave the session's counter
	diverged bool
	edited   string // the first fact or total whose recorded value could not be used

	record        *trace.Record // the one being decided
	usage         map[[2]string]*runtime.Usage
	unknownTotals map[string]bool
}

// effect is what a call does to the session when it ends.
type effect struct {
	seqDone int64
	apply   func()
}

func newSession(ws *workspace.Workspace, asRecorded bool) *session {
	return &session{ws: ws, asRecorded: asRecorded, Session: &runtime.Session{}}
}

// step replays the session's next call.
func (s *session) step(r *trace.Record, at place) (Outcome, *runtime.Decision) {
	if r.Seq == 0 && r.Code == "" { // Written by hand, after calls that have all ended.
		at.seq = math.MaxInt64
	}
	s.advance(at)
	after, decision := s.replay(r)
	if after.Decision == unknown && s.edited != "" {
		after.Message += " (" + s.edited + " has been edited since)"
	}
	for _, seq := range [...]int64{r.Seq, r.SeqDone} {
		if seq > 0 && seq%2 == 0 {
			s.changes = append(s.changes, seq)
		}
	}
	s.diverged = s.diverged || (after.Decision != unknown && (after.Decision == deny) != r.Denied())
	return after, decision
}

// advance brings the state to where it was when a call was decided.
func (s *session) advance(at place) {
	if s.epoch != 0 && at.epoch != s.epoch { // The state had expired.
		s.Session, s.pending, s.changes, s.unknownTotals = &runtime.Session{}, nil, nil, nil
	}
	s.epoch = at.epoch
	for len(s.pending) > 0 && s.pending[0].seqDone <= at.seq {
		s.pending[0].apply()
		s.pending = s.pending[1:]
	}
}

// whenDone applies an effect at the point where the call ended.
func (s *session) whenDone(r *trace.Record, apply func()) {
	if r.SeqDone == 0 || r.Seq == 0 {
		apply()
		return
	}
	at, _ := slices.BinarySearchFunc(s.pending, r.SeqDone+1, func(e effect, seq int64) int { return cmp.Compare(e.seqDone, seq) })
	s.pending = slices.Insert(s.pending, at, effect{seqDone: r.SeqDone, apply: apply})
}

func (s *session) call(r *trace.Record) *runtime.Call {
	call := &runtime.Call{
		Caller: runtime.Caller{Agent: r.AgentID, User: r.UserID, Tenant: r.TenantID, Roles: r.Roles},
		Tool:   r.ToolName, Arguments: r.Parameters, Masked: r.Masked,
		SessionID: r.Session(), TraceID: r.TraceID, RequestID: r.RequestID, Tags: r.ContextTags, Undated: r.Timestamp == 0,
	}
	for name, value := range r.ContextTags {
		if output.HoldsMask(name) || output.HoldsMask(value) {
			call.MaskedTags = append(call.MaskedTags, name)
		}
	}
	if written, isText := jsonvalue.Unquote(r.Parameters); isText {
		call.Arguments = jsonvalue.Raw(written)
	}
	if runtime.AskedForOtherVersion(r) {
		call.Version = r.ToolVersion
	} else if s.asRecorded {
		call.Version, call.ForceVersion = r.ToolVersion, true
	}
	return call
}

// replay decides one call again, and does to the session what it would do.
func (s *session) replay(r *trace.Record) (Outcome, *runtime.Decision) {
	s.record = r
	before := recorded(r)
	if undecided(r) {
		d := runtime.Admit(s.ws, s.call(r))
		if d.Code == "" && runtime.SharedFacts(r) {
			s.whenDone(r, func() {
				s.Succeed(d.Tool.Name, s.remember(d.AsRepeat(r.Timestamp.Time(), s.Session), r, jsonvalue.Unknown))
			})
		}
		if d.Code == "" || r.Denied() {
			return before, d
		}
		return decided(d), d
	}

	d := runtime.Decide(s.ws, s.call(r), r.Timestamp.Time(), s)
	after := decided(d)
	passedSchema := slices.Index(runtime.Stages, d.Stage) > slices.Index(runtime.Stages, runtime.StageSchema)
	if before.Code == string(runtime.InvalidArguments) && len(r.Masked) > 0 && after.Code != before.Code && passedSchema {
		return Outcome{Decision: unknown, Version: after.Version, Message: "the schema may have refused an argument that was masked"}, d
	}
	if differs := after.Decision != before.Decision || r.Denied() && after.Code != before.Code; differs && passedSchema && !d.Inconclusive && s.lacksAChange(r) {
		d.Effect, d.Code, d.Policies, d.Inconclusive = policy.Deny, "", nil, true
		d.Doubt = "an earlier call changed the session, and its outcome is not in the log"
		after = decided(d)
	}
	switch {
	case d.Inconclusive && !r.Denied():
		s.run(d, r, &Outcome{})
	case d.Denied():
	case r.Denied():
		s.runForTheFirstTime(d, r, &after)
	default:
		after.Code, after.Message = before.Code, before.Message
		s.run(d, r, &after)
	}
	return after, d
}

// lacksAChange reports whether the same rules decided the call, on a state that
// the records do not add up to: a gateway can be killed between storing a call's
// facts and recording them. Each change adds two to the session's counter.
func (s *session) lacksAChange(r *trace.Record) bool {
	if r.Seq == 0 || r.WorkspaceDigest != s.ws.Digest() {
		return false
	}
	var known int64
	for _, seq := range s.changes {
		if seq < r.Seq {
			known++
		}
	}
	return known < (r.Seq-1)/2
}

// undecided reports a call whose answer was not Decide's: its request id had
// been used, or it was refused for the trouble of the day.
func undecided(r *trace.Record) bool {
	code := runtime.Code(r.Code)
	return r.ServedFrom == trace.FromRepeat || code == runtime.IdempotencyConflict ||
		(code == runtime.OutcomeUnknown && r.Status() == trace.Skipped) ||
		(r.Denied() && (code == runtime.Unavailable || code == runtime.RateLimited))
}

func decided(d *runtime.Decision) Outcome {
	outcome := Outcome{Decision: d.Verdict(), Code: string(d.Code), Policies: d.Policies, Message: d.Message, confirmKnown: true, doubtful: d.Doubt != ""}
	if d.Tool != nil {
		outcome.Version = d.Tool.Version.String()
	}
	if d.Err != nil {
		outcome.Error = d.Err.Error()
	}
	if d.Inconclusive {
		outcome.Decision, outcome.Message = unknown, d.Doubt
	}
	return outcome
}

// runForTheFirstTime plays a call that was refused on the day. Its result is one
// that an update kept, else a mock's, else unknown.
func (s *session) runForTheFirstTime(d *runtime.Decision, r *trace.Record, after *Outcome) {
	ran := *r
	ran.PolicyDecision, ran.Code, ran.Remembered = trace.Permit, "", nil
	if ran.Status() == trace.Skipped {
		ran.ExecutionStatus = trace.Success
	}
	if mock := d.Mock(); mock != nil && r.Result == nil && ran.Status() == trace.Success {
		if ran.Result = mock.Result; mock.Result == nil {
			ran.ExecutionStatus = trace.Failure
		}
	}
	if s.ws.Shadowed(d.Tool.Name) {
		ran.ExecutionStatus, ran.Code = trace.Skipped, string(runtime.Shadowed)
	}
	after.Code, after.Message, after.status = ran.Code, "", ran.Status()
	s.run(d, &ran, after)
}

// run does to the session what the call did when it ran, and sets the outcome's
// code if today's output stage has something to say.
func (s *session) run(d *runtime.Decision, r *trace.Record, after *Outcome) {
	status, code := r.Status(), runtime.Code(r.Code)
	if status == trace.Skipped && r.SeqDone == 0 {
		return // It was stopped before it was reserved.
	}
	s.reserve(d)
	release := func() { s.Release(d) }
	inspects := r.Result != nil && code != runtime.Unavailable

	if status != trace.Success {
		if runtime.GivenBack(r) {
			s.whenDone(r, release)
		}
		if after.Code == "" {
			after.Code = string(map[string]runtime.Code{trace.Failure: runtime.ToolFailed, trace.Timeout: runtime.Timeout}[status])
		}
		if status == trace.Failure && inspects {
			if inspection := d.InspectErrorResult(r.Result); inspection.Code == runtime.OutputBlocked {
				after.withhold(inspection)
			}
		}
		return
	}

	result := jsonvalue.Unknown
	if inspects && (code != runtime.OutputInvalid || !bytes.Contains(r.Result, []byte("***"))) {
		inspection := d.Inspect(r.Result, true)
		if inspection.Failure != nil {
			s.whenDone(r, release)
		}
		if inspection.Code != runtime.OK {
			after.withhold(inspection)
			return
		}
		result = inspection.Value
	} else if code != "" && code != runtime.OK {
		return // The result was withheld, for a cause that the record does not show.
	}
	after.Code, after.Message = string(runtime.OK), ""
	s.whenDone(r, func() { s.Succeed(d.Tool.Name, s.remember(d, r, result)) })
}

func (o *Outcome) withhold(inspection runtime.Inspection) {
	o.Code, o.Message = string(inspection.Code), inspection.Message
	if inspection.Err != nil {
		o.Error = inspection.Err.Error()
	}
}

// remember computes a call's facts again. Those that need a result which was not
// recorded are taken from what the call remembered at the time.
func (s *session) remember(d *runtime.Decision, r *trace.Record, result any) []expr.FactChange {
	changes := d.Remember(result, s.Session)
	if r.Remembered == nil {
		return changes
	}
	var remembered jsonvalue.Object
	for _, memory := range d.Tool.Remember {
		ofFact := func(change expr.FactChange) bool { return change.Fact == memory.Fact }
		if !slices.ContainsFunc(changes, func(change expr.FactChange) bool { return ofFact(change) && change.Unknown() }) ||
			s.redefined(d, r, graph.Entry{Variable: graph.Facts, Name: memory.Fact}) {
			continue
		}
		if remembered == nil {
			value, _ := jsonvalue.Parse(r.Remembered)
			remembered, _ = value.(jsonvalue.Object)
		}
		if taken := runtime.DecodeRemembered(remembered, memory.Fact, memory.Key != nil); taken != nil {
			changes = append(slices.DeleteFunc(changes, ofFact), taken...)
		}
	}
	return changes
}
