package replay

import (
	"cmp"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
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
	before     *workspace.Workspace // the base workspace of a comparison, or nil
	shared     *shared
	asRecorded bool
	// useMocks gives a mock's result to a call that never ran. It is off for the audit log, so that real traffic is
	// not judged by made-up results.
	useMocks   bool
	background bool // the session's calls are not decided again, and count as recorded
	keepSums   bool

	session.State
	epoch    int64
	pending  []effect // the effects of calls that have not ended yet, sorted by seq_done
	changes  []int64  // the values that the records so far gave the session's counter
	usage    map[[2]string]*runtime.Usage
	diverged bool // some call's effects differ, or may differ, from the recorded ones

	missing      map[graph.Entry]missingData // why a fact or total is unknown
	doubted      []string                    // the tools that only inconclusive calls may have put in called
	doubtedCalls int

	// These describe the current record.
	record       *trace.Record
	evidenceErr  error   // why its evidence could not be opened
	scan         finding // what the injection scan makes of its result today
	neverRan     bool
	keepFacts    bool
	recordedSums []namedSum
	sums         jsonvalue.Object // today's sums, if keepSums is set
}

// effect is what a call does to the session when it ends.
type effect struct {
	seqDone int64
	apply   func()
}

func newReplayer(ws *workspace.Workspace, with *shared) *replayer {
	return &replayer{ws: ws, shared: with, State: session.State{Session: &session.Session{}, Workspace: ws, Wide: with}}
}

// step replays the session's next call.
func (s *replayer) step(r *trace.Record, e *entry, evidenceErr error) (Outcome, *decide.Decision) {
	at := e.sessionOrder
	s.keepFacts = e.keepFacts
	// A hand-written record has no seq. All the calls before it are taken to have ended.
	if r.Seq == 0 && r.Code == "" {
		at.seq = math.MaxInt64
	}
	s.advance(at)
	s.shared.advance(r.Timestamp)
	s.record, s.evidenceErr, s.neverRan, s.scan, s.sums = recorded.Revealed(r), evidenceErr, false, foundAsRecorded, nil
	s.recordedSums = appendSums(s.recordedSums[:0], r.Totals)
	after, decision := s.replay(s.record)
	for _, seq := range [...]int64{r.Seq, r.SeqDone} {
		if seq > 0 && seq%2 == 0 {
			s.changes = append(s.changes, seq)
		}
	}
	return after, decision
}

// advance brings the state to where it was when a call was decided.
func (s *replayer) advance(at sessionOrder) {
	if s.epoch != 0 && at.epoch != s.epoch { // The state had expired.
		s.Session, s.pending, s.changes, s.doubted, s.missing = &session.Session{}, nil, nil, nil, nil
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

// replay decides one call again, and applies its effects to the state.
func (s *replayer) replay(r *trace.Record) (Outcome, *decide.Decision) {
	before, now := outcomeIn(r), r.Timestamp.Time()
	call, options := recorded.Call(r)
	if s.Caller = call.Caller; s.asRecorded && call.Version == "" {
		call.Version, options.ForceVersion = r.ToolVersion, true
	}
	d := decide.Admit(s.ws, call, now, options)
	if undecided(r) && r.Denied() {
		return before, d
	} else if d.Tool == nil {
		s.noteMissingTool(r)
		return decided(d), d
	}
	first, differs := request{}, false
	if d.Code == "" && d.Problems == nil && len(s.shared.requests) > 0 {
		first, differs = s.shared.requests[requestKey(d)]
	}
	switch {
	case undecided(r) && d.Code != "":
		return decided(d), d
	case undecided(r) && !differs && d.Problems == nil:
		if r.Ending != trace.Refused || len(r.ResultLabels) > 0 { // A repeat gave this session the first call's facts or labels.
			s.scan = s.scanOfRepeat(d)
			labels := s.resultLabels()
			s.endForOthers(d, trace.Refused, labels)
			s.end(d, r.Ending, jsonvalue.NotRecorded, labels, false)
		}
		return before, d
	case s.background:
		var result any = jsonvalue.NotRecorded
		if s.remembers(d) {
			result = recorded.Result(r)
		}
		s.applyCall(d, r.Ending, result, certain)
		return before, d
	case first.taken || first.doubtful:
		return s.repeat(d, first), d
	case d.Code == "":
		decide.Complete(d, s)
	}
	return s.judge(d, before), d
}

// judge completes the outcome of a call that was decided today, and applies the call's effects.
func (s *replayer) judge(d *decide.Decision, before Outcome) Outcome {
	r, after := s.record, decided(d)
	if d.Inconclusive {
		after = inconclusive(d, s.explain(d))
	} else if why, doubtful := s.doubtOf(d, after); doubtful {
		after = inconclusive(d, why)
	}
	ending, result, known := trace.Refused, any(nil), certain
	switch {
	case after.Decision == deny:
	case after.Decision != unknown:
		if ending, result = s.run(d, before, &after); after.Decision == unknown {
			known = resultInDoubt
		} else {
			ending, known = s.judgeFailure(d, ending)
		}
	case !s.diverged && (r.WorkspaceDigest == "" || r.WorkspaceDigest == s.ws.Digest()): // Nothing suggests that it ends otherwise today.
		if !r.Denied() {
			ending, result = s.run(d, before, &Outcome{Decision: before.Decision})
		}
	default:
		if ending, result = s.run(d, before, &Outcome{Decision: allow}); ending != trace.Refused {
			known = callInDoubt
		}
	}
	s.noteRequest(d, ending, after.Code, known != certain)
	s.applyCall(d, ending, result, known)
	return after
}

// undecided reports whether the gateway answered a call without Decide: its request id had been used, or the state
// store or the audit log was unavailable.
func undecided(r *trace.Record) bool {
	stage := decide.Stage(r.Stage)
	return stage == decide.StageRepeat || r.Denied() && (stage == decide.StageState || stage == decide.StageAudit)
}

func inconclusive(d *decide.Decision, why missingData) Outcome {
	return Outcome{Decision: unknown, Version: d.Tool.Version.String(), Message: why.what, Fix: why.fix, doubtful: true}
}

func decided(d *decide.Decision) Outcome {
	outcome := Outcome{Decision: d.Effect.String(), Code: string(d.Code), Policies: d.Policies, Message: d.Message, confirmKnown: true, doubtful: d.Gap != nil}
	if d.Tool != nil {
		outcome.Version = d.Tool.Version.String()
	}
	if d.Err != nil {
		outcome.Error = d.Err.Error()
	}
	return outcome
}
