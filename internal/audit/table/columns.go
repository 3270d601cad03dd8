// Package table is the stored form of audit records: the columns, a row as bytes,
// the hash chain over rows, and the Parquet files that hold them.
package table

import (
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Entry is one row of the log.
type Entry struct {
	trace.Record
	// Intent marks a row written before its tool ran. A row with the same call
	// id that is not an intent replaces it.
	Intent bool
}

// layout says how a text column is stored.
type layout int

const (
	repetitive layout = iota // few distinct values: a dictionary
	identifier               // looked up by value: statistics and a bloom filter
	free                     // long or unique values: no dictionary or index, so footers stay small
)

type column struct {
	name   string
	layout layout
	field  func(*Entry) any // a pointer into the entry
}

// columns is the stored format. A column's position is part of every journal and
// of every hash, so new ones go at the end.
var columns = []column{
	{"v", 0, func(e *Entry) any { return &e.V }},
	{"kind", repetitive, func(e *Entry) any { return &e.Kind }},
	{"trace_id", identifier, func(e *Entry) any { return &e.TraceID }},
	{"session_id", identifier, func(e *Entry) any { return &e.SessionID }},
	{"call_id", identifier, func(e *Entry) any { return &e.CallID }},
	{"timestamp", 0, func(e *Entry) any { return &e.Timestamp }},
	{"agent_id", repetitive, func(e *Entry) any { return &e.AgentID }},
	{"user_id", repetitive, func(e *Entry) any { return &e.UserID }},
	{"tenant_id", repetitive, func(e *Entry) any { return &e.TenantID }},
	{"roles", 0, func(e *Entry) any { return &e.Roles }},
	{"context_tags", 0, func(e *Entry) any { return &e.ContextTags }},
	{"tool_name", repetitive, func(e *Entry) any { return &e.ToolName }},
	{"tool_version", repetitive, func(e *Entry) any { return &e.ToolVersion }},
	{"parameters", free, func(e *Entry) any { return &e.Parameters }},
	{"masked", 0, func(e *Entry) any { return &e.Masked }},
	{"request_id", free, func(e *Entry) any { return &e.RequestID }},
	{"policy_decision", repetitive, func(e *Entry) any { return &e.PolicyDecision }},
	{"code", repetitive, func(e *Entry) any { return &e.Code }},
	{"deny_reason", free, func(e *Entry) any { return &e.DenyReason }},
	{"policies", 0, func(e *Entry) any { return &e.Policies }},
	{"message", free, func(e *Entry) any { return &e.Message }},
	{"error_type", repetitive, func(e *Entry) any { return &e.ErrorType }},
	{"needs_confirmation", 0, func(e *Entry) any { return &e.NeedsConfirmation }},
	{"approval_id", free, func(e *Entry) any { return &e.ApprovalID }},
	{"approved_by", repetitive, func(e *Entry) any { return &e.ApprovedBy }},
	{"served_from", repetitive, func(e *Entry) any { return &e.ServedFrom }},
	{"execution_status", repetitive, func(e *Entry) any { return &e.ExecutionStatus }},
	{"execution_duration_ms", 0, func(e *Entry) any { return &e.ExecutionDurationMS }},
	{"result", free, func(e *Entry) any { return &e.Result }},
	{"result_summary", free, func(e *Entry) any { return &e.ResultSummary }},
	{"remembered", free, func(e *Entry) any { return &e.Remembered }},
	{"seq", 0, func(e *Entry) any { return &e.Seq }},
	{"seq_done", 0, func(e *Entry) any { return &e.SeqDone }},
	{"session_epoch", 0, func(e *Entry) any { return &e.SessionEpoch }},
	{"totals", free, func(e *Entry) any { return &e.Totals }},
	{"budget_used", 0, func(e *Entry) any { return &e.BudgetUsed }},
	{"workspace_digest", repetitive, func(e *Entry) any { return &e.WorkspaceDigest }},
	{"model", repetitive, func(e *Entry) any { return &e.Model }},
	{"input_tokens", 0, func(e *Entry) any { return &e.InputTokens }},
	{"output_tokens", 0, func(e *Entry) any { return &e.OutputTokens }},
	{"cost", 0, func(e *Entry) any { return &e.Cost }},
	{"query", free, func(e *Entry) any { return &e.Query }},
	{"prompt", free, func(e *Entry) any { return &e.Prompt }},
	{"response", free, func(e *Entry) any { return &e.Response }},
	{IntentColumn, 0, func(e *Entry) any { return &e.Intent }},
	{"definitions", 0, func(e *Entry) any { return &e.Definitions }},
	// Format 2 starts here.
	{"stage", repetitive, func(e *Entry) any { return &e.Stage }},
	{"ending", repetitive, func(e *Entry) any { return (*string)(&e.Ending) }},
	{"masked_places", 0, func(e *Entry) any { return &e.MaskedPlaces }},
	{"rejected_by", repetitive, func(e *Entry) any { return &e.RejectedBy }},
	{"labels", 0, func(e *Entry) any { return &e.Labels }},
	{"result_labels", 0, func(e *Entry) any { return &e.ResultLabels }},
	{"scan_labels", 0, func(e *Entry) any { return &e.ScanLabels }},
	{"real_paths", 0, func(e *Entry) any { return &e.RealPaths }},
	{"evidence", free, func(e *Entry) any { return &e.Evidence }},
	{"observed_code", repetitive, func(e *Entry) any { return &e.ObservedCode }},
	{"observed_policies", 0, func(e *Entry) any { return &e.ObservedPolicies }},
	{"observed_by", repetitive, func(e *Entry) any { return &e.ObservedBy }},
	{"globs", free, func(e *Entry) any { return &e.Globs }},
}

// IntentColumn is true in a stored row that was written before its tool ran, and
// NULL in every other. It is not a field of the Record.
const IntentColumn = "intent"

// BudgetFields names the members of the budget_used column.
var BudgetFields = [...]string{"calls", "duration_ms", "tokens", "monthly_tokens", "repeats"}

func budgetValues(b *trace.BudgetUsed) [len(BudgetFields)]*int64 {
	return [...]*int64{&b.Calls, &b.DurationMS, &b.Tokens, &b.MonthlyTokens, &b.Repeats}
}

// Type is the type of a column.
type Type int

// The types of columns.
const (
	Text Type = iota
	Integer
	Float
	Boolean
	Timestamp
	TextList
	TextMap
	Budget
)

// Column is a column of the view audit.
type Column struct {
	Name string
	Type Type
}

// Columns lists the Record's fields as they are stored.
func Columns() []Column {
	var all []Column
	for _, c := range columns {
		if c.name != IntentColumn {
			all = append(all, Column{c.name, c.typ()})
		}
	}
	return all
}

func (c column) typ() Type {
	switch c.field(&Entry{}).(type) {
	case *string, *jsonvalue.Raw:
		return Text
	case *float64:
		return Float
	case *bool, **bool:
		return Boolean
	case *trace.Millis:
		return Timestamp
	case *[]string:
		return TextList
	case *map[string]string:
		return TextMap
	case **trace.BudgetUsed:
		return Budget
	default:
		return Integer
	}
}
