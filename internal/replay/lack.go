package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// missingData says what a check needed that replay does not have, and how the user can supply it next time.
type missingData struct{ what, fix string }

var (
	earlierCalls = missingData{
		"which takes in earlier calls that are not among those replayed",
		"Replay the whole audit log, with --since or --from, rather than some sessions of it.",
	}
	earlierDoubt  = missingData{"which rests on an earlier call that is inconclusive", "Settle that call first."}
	unknownAmount = missingData{
		"to which an earlier call added an amount that cannot be worked out",
		"Replay the audit log with its evidence, which keeps the masked values and results that a total reads.",
	}
	lostOutcome = missingData{
		"an earlier call changed the session, and its outcome is not in the log",
		"A gateway crashed or lost the state server's reply at that moment, so nothing can supply it.",
	}
)

var maskedValue = missingData{
	"a masked value that was not kept",
	"Evidence keeps a masked value only if a check reads it, so replay the audit log for calls made since this check was deployed.",
}

// missingResult says why the current record has no result.
func (s *replayer) missingResult(tool string, neverRan bool) missingData {
	switch {
	case neverRan && s.useMocks:
		return missingData{"the result of a call to " + tool + " that never ran", "Give " + tool + " a mock that matches the call."}
	case neverRan:
		return missingData{"the result of a call to " + tool + " that never ran", "Write a test that gives the result, with dogwood audit export --format test."}
	case s.evidenceErr != nil:
		return missingData{"a result of " + tool + " whose evidence was not opened", "The evidence was not used because " + s.evidenceErr.Error() + "."}
	case s.useMocks:
		return missingData{"a result of " + tool + " that is not in the trace", "Export the trace again with the key to its evidence, or add result to the line."}
	}
	return missingData{"a result of " + tool + " that was not recorded", "Leave audit.evidence on, and record_results unset."}
}

// explain says why a check could not be judged.
func (s *replayer) explain(d *decide.Decision) missingData {
	check, reads := d.Gap.Check+" reads ", s.ws.Graph.Reads(d.Tool)
	if d.Gap.Unknown == jsonvalue.Masked {
		if s.evidenceErr != nil {
			return missingData{check + "a masked value", "Its evidence was not used because " + s.evidenceErr.Error() + "."}
		}
		return missingData{check + maskedValue.what, maskedValue.fix}
	}
	var doubts map[string]missingData
	for variable, names := range map[string]decide.Names{graph.Called: d.Called, graph.Labels: d.Labels} {
		for name, unknown := range names.Unknown {
			if e := (graph.Entry{Variable: variable, Name: name}); unknown.Missing() && reads.Has(variable, name) {
				put(&doubts, e.String(), cmp.Or(s.missing[e], earlierDoubt))
			}
		}
	}
	if names := jsonvalue.Keys(doubts); len(names) > 0 {
		return missingData{"a check reads " + names[0] + ", " + doubts[names[0]].what, doubts[names[0]].fix}
	}
	variable := graph.Facts
	if d.Stage == decide.StagePolicy { // Policies read totals, and no facts.
		variable = graph.Totals
	}
	for _, e := range slices.SortedFunc(maps.Keys(s.missing), func(a, b graph.Entry) int { return cmp.Compare(a.Name, b.Name) }) {
		if e.Variable == variable && reads.Has(e.Variable, e.Name) {
			return missingData{check + e.String() + ", " + s.missing[e].what, s.missing[e].fix}
		}
	}
	if s.record.Timestamp == 0 {
		return missingData{check + "the time, which was not recorded", "Give the lines a timestamp, as dogwood import traces --time does."}
	}
	return missingData{check + "a value that was not recorded", "Leave audit.evidence on, and replay the audit log with its key."}
}

