package recorded

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Upgrade fills in the fields that a current gateway would have written. Records that were imported, written by
// hand or stored in format 1 lack their stage and ending.
func Upgrade(r *trace.Record) {
	if r.V == 1 && r.MaskedPlaces == nil {
		findMasks(r)
	}
	if r.ObservedBy == trace.ByMode {
		asEnforced(r)
	}
	if r.Ending == "" {
		r.Stage, r.Ending = stageOf(r), EndingOf(r)
	}
}

// stageOf tells apart only the stages that change how a record is replayed.
func stageOf(r *trace.Record) string {
	var stage decide.Stage
	switch code := decide.Code(r.Code); {
	case code == decide.UnknownTool && strings.HasPrefix(r.DenyReason, "Use version "):
		stage = decide.StageVersion
	case r.ServedFrom == trace.FromRepeat || code == decide.IdempotencyConflict || code == decide.OutcomeUnknown && r.Status() == trace.Skipped:
		stage = decide.StageRepeat
	case r.Denied() && (code == decide.Unavailable || code == decide.RateLimited):
		stage = decide.StageState
	}
	return string(stage)
}

// EndingOf works out how a call ended from its status and code.
func EndingOf(r *trace.Record) trace.Ending {
	code, status := decide.Code(r.Code), r.Status()
	switch {
	case r.ServedFrom == trace.FromRepeat && r.SeqDone != 0: // It gave its session the first call's facts.
		return trace.Succeeded
	case r.Denied() || r.ServedFrom == trace.FromRepeat || status == trace.Skipped && r.SeqDone == 0:
		return trace.Refused
	case status == trace.Skipped || status == trace.Failure && code == decide.Unavailable:
		return trace.NotReached
	case status == trace.Failure && r.ErrorType != "service_down":
		return trace.Declined
	case status == trace.Success && (code == "" || code == decide.OK):
		return trace.Succeeded
	}
	return trace.MayHaveActed
}

// findMasks names the masked places of a record of format 1, which did not name them.
func findMasks(r *trace.Record) {
	for field, text := range map[string]jsonvalue.Raw{trace.InResult: r.Result, trace.InRemembered: r.Remembered} {
		if bytes.Contains(text, []byte(output.Mask)) { // Most have none, and need not be parsed.
			value, _ := (&output.Document{JSON: text}).Value()
			r.NameMasked(field, output.MaskedInVersion1(value))
		}
	}
	if len(r.ContextTags) > 0 {
		tags, _ := (&expr.Variables{Tags: r.ContextTags}).Value("tags")
		r.NameMasked(trace.InTags, output.MaskedInVersion1(tags))
	}
	slices.Sort(r.MaskedPlaces)
}

// asEnforced rewrites a record of observe mode to say what enforcing would have done, because the
// gateway updated the state as if it had enforced. A refused call keeps its result, which replay needs
// if the call is allowed later.
func asEnforced(r *trace.Record) {
	switch code := decide.Code(r.ObservedCode); {
	case code.FromDecide():
		r.PolicyDecision, r.Code, r.Policies, r.Ending = trace.Deny, r.ObservedCode, r.ObservedPolicies, trace.Refused
	case decide.Stage(r.Stage) != decide.StageOutput && decide.Stage(r.Stage) != decide.StageExecute:
		r.Code, r.Ending = r.ObservedCode, trace.Refused
	case code != decide.ConfirmationRequired:
		r.Code = r.ObservedCode
	}
}
