package runtime

import (
	"context"
	"fmt"
	"maps"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// recordAnswer records the call and returns its answer.
func recordAnswer(ctx context.Context, r *run) *Answer {
	r.leaveSlot()
	r.answer.Decision, r.answer.Ending = r.decision, r.record.Ending
	if r.options.Audit == nil {
		return &r.answer
	}
	if r.unlogged {
		r.options.Audit.Hold(finalRecord(r))
		return &r.answer
	}
	err := r.options.Audit.Record(context.WithoutCancel(ctx), finalRecord(r))
	switch {
	case err == nil:
	case r.record.ExecutionStatus != trace.Skipped && (r.observing || !r.reads()):
		// The call's intent is on disk, and a refusal now would invite the model to repeat a call that has acted.
		r.options.Logger.Error("the outcome of a call is not yet in the audit log", "trace_id", r.call.TraceID, "error", err)
	default:
		r.answer = Answer{TraceID: r.answer.TraceID, CallID: r.answer.CallID, Decision: r.decision}
		r.unavailable("the audit log", err)
	}
	return &r.answer
}

// finalRecord completes the call's record from its decision and answer.
func finalRecord(run *run) *trace.Record {
	r, d, call, answer := new(run.record), run.decision, &run.call, &run.answer
	r.V, r.Kind = trace.Version, trace.KindCall
	r.TraceID, r.SessionID, r.CallID, r.Timestamp = call.TraceID, call.SessionID, answer.CallID, trace.At(d.Now)
	r.AgentID, r.UserID, r.TenantID, r.Roles = call.Caller.Agent, call.Caller.User, call.Caller.Tenant, call.Caller.Roles
	r.RequestID, r.WorkspaceDigest = d.RequestID, run.ws.Digest()
	r.Code, r.ErrorType, r.ApprovalID = string(answer.Code), answer.ErrorType, answer.ApprovalID
	r.BudgetUsed, r.Labels = d.Spent, d.Labels.Known
	tags, hidden := decide.MaskedTags(d)
	r.ContextTags = tags
	r.NameMasked(trace.InTags, hidden)
	if len(d.Totals) > 0 {
		if shown := decide.ShownTotals(d); len(shown) > 0 {
			r.Totals = jsonvalue.Encode(shown)
		}
	}

	if d.Tool == nil {
		r.ToolName, r.ToolVersion = decide.SafeName(call.Tool), decide.SafeName(call.Version)
		r.Parameters, r.Masked = shapeOfArguments(call.Arguments)
	} else {
		r.ToolName, r.ToolVersion = decide.ToolName(d), d.Tool.Version.String()
		r.Parameters, r.Masked = d.Masked.JSON, d.Masked.Hidden.Dotted()
		r.Definitions = run.ws.Graph.Definitions(d.Tool)
		recordDisk(r, d)
		if d.Problems == nil {
			recordSchemaDigests(run, r, graph.Args, d.Masked.Hidden)
		}
		recordSchemaDigests(run, r, graph.Result, run.hiddenInResult)
		keepCall(run, r, hidden)
		if d.Arguments == nil {
			r.Parameters = lengthOnly(call.Arguments)
		} else if r.RequestID != "" {
			r.RequestID = decide.Scrub(d, r.RequestID)
		}
	}

	if recordVerdict(run, r); run.ticket != nil {
		return run.ticket.complete(r)
	}
	return r
}

// recordVerdict records whether the call was permitted, and what its caller was told.
// A call that ran in observe mode counts as permitted, whatever enforcement would have done.
func recordVerdict(run *run, r *trace.Record) {
	d, answer := run.decision, &run.answer
	undecided := d.Code == "" // The request id was a repeat, or the store was unavailable.
	denied := d.Code.FromDecide() || undecided && answer.Code == decide.Unavailable
	observed := run.observing && r.ExecutionStatus != trace.Skipped
	if !observed || run.unchecked == nil {
		r.Policies = d.Policies
	}
	if denied && !observed {
		r.PolicyDecision, r.DenyReason = trace.Deny, answer.Message
		return
	}
	if r.PolicyDecision = trace.Permit; !denied && !undecided {
		r.NeedsConfirmation = new(d.Effect == policy.Confirm)
	}
	// In observe mode the answer is the tool's own text, which is not masked.
	if answer.Code != decide.OK && !observed {
		if r.Message = answer.Message; answer.cause != "" {
			r.Message += " Cause: " + answer.cause + "."
		}
	}
}

func (r *run) recordsResults() bool {
	if own := r.tool().RecordResults; own != nil {
		return *own
	}
	return r.ws.Settings.Audit.RecordResults
}

func recordResult(r *run, inspection Inspection, whole bool) {
	if r.options.Audit == nil || inspection.Real == nil {
		return
	}
	r.record.ResultSummary = inspection.View.Summary()
	passedSchema := r.tool().Output != nil && inspection.Code == decide.OK
	if !whole && !passedSchema && !keepsEvidence(r) {
		return
	}
	hidden := inspection.View.Hidden()
	if whole {
		r.record.Result = inspection.View.JSON
		r.record.NameMasked(trace.InResult, hidden)
	}
	if passedSchema {
		r.hiddenInResult = hidden
	}
	keepResult(r, inspection.Real, inspection.View, hidden)
}

// recordSchemaDigests records the digest of the schema that each masked value passed, since replay cannot validate a mask.
func recordSchemaDigests(r *run, record *trace.Record, variable string, hidden jsonvalue.Places) {
	for _, place := range hidden {
		if name, digest := r.ws.Graph.FieldDigest(r.tool(), variable, place); name != "" && record.Definitions[name] == "" {
			record.Definitions = maps.Collect(maps.All(record.Definitions)) // The map is copied because all of the tool's calls share it.
			record.Definitions[name] = digest
		}
	}
}

// recordChange adds a committed change of the session to the record.
func recordChange(r *run, change sessionChange) {
	if change.Counter != 0 {
		r.record.SeqDone, r.record.SessionEpoch = change.Counter, change.Epoch
	}
	for _, fact := range change.facts {
		if unknown, ok := fact.To.Value.(jsonvalue.Unknown); ok && unknown != jsonvalue.Masked {
			r.options.Logger.Warn("a fact could not be stored", "trace_id", r.call.TraceID, "tool", r.tool().ID(), "fact", fact.Fact, "cause", string(unknown))
		}
	}
	if r.options.Audit != nil {
		remembered, hidden := session.EncodeRemembered(change.facts)
		r.record.Remembered = remembered
		r.record.NameMasked(trace.InRemembered, hidden)
	}
}

// lengthOnly replaces arguments that did not parse, because their sensitive fields cannot be found.
// The replacement is a string, so replay also fails to parse it as arguments.
func lengthOnly(arguments jsonvalue.Raw) jsonvalue.Raw {
	return jsonvalue.Quote(fmt.Sprintf("(%d bytes that are not one JSON object)", len(arguments)))
}

// shapeOfArguments replaces the arguments of an unknown tool with their
// names and types, because no contract says which of them are sensitive.
func shapeOfArguments(arguments jsonvalue.Raw) (shape jsonvalue.Raw, masked []string) {
	const mostNames = 64
	object, err := decide.ParseArguments(arguments)
	if err != nil {
		return lengthOnly(arguments), nil
	}
	types := jsonvalue.Object{}
	for _, name := range jsonvalue.Keys(object)[:min(len(object), mostNames)] {
		types[decide.SafeName(name)] = "(" + jsonvalue.TypeName(object[name]) + ")"
	}
	return jsonvalue.Encode(types), jsonvalue.Keys(types)
}