// doubtOf looks for a reason why a gateway might have decided otherwise, even though every
// check could be evaluated.
func (s *replayer) doubtOf(d *decide.Decision, after Outcome) (missingData, bool) {
	r := s.record
	if d.Stage == decide.StageBudget && s.doubtedCalls > 0 {
		return missingData{"its budget " + strings.TrimPrefix(earlierDoubt.what, "which "), earlierDoubt.fix}, true
	}
	if slices.Index(decide.Stages, d.Stage) <= slices.Index(decide.Stages, decide.StageSchema) {
		return missingData{}, false
	}
	if r.Code == string(decide.InvalidArguments) && len(r.Masked) > 0 && after.Code != r.Code {
		return missingData{"the schema may have refused an argument that was masked", "Write a test with such a value."}, true
	}
	for _, place := range d.Options.Unknown.Under(graph.Args) {
		// A gateway that records a digest of the result checks also records a digest of the schema of each masked
		// argument that passed. So if such a record has no digest for this argument, no schema had checked it.
		if edited, known := s.fieldEdited(d, graph.Args, place); after.Decision != deny && (edited || !known && r.Definitions[graph.Result] != "") {
			return missingData{schema.PathName(place) + " was masked, and has not passed today's schema", "Write a test with such a value."}, true
		}
	}
	// A link can only make a verdict stricter, but what a glob matches can change it either way.
	if name := s.unfollowedPath(d); name != "" && (after.Decision != deny || d.HasUnexpanded) {
		return missingData{name + " may pass a link or hold a glob, which was not looked for at the time", "Replay calls made since it was listed under paths or shell, or pass --allow-inconclusive."}, true
	}
	if slices.Contains(d.Policies, decide.OwnFilesRule) && lookedUpMore(r.Definitions, d) {
		return missingData{"the argument that named Dogwood's own files may no longer be taken for a path", "Write a test with such a call."}, true
	}
	differs := after.Decision != outcomeIn(r).Decision || r.Denied() && after.Code != r.Code
	return lostOutcome, differs && s.hasUnrecordedChange(r)
}

// unfollowedPath names an argument that is looked up on the disk today, and was not when the record was made.
func (s *replayer) unfollowedPath(d *decide.Decision) string {
	r := s.record
	shared := s.ws.SharesDisk(d.Tool) || r.Definitions[graph.Disk] != ""
	if fromGateway := r.WorkspaceDigest != "" && (r.Definitions != nil || r.V == 1); !fromGateway || !shared {
		return ""
	}
	for _, key := range graph.DiskArguments(d.Tool.Contract) {
		if names := strings.Split(key, ".")[1:]; d.Arguments[names[0]] != nil && r.Definitions[key] == "" {
			return schema.PathName(names)
		}
	}
	return ""
}

// lookedUpMore reports whether the recording gateway resolved an argument on the disk that today's
// contract does not resolve.
func lookedUpMore(definitions map[string]string, d *decide.Decision) bool {
	today := append(graph.DiskArguments(d.Tool.Contract), graph.Disk)
	for key, value := range definitions {
		if value == graph.Followed && !slices.Contains(today, key) {
			return true
		}
	}
	return false
}

// edited reports whether a part of the tool's definition has changed since the record was made. The digest function
// picks the part. If the record has no digest for it, the record is assumed to have been made under the base
// workspace. If there is no base either, known is false.
func (s *replayer) edited(d *decide.Decision, digest func(*graph.Graph, *graph.Tool) (name, digest string)) (edited, known bool) {
	name, today := digest(s.ws.Graph, d.Tool)
	then, known := s.record.Definitions[name]
	if !known && s.before != nil {
		if tool := decide.Admit(s.before, d.Call, d.Now, d.Options).Tool; tool != nil {
			_, then = digest(s.before.Graph, tool)
			known = true
		}
	}
	return known && then != today, known
}

func (s *replayer) fieldEdited(d *decide.Decision, variable string, place jsonvalue.Path) (edited, known bool) {
	return s.edited(d, func(g *graph.Graph, tool *graph.Tool) (string, string) { return g.FieldDigest(tool, variable, place) })
}

// hasUnrecordedChange reports whether today's workspace decided the call, but the session had more changes by then
// than the records show. That happens when a gateway is killed after it stores a call's facts and before it records
// the call. Each change adds two to the session's counter.
func (s *replayer) hasUnrecordedChange(r *trace.Record) bool {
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
