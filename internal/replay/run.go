package replay

import (
	"cmp"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/recorded"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// run works out how a call that is permitted today ends, and returns its result as far as that is known. It
// also sets the code of after.
func (s *replayer) run(d *decide.Decision, before Outcome, after *Outcome) (trace.Ending, any) {
	r, code := s.record, decide.Code(s.record.Code)
	awaitedApproval := r.Ending == trace.Refused && (code == decide.ConfirmationRequired || code == decide.ConfirmationRejected)
	switch {
	case s.ws.Shadowed(d.Tool.Name):
		after.Code, after.Message, after.status = string(decide.Shadowed), "", trace.Skipped
		if code == decide.Shadowed {
			after.Message = before.Message
		}
		return trace.Refused, nil
	case r.Denied() || undecided(r) || code == decide.Shadowed || awaitedApproval && after.Decision == allow:
		r = s.firstRun(d)
		after.Code, after.Message, after.status = "", "", r.Status()
	default:
		// Rate limits, open breakers and approvers' answers are taken as recorded.
		if after.Code, after.Message = before.Code, before.Message; r.Ending == trace.Refused {
			return trace.Refused, nil
		}
	}
	ending, result := s.inspect(d, r, after)
	if ending == trace.Succeeded && after.Decision != unknown {
		after.Code, after.Message = string(decide.OK), ""
	}
	return ending, result
}

// firstRun builds a record for a call that did not run when it was recorded. The call is assumed to have acted. Its
// result is the one that --update left in the record, or else a mock's, or else unknown.
func (s *replayer) firstRun(d *decide.Decision) *trace.Record {
	ran := *s.record
	ran.PolicyDecision, ran.Code, ran.ServedFrom = trace.Permit, "", ""
	if s.neverRan = true; ran.Status() == trace.Skipped {
		ran.ExecutionStatus = trace.Success
	}
	if !s.useMocks {
		ran.Result = nil // A shadow tool's recorded result came from its mock.
	} else if mock := decide.Mock(d); mock != nil && ran.Result == nil && ran.Status() == trace.Success {
		if ran.Result = mock.Result; mock.Result == nil {
			ran.ExecutionStatus = trace.Failure
		}
	}
	ran.Ending = recorded.EndingOf(&ran)
	return &ran
}

// inspect puts a record's result through today's output stage. Where the record does not
// hold what that needs, the call ends as it did, unless the stage has been edited.
func (s *replayer) inspect(d *decide.Decision, r *trace.Record, after *Outcome) (trace.Ending, any) {
	status, code := r.Status(), decide.Code(r.Code)
	s.scan = s.scanWithoutResult(d, r)
	// A gateway records a summary of every result, even one that error_when treated as a failure.
	if answered := status == trace.Success || r.ResultSummary != ""; !answered || code == decide.Unavailable {
		after.Code = cmp.Or(after.Code, string(map[string]decide.Code{trace.Failure: decide.ToolFailed, trace.Timeout: decide.Timeout}[status]))
		if status == trace.Failure && r.Result != nil && code != decide.Unavailable {
			if inspection := runtime.InspectErrorResult(d, &output.Document{JSON: r.Result}); inspection.Code == decide.OutputBlocked {
				after.withhold(inspection)
			}
		}
		return r.Ending, jsonvalue.NotRecorded
	}
	doubt := func(why missingData) {
		edited, _ := s.edited(d, func(g *graph.Graph, tool *graph.Tool) (string, string) { return graph.Result, g.ResultDigest(tool) })
		if edited && !s.neverRan {
			*after = inconclusive(d, missingData{"the checks of its result have been edited, and need " + why.what, why.fix})
		}
	}
	if r.Result == nil {
		doubt(s.missingResult(d.Tool.Name, false))
		return r.Ending, jsonvalue.NotRecorded
	}
	reply, masked := runtime.Reply{Result: r.Result}, r.MaskedIn(trace.InResult)
	if r.Unsealed != nil {
		reply.Content = r.Unsealed.Parts
	}
	inspection := runtime.Inspect(d, reply, masked)
	var result any = jsonvalue.NotRecorded
	if inspection.Real != nil && s.remembers(d) {
		result, _ = inspection.Real.Value()
		result = masked.Hide(result)
	}
	described := slices.DeleteFunc(slices.Clone(masked), func(place jsonvalue.Path) bool { return !describes(d.Tool.Output, place) })
	// A mask may hide what a check reads, or what the schema refused.
	read := func(variable string, places jsonvalue.Places) bool {
		return slices.ContainsFunc(places, func(place jsonvalue.Path) bool { return s.ws.Graph.ResultChecksRead(d.Tool, variable, place) })
	}
	if s.scan = s.scanOf(d, r, inspection); read(graph.Result, masked) || read(graph.Args, d.Options.Unknown.Under(graph.Args)) ||
		len(described) > 0 && inspection.Code == decide.OK && code == decide.OutputInvalid {
		if doubt(maskedValue); inspection.View.Injection != "" { // Whether the model saw it cannot be judged again.
			s.scan = s.scanWithoutResult(d, r)
		}
		return r.Ending, result
	}
	if inspection.Ending() != trace.Succeeded {
		if after.Code != string(inspection.Code) || inspection.Failure == nil {
			after.withhold(inspection)
		}
		return inspection.Ending(), result
	}
	for _, place := range described {
		if fieldEdited, known := s.fieldEdited(d, graph.Result, place); fieldEdited || !known {
			doubt(maskedValue)
		}
	}
	return inspection.Ending(), result
}

// judgeFailure works out how a failed call ends today, in case refused_when has been edited since it was recorded.
func (s *replayer) judgeFailure(d *decide.Decision, recorded trace.Ending) (trace.Ending, certainty) {
	r := s.record
	then, today := r.Definitions[graph.RefusedWhen], s.ws.Graph.Definitions(d.Tool)[graph.RefusedWhen]
	judged := recorded == trace.MayHaveActed || recorded == trace.Declined && then != ""
	switch {
	case then == today || !judged || s.neverRan || r.Status() != trace.Failure || r.ResultSummary != "" || r.Definitions[graph.Result] == "":
		return recorded, certain
	case r.Unsealed != nil && r.Unsealed.Refused:
		return recorded, certain
	case r.Unsealed == nil || r.Unsealed.Error == nil:
		return recorded, failureInDoubt
	case runtime.Classify(d, &runtime.ToolError{Reach: runtime.Errored, Message: *r.Unsealed.Error}).Reach == runtime.Refused:
		return trace.Declined, certain
	}
	return trace.MayHaveActed, certain
}

// describes reports whether a schema says anything about the value at a path.
func describes(of *schema.Schema, place jsonvalue.Path) bool {
	if of == nil {
		return false
	}
	shape := of.Shape
	for _, step := range place {
		if shape == nil {
			return false
		}
		shape = cmp.Or(shape.Property(step), shape.Item())
	}
	return shape != nil
}

func (o *Outcome) withhold(inspection runtime.Inspection) {
	o.Code, o.Message = string(inspection.Code), inspection.Message
	if inspection.Rule != nil {
		o.ResultRule = inspection.Rule.ID
	}
	if inspection.Err != nil {
		o.Error = inspection.Err.Error()
	}
}
