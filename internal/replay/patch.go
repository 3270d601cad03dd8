package replay

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// patch is a JSON object of the fields to set on a line; null removes one.
type patch string

// patchFor returns what must change in a record for it to hold today's outcome.
// It never touches the call or its result.
func patchFor(r *trace.Record, d *decide.Decision, change *Change, sums jsonvalue.Object) patch {
	after, fields := change.After, jsonvalue.Object{}
	if d.Code == "" && !after.repeat || undecided(r) && r.Denied() {
		return ""
	}
	set := func(name, old, value string) {
		if value == "" && old != "" {
			fields[name] = nil
		} else if value != old {
			fields[name] = value
		}
	}
	set("code", r.Code, after.Code)
	if !slices.Equal(r.Policies, after.Policies) {
		fields["policies"] = jsonvalue.Strings(after.Policies)
	}
	if after.repeat {
		set("policy_decision", r.PolicyDecision, trace.Permit)
		set("deny_reason", r.DenyReason, "")
		set("execution_status", r.ExecutionStatus, trace.Skipped)
		if fields["seq_done"] = nil; after.Code != string(decide.IdempotencyConflict) {
			set("served_from", r.ServedFrom, trace.FromRepeat)
		}
	} else if d.Effect == policy.Deny {
		set("policy_decision", r.PolicyDecision, trace.Deny)
		set("deny_reason", r.DenyReason, after.Message)
		set("message", r.Message, "")
		set("served_from", r.ServedFrom, "")
		if r.NeedsConfirmation != nil && *r.NeedsConfirmation {
			fields["needs_confirmation"] = nil
		}
		// A recorded failure keeps its status, which replay will need if the call is allowed again later.
		if r.Status() == trace.Success {
			set("execution_status", r.ExecutionStatus, trace.Skipped)
		}
	} else {
		set("policy_decision", r.PolicyDecision, trace.Permit)
		set("deny_reason", r.DenyReason, "")
		set("execution_status", r.ExecutionStatus, cmp.Or(after.status, r.ExecutionStatus))
		if r.ServedFrom == trace.FromRepeat {
			fields["served_from"] = nil
		}
		if after.Code != r.Code {
			set("message", r.Message, after.Message)
		}
		if needed := after.Decision == confirm; r.NeedsConfirmation == nil || *r.NeedsConfirmation != needed {
			fields["needs_confirmation"] = needed
		}
		if mock := decide.Mock(d); after.status == trace.Success && r.Result == nil && mock != nil && mock.Result != nil {
			if inspection := runtime.Inspect(d, runtime.Reply{Result: mock.Result}, nil); inspection.Real != nil {
				fields["result"], _ = jsonvalue.Parse(inspection.View.JSON)
				named := *r
				if named.NameMasked(trace.InResult, inspection.View.Hidden()); named.MaskedPlaces != nil {
					fields["masked_places"] = jsonvalue.Strings(named.MaskedPlaces)
				}
			}
		}
	}
	if r.BudgetUsed != nil && d.Spent != nil && *r.BudgetUsed != *d.Spent {
		spent, _ := json.Marshal(d.Spent)
		fields["budget_used"], _ = jsonvalue.Parse(spent)
	}
	patchSums(fields, r, d, sums, after.status == trace.Success)
	// These fields are now stale. recorded.Upgrade fills in the stage and the ending when the line is read.
	if _, ranOtherwise := fields["execution_status"]; change.Change != Unchanged || ranOtherwise {
		for _, name := range []string{"stage", "ending", "observed_code", "observed_policies", "observed_by"} {
			fields[name] = nil
		}
	}
	if change.Change != Unchanged && r.ToolVersion != "" && after.Version != "" {
		set("tool_version", r.ToolVersion, after.Version)
	}
	if change.Change != Unchanged && r.WorkspaceDigest != "" {
		set("workspace_digest", r.WorkspaceDigest, d.Workspace.Digest())
	}
	if len(fields) == 0 {
		return ""
	}
	return patch(jsonvalue.Encode(fields))
}

// patchSums brings a record's totals up to date, since the next replay starts from them.
func patchSums(fields jsonvalue.Object, r *trace.Record, d *decide.Decision, sums jsonvalue.Object, firstRun bool) {
	if d.Tool == nil {
		return
	}
	stated, _ := jsonvalue.Parse(r.Totals)
	if len(sums) > 0 && !jsonvalue.Equal(stated, sums) {
		fields["totals"] = sums
	}
	definitions, today, edited := jsonvalue.Object{}, d.Workspace.Graph.Definitions(d.Tool), false
	for name, digest := range r.Definitions {
		definitions[name] = digest
	}
	for _, total := range d.Tool.Totals {
		if e := entryOf(total); sums[total.Name] != nil && !d.Workspace.Graph.IsCurrent(d.Tool, e, r.Definitions) {
			definitions[e.String()], edited = today[e.String()], true
		}
	}
	if firstRun && definitions[graph.Result] != nil {
		definitions[graph.Result], edited = today[graph.Result], true
	}
	if edited {
		fields["definitions"] = definitions
	}
}

// apply rewrites a line that has been read as a record. Its other fields keep their order and their text.
func (p patch) apply(line []byte) []byte {
	var names, members []string
	for _, object := range []string{string(line), string(p)} {
		reader := jsonvalue.NewReader(object)
		for name, key := range reader.Members() {
			value, at := reader.Next().JSON, slices.Index(names, name)
			if at < 0 {
				at, names, members = len(names), append(names, name), append(members, "")
			}
			if members[at] = key.JSON + ":" + value; value == "null" && object == string(p) {
				members[at] = ""
			}
		}
	}
	members = slices.DeleteFunc(members, func(member string) bool { return member == "" })
	return fmt.Appendf(nil, "{%s}%s", strings.Join(members, ","), line[len(bytes.TrimRight(line, "\r\n")):])
}
