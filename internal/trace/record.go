// Package trace defines the Record: the one shape of a call, in trace files and
// in the audit log.
package trace

import (
	"cmp"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Version is the version of the Record format.
const Version = 2

// MaxLine is the longest trace line, and the largest result of a tool, in bytes.
const MaxLine = 16 << 20

// Kinds of record.
const (
	KindCall  = "call"
	KindModel = "model"
)

// Values of policy_decision.
const (
	Permit = "PERMIT"
	Deny   = "DENY"
)

// Values of execution_status.
const (
	Success = "SUCCESS"
	Failure = "FAILURE"
	Timeout = "TIMEOUT"
	Skipped = "SKIPPED"
	Unknown = "UNKNOWN"
)

// Values of observed_by.
const (
	ByMode  = "mode"
	ByCheck = "check"
)

// Values of served_from.
const (
	FromCache  = "cache"
	FromRepeat = "repeat"
)

// Record is one tool call or one model step. A zero field was not recorded.
type Record struct {
	V    int    `json:"v,omitzero"`
	Kind string `json:"kind,omitzero"`

	TraceID   string `json:"trace_id,omitzero"`
	SessionID string `json:"session_id,omitzero"`
	CallID    string `json:"call_id,omitzero"`
	Timestamp Millis `json:"timestamp,omitzero"`

	AgentID     string            `json:"agent_id,omitzero"`
	UserID      string            `json:"user_id,omitzero"`
	TenantID    string            `json:"tenant_id,omitzero"`
	Roles       []string          `json:"roles,omitempty"`
	ContextTags map[string]string `json:"context_tags,omitempty"`

	ToolName    string `json:"tool_name,omitzero"`
	ToolVersion string `json:"tool_version,omitzero"`
	// Parameters is an object, or a string that holds the model's own text.
	Parameters jsonvalue.Raw `json:"parameters,omitzero"`
	// Masked lists the masked arguments as dotted paths: id_card, items.0.card.
	Masked []string `json:"masked,omitempty"`
	// MaskedPlaces lists all that a mask hides, as JSON Pointers into the record:
	// /parameters/id_card, /remembered/order/A1/phone.
	MaskedPlaces []string `json:"masked_places,omitempty"`
	RequestID    string   `json:"request_id,omitzero"`

	// Stage is the stage that decided, and Ending how the call ended.
	Stage  string `json:"stage,omitzero"`
	Ending Ending `json:"ending,omitzero"`

	PolicyDecision string   `json:"policy_decision,omitzero"`
	Code           string   `json:"code,omitzero"`
	DenyReason     string   `json:"deny_reason,omitzero"`
	Policies       []string `json:"policies,omitempty"`
	// Message is what the model was told of a permitted call that did not end as OK.
	Message   string `json:"message,omitzero"`
	ErrorType string `json:"error_type,omitzero"`

	// ObservedCode and ObservedPolicies say what enforcing would have done, if that is something else.
	ObservedCode     string   `json:"observed_code,omitzero"`
	ObservedPolicies []string `json:"observed_policies,omitempty"`
	ObservedBy       string   `json:"observed_by,omitzero"`

	NeedsConfirmation *bool  `json:"needs_confirmation,omitzero"`
	ApprovalID        string `json:"approval_id,omitzero"`
	ApprovedBy        string `json:"approved_by,omitzero"`
	RejectedBy        string `json:"rejected_by,omitzero"`
	ServedFrom        string `json:"served_from,omitzero"`

	ExecutionStatus     string  `json:"execution_status,omitzero"`
	ExecutionDurationMS float64 `json:"execution_duration_ms,omitzero"`

	Result        jsonvalue.Raw `json:"result,omitzero"`
	ResultSummary string        `json:"result_summary,omitzero"`
	// Evidence is the digest of the call's evidence. Unsealed is the evidence itself, on its way
	// to or from the audit log, which stores it only encrypted.
	Evidence string    `json:"evidence,omitzero"`
	Unsealed *Evidence `json:"-"`
	// Remembered maps each fact to its new value, or to {key: value} if it has keys.
	Remembered jsonvalue.Raw `json:"remembered,omitzero"`

	// Seq and SeqDone place the decision and its effects in the session's order. Several calls have the same Seq if
	// none of them changed the session when it was decided.
	Seq     int64 `json:"seq,omitzero"`
	SeqDone int64 `json:"seq_done,omitzero"`
	// SessionEpoch is when the session's state began. It changes when a session
	// id is used again after its state expired, and Seq then starts over.
	SessionEpoch int64 `json:"session_epoch,omitzero"`
	// Totals maps each total to the number that the decision saw, this call included.
	Totals jsonvalue.Raw `json:"totals,omitzero"`
	// Labels are those that the decision saw, and ResultLabels those that the result brought by itself.
	Labels       []string `json:"labels,omitempty"`
	ResultLabels []string `json:"result_labels,omitempty"`
	// ScanLabels are those of ResultLabels that only the injection scan brought.
	ScanLabels []string `json:"scan_labels,omitempty"`
	// RealPaths has, for each path that passes a link, where it leads.
	RealPaths map[string]string `json:"real_paths,omitempty"`
	// Globs maps each pattern of a shell command that was expanded to the paths that it matched.
	Globs           jsonvalue.Raw `json:"globs,omitzero"`
	BudgetUsed      *BudgetUsed   `json:"budget_used,omitzero"`
	WorkspaceDigest string        `json:"workspace_digest,omitzero"`
	// Definitions has a digest of how each of Totals and Remembered was computed,
	// and of the other checks whose input the record may lack.
	Definitions map[string]string `json:"definitions,omitempty"`

	Model        string  `json:"model,omitzero"`
	InputTokens  int64   `json:"input_tokens,omitzero"`
	OutputTokens int64   `json:"output_tokens,omitzero"`
	Cost         float64 `json:"cost,omitzero"`
	Query        string  `json:"query,omitzero"`
	Prompt       string  `json:"prompt,omitzero"`
	Response     string  `json:"response,omitzero"`
}

// BudgetUsed is what had been spent before a call.
type BudgetUsed struct {
	Calls         int64 `json:"calls,omitzero"`
	DurationMS    int64 `json:"duration_ms,omitzero"`
	Tokens        int64 `json:"tokens,omitzero"`
	MonthlyTokens int64 `json:"monthly_tokens,omitzero"`
	// Repeats counts the identical calls that came right before this one.
	Repeats int64 `json:"repeats,omitzero"`
}

// IsModel reports whether the record is a model step rather than a call.
func (r *Record) IsModel() bool { return r.Kind == KindModel }

// Session is the session's id, which defaults to the trace's.
func (r *Record) Session() string { return cmp.Or(r.SessionID, r.TraceID) }

// Denied reports whether Decide refused the call.
func (r *Record) Denied() bool { return r.PolicyDecision == Deny }

// Status is the execution status, with its default.
func (r *Record) Status() string {
	if r.ExecutionStatus == "" && r.Denied() {
		return Skipped
	}
	return cmp.Or(r.ExecutionStatus, Success)
}
