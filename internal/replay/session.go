package replay

import (
	"cmp"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// replayer replays one session's records, in order, on one workspace.
type replayer struct {
	ws         *workspace.Workspace
	asRecorded bool

	session.State
	epoch    int64
	pending  []effect // of calls that had not ended yet, by seq_done
	changes  []int64  // the values that the records so far gave the session's counter
	diverged bool
	edited   string // the first fact or total whose recorded value could not be used

	record *trace.Record // the one being decided
	usage  map[[2]string]*runtime.Usage
}

// effect is what a call does to the session when it ends.
type effect struct {
	seqDone int64
	apply   func()
}

func newReplayer(ws *workspace.Workspace, asRecorded bool) *replayer {
	return &replayer{ws: ws, asRecorded: asRecorded, State: session.State{Session: &session.Session{}, Workspace: ws}}
}

// step replays the session's next call.
func (s *replayer) step(r *trace.Record, at place) (Outcome, *decide.Decision) {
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
func (s *replayer) advance(at place) {
	if s.epoch != 0 && at.epoch != s.epoch { // The state had expired.
		s.Session, s.pending, s.changes = &session.Session{}, nil, nil
	}
	s.epoch = at.epoch
	for len(s.pending) > 0 && s.pending[0].seqDone <= at.seq {
		s.pending[0].apply()
		s.pending = s.pending[1:]
	}
}

// whenDone applies an effect at the point where the call ended.
func (s *replayer) whenDone(r *trace.Record, apply func()) {
	if r.SeqDone == 0 || r.Seq == 0 {
		apply()
		return
	}
	at, _ := slices.BinarySearchFunc(s.pending, r.SeqDone+1, func(e effect, seq int64) int { return cmp.Compare(e.seqDone, seq) })
	s.pending = slices.Insert(s.pending, at, effect{seqDone: r.SeqDone, apply: apply})
}

// replay decides one call again, and does to the session what it would do.
func (s *replayer) replay(r *trace.Record) (Outcome, *decide.Decision) {
	s.record = r
	before, now := outcomeIn(r), r.Timestamp.Time()
	call, options := recorded.Call(r)
	if s.asRecorded && call.Version == "" {
		call.Version, options.ForceVersion = r.ToolVersion, true
	}
	if undecided(r) {
		d := decide.Admit(s.ws, call, now, options)
		if d.Code == "" && r.Ending != trace.Refused { // A repeat gave this session the first call's facts.
			s.end(d, r, r.Ending, jsonvalue.NotRecorded)
		}
		if d.Code == "" || r.Denied() {
			return before, d
		}
		return decided(d), d
	}

	d := decide.Decide(s.ws, call, now, s, options)
	after := decided(d)
	passedSchema := slices.Index(decide.Stages, d.Stage) > slices.Index(decide.Stages, decide.StageSchema)
	if before.Code == string(decide.InvalidArguments) && len(r.Masked) > 0 && after.Code != before.Code && passedSchema {
		return inconclusive(d, "the schema may have refused an argument that was masked"), d
	}
	if differs := after.Decision != before.Decision || r.Denied() && after.Code != before.Code; differs && passedSchema && !d.Inconclusive && s.lacksAChange(r) {
		after = inconclusive(d, "an earlier call changed the session, and its outcome is not in the log")
	}
	switch {
	case after.Decision == unknown && !r.Denied():
		s.run(d, r, &Outcome{})
	case after.Decision == unknown || after.Decision == deny:
	case r.Denied():
		s.runForTheFirstTime(d, r, &after)
	default:
		after.Code, after.Message = before.Code, before.Message
		s.run(d, r, &after)
	}
	return after, d
}

// undecided reports a call that Decide never judged: its request id had been used,
// or the state or the audit log was out of reach.
func undecided(r *trace.Record) bool {
	stage := decide.Stage(r.Stage)
	return stage == decide.StageRepeat || r.Denied() && (stage == decide.StageState || stage == decide.StageAudit)
}

func inconclusive(d *decide.Decision, why string) Outcome {
	return Outcome{Decision: unknown, Version: d.Tool.Version.String(), Message: why, doubtful: true}
}

// lacksAChange reports whether the same rules decided the call, on a state that
// the records do not add up to: a gateway can be killed between storing a call's
// facts and recording them. Each change adds two to the session's counter.
func (s *replayer) lacksAChange(r *trace.Record) bool {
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

func decided(d *decide.Decision) Outcome {
	outcome := Outcome{Decision: d.Effect.String(), Code: string(d.Code), Policies: d.Policies, Message: d.Message, confirmKnown: true, doubtful: d.Gap != nil}
	if d.Tool != nil {
		outcome.Version = d.Tool.Version.String()
	}
	if d.Inconclusive {
		return inconclusive(d, d.Gap.Check+" reads a value that was masked or not recorded")
	}
	if d.Err != nil {
		outcome.Error = d.Err.Error()
	}
	return outcome
}

// runForTheFirstTime plays a call that was refused on the day. Its result is one
// that an update kept, else a mock's, else unknown.
func (s *replayer) runForTheFirstTime(d *decide.Decision, r *trace.Record, after *Outcome) {
	ran := *r
	ran.PolicyDecision, ran.Code, ran.Remembered = trace.Permit, "", nil
	if ran.Status() == trace.Skipped {
		ran.ExecutionStatus = trace.Success
	}
	if mock := decide.Mock(d); mock != nil && r.Result == nil && ran.Status() == trace.Success {
		if ran.Result = mock.Result; mock.Result == nil {
			ran.ExecutionStatus = trace.Failure
		}
	}
	if s.ws.Shadowed(d.Tool.Name) {
		ran.ExecutionStatus, ran.Code = trace.Skipped, string(decide.Shadowed)
	}
	ran.Ending = recorded.EndingOf(&ran)
	after.Code, after.Message, after.status = ran.Code, "", ran.Status()
	s.run(d, &ran, after)
}

func (o *Outcome) withhold(inspection runtime.Inspection) {
	o.Code, o.Message = string(inspection.Code), inspection.Message
	if inspection.Err != nil {
		o.Error = inspection.Err.Error()
	}
}

// run does to the session what the call did when it ran, and sets the outcome's
// code if today's output stage has something to say.
func (s *replayer) run(d *decide.Decision, r *trace.Record, after *Outcome) {
	if r.Ending == trace.Refused {
		return
	}
	session.Apply(s.State, d, session.Started, nil)
	usage := s.traceUsage(r)
	usage.Start(d.Now)
	usage.Calls++

	status, code, ending, masked := r.Status(), decide.Code(r.Code), r.Ending, r.MaskedIn(trace.InResult)
	var result any = jsonvalue.NotRecorded
	switch inspects := r.Result != nil && code != decide.Unavailable; {
	case status != trace.Success:
		after.Code = cmp.Or(after.Code, string(map[string]decide.Code{trace.Failure: decide.ToolFailed, trace.Timeout: decide.Timeout}[status]))
		if status == trace.Failure && inspects {
			if inspection := runtime.InspectErrorResult(d, &output.Document{JSON: r.Result}); inspection.Code == decide.OutputBlocked {
				after.withhold(inspection)
			}
		}
	case inspects && (code != decide.OutputInvalid || masked == nil):
		inspection := runtime.Inspect(d, runtime.Reply{Result: r.Result}, masked)
		if ending = inspection.Ending(); ending != trace.Succeeded {
			after.withhold(inspection)
		} else if len(d.Tool.Remember) > 0 {
			result, _ = inspection.Real.Value()
			result = masked.Hide(result)
		}
	}
	if ending == trace.Succeeded {
		after.Code, after.Message = string(decide.OK), ""
	}
	s.end(d, r, ending, result)
}

// end applies a call's ending at the point where it ended. Facts that need something
// which was not recorded are taken from what the call remembered at the time.
func (s *replayer) end(d *decide.Decision, r *trace.Record, ending trace.Ending, result any) {
	s.whenDone(r, func() {
		var changes []session.Change
		if ending == trace.Succeeded {
			changes = session.Complete(session.Remember(s.State, d, result), func(fact string) []session.Change {
				if r.Remembered == nil || s.redefined(d, r, graph.Entry{Variable: graph.Facts, Name: fact}) {
					return nil
				}
				return session.DecodeRemembered(recorded.Remembered(r), fact, slices.Contains(s.ws.KeyedFacts, fact))
			})
		}
		if undecided(r) {
			session.Share(s.State, d, changes)
		}
		for _, label := range r.ResultLabels {
			changes = append(changes, session.Change{Label: label})
		}
		session.Apply(s.State, d, ending, changes)
	})
}
