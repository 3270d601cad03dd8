package replay

import (
	"maps"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// certainty says how much is known of what a call does today.
type certainty int

const (
	certain        certainty = iota
	resultInDoubt            // it runs, and its result may or may not be withheld
	failureInDoubt           // it runs and fails, and may or may not be taken to have acted
	// callInDoubt means that the call may or may not run.
	callInDoubt
)

// applyCall updates the state as if the call had ended in this way today. Any effect that is in
// doubt is stored as unknown.
func (s *replayer) applyCall(d *decide.Decision, ending trace.Ending, result any, known certainty) {
	r := s.record
	if ending != trace.Refused || r.Ending != trace.Refused || r.Totals != nil {
		if d = s.withEffects(d); s.keepSums {
			s.sums = s.todaysSums(d)
		}
		s.followTotals(d, ending)
		s.followLabels(d)
	}
	s.diverged = s.diverged || known != certain || ending != r.Ending && (!undecided(r) || ending != trace.Refused)
	if ending == trace.Refused {
		return
	}
	for _, total := range d.Tool.Totals {
		if len(d.Addends) < len(d.Tool.Totals) {
			put(&s.missing, entryOf(total), unknownAmount)
		}
	}
	labels := s.resultLabels()
	if known == callInDoubt {
		s.doubtedCalls++
		d, labels = s.doubtLabels(d), nil
	}
	// The totals are unknown if the call may or may not have acted. That includes a doubtful result under
	// error_when, because a result that counts as a failure gives the totals back.
	if known == failureInDoubt || known == callInDoubt && !ending.GivesBack() || known == resultInDoubt && (ending.GivesBack() || d.Tool.ErrorWhen != nil) {
		d = s.doubtTotals(d)
	}
	session.Apply(s.State, d, session.Started, nil)
	usage := s.traceUsage(r)
	usage.Start(d.Now)
	usage.Calls++
	s.endForOthers(d, ending, labels)
	if known != certain && (known != callInDoubt || !ending.GivesBack()) {
		// Success has the most effects. All of them are then stored as unknown.
		ending = trace.Succeeded
	}
	s.end(d, ending, result, labels, known != certain)
}

// endForOthers applies a call's ending to the totals and labels that sessions share. Other sessions see the ending
// from the time at which the call ended. The call's own session sees it in the order of seq.
func (s *replayer) endForOthers(d *decide.Decision, ending trace.Ending, labels []session.Change) {
	if ending.GivesBack() && len(d.Addends) > 0 || labels != nil {
		wide := session.State{Session: &session.Session{}, Workspace: s.ws, Caller: s.Caller, Wide: s.shared}
		s.shared.whenEnded(s.record, func() { session.Apply(wide, d, ending, labels) })
	}
}

// end applies a call's ending to its session, at the point where it ended.
func (s *replayer) end(d *decide.Decision, ending trace.Ending, result any, labels []session.Change, doubtful bool) {
	// A repeated request id is not decided again. It receives the facts of the first call, which
	// ran in another conversation.
	shares := d.Code == "" && (!s.background || undecided(s.record))
	r, missing := s.record, earlierDoubt
	if s.neverRan {
		r = &trace.Record{Seq: r.Seq, SeqDone: r.SeqDone}
	}
	remembers := s.remembers(d)
	if !doubtful && remembers {
		if missing = maskedValue; result == jsonvalue.NotRecorded {
			missing = s.missingResult(d.Tool.Name, s.neverRan)
		}
		missing.what = "which needs " + missing.what
	}
	if s.diverged && slices.ContainsFunc(d.Tool.Remember, func(m *contract.Memory) bool { return m.Reads(graph.Facts) }) {
		r = new(*r)
		r.Remembered = nil // The recorded value was computed from facts that may differ today.
	}
	s.whenDone(r, func() {
		own := s.State
		own.Wide = nil
		var changes []session.Change
		if ending == trace.Succeeded {
			if remembers {
				changes = recorded.Facts(own, d, r, result)
			}
			s.noteUnknowns(d, changes, missing, doubtful)
		}
		if shares {
			session.Share(own, d, changes)
		}
		session.Apply(own, d, ending, append(changes, labels...))
	})
}

// noteUnknowns records why a call's facts are unknown. For a doubtful call, it makes all of them unknown.
func (s *replayer) noteUnknowns(d *decide.Decision, changes []session.Change, why missingData, doubtful bool) {
	for i := range changes {
		change := &changes[i]
		if doubtful && !change.Skip {
			change.To = session.Entry{Value: jsonvalue.NotRecorded}
		}
		if slices.Contains(slices.Collect(maps.Values(jsonvalue.Unknowns(change.To.Value))), jsonvalue.NotRecorded) {
			put(&s.missing, graph.Entry{Variable: graph.Facts, Name: change.Fact}, why)
		}
	}
	if !doubtful {
		s.doubted = slices.DeleteFunc(s.doubted, func(tool string) bool { return tool == d.Tool.Name })
	} else if !slices.Contains(s.State.Called(d.Call).Known, d.Tool.Name) {
		s.doubted = append(s.doubted, d.Tool.Name)
	}
}

// noteMissingTool handles a call to a tool that its agent no longer has. What the call added to the wide
// totals cannot be computed.
func (s *replayer) noteMissingTool(r *trace.Record) {
	if r.Ending == trace.Refused {
		return
	}
	s.diverged = true
	for _, tool := range s.ws.VersionsFor(r.ToolName) {
		for _, total := range tool.Totals {
			if total.Scope != contract.PerSession {
				s.mark(ownerKey(s.Caller, total), total, !s.background, s.background, unknownAmount)
			}
		}
	}
}
