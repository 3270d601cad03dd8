package runtime

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// finalRecord completes the call's record from its decision and answer.
func (f *flight) finalRecord() *trace.Record {
	r, d, call := &f.record, f.decision, &f.call
	r.V, r.Kind = trace.Version, trace.KindCall
	r.TraceID, r.SessionID, r.CallID, r.Timestamp = call.TraceID, call.SessionID, f.answer.CallID, trace.At(d.Now)
	r.AgentID, r.UserID, r.TenantID, r.Roles = call.Caller.Agent, call.Caller.User, call.Caller.Tenant, call.Caller.Roles
	r.ContextTags, r.RequestID, r.WorkspaceDigest = d.maskedTags(), d.RequestID, f.ws.Digest()
	r.Code, r.ErrorType, r.ApprovalID = string(f.answer.Code), f.answer.ErrorType, f.answer.ApprovalID
	r.Policies, r.BudgetUsed, r.Totals = d.Policies, d.Spent, f.shownTotals()

	if d.Tool == nil {
		r.ToolName, r.ToolVersion = toolName(call.Tool), toolName(call.Version)
		r.Parameters, r.Masked = shapeOfArguments(call.Arguments)
	} else {
		r.ToolName, r.ToolVersion = d.Tool.Name, d.Tool.Version.String()
		r.Parameters, r.Masked = d.argumentMasks().masked, d.argumentMasks().paths
		r.Definitions = f.ws.Graph.Definitions(d.Tool)
		if !d.parsed {
			r.Parameters = lengthOnly(call.Arguments)
		} else if r.RequestID != "" {
			r.RequestID = d.Scrub(r.RequestID)
		}
	}

	switch undecided := d.Code == ""; {
	case d.Code.FromDecide() || (undecided && f.answer.Code == Unavailable):
		r.PolicyDecision, r.DenyReason = trace.Deny, f.answer.Message
	case undecided: // The request id was a repeat.
		r.PolicyDecision = trace.Permit
	default:
		r.PolicyDecision, r.NeedsConfirmation = trace.Permit, new(d.Effect == policy.Confirm)
	}
	if r.PolicyDecision == trace.Permit && f.answer.Code != OK {
		r.Message = f.answer.Message
	}
	return r
}

// maskedTags are the call's tags under the masks of its arguments, of which an
// application may well copy one into a tag.
func (d *Decision) maskedTags() map[string]string {
	if len(d.Call.Tags) == 0 {
		return nil
	}
	text, err := json.Marshal(d.Call.Tags, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	masked := d.Scrub(string(text))
	if err == nil && masked == string(text) {
		return d.Call.Tags
	}
	var tags map[string]string
	_ = json.Unmarshal([]byte(masked), &tags) // A mask keeps text as text; tags that were lost would hide nothing less.
	return tags
}

const useVersion = "Use version "

// AskedForOtherVersion reports whether a call was refused for naming a version
// that was not the one served. Its record then holds the version that it named.
func AskedForOtherVersion(r *trace.Record) bool {
	return r.Code == string(UnknownTool) && strings.HasPrefix(r.DenyReason, useVersion)
}

// ShownArguments returns the call's arguments, masked, for a report.
func (d *Decision) ShownArguments() []byte {
	if d.Tool == nil || !d.parsed {
		return []byte(d.Scrub(string(d.Call.Arguments)))
	}
	return d.argumentMasks().masked
}

// lengthOnly stands for arguments that did not parse, in which no field can be
// found to mask. As a model's text, it does not parse either.
func lengthOnly(arguments jsonvalue.Raw) jsonvalue.Raw {
	return jsonvalue.Quote(fmt.Sprintf("(%d bytes that are not one JSON object)", len(arguments)))
}

// shapeOfArguments stands for an unknown tool's arguments, of which no contract
// says what is sensitive.
func shapeOfArguments(arguments jsonvalue.Raw) (shape jsonvalue.Raw, masked []string) {
	const mostNames = 64
	object, err := parseArguments(arguments)
	if err != nil {
		return lengthOnly(arguments), nil
	}
	types := jsonvalue.Object{}
	for _, name := range jsonvalue.Keys(object)[:min(len(object), mostNames)] {
		types[toolName(name)] = "(" + jsonvalue.TypeName(object[name]) + ")"
	}
	return jsonvalue.Encode(types), jsonvalue.Keys(types)
}
