package replay

import (
	"cmp"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Kind says how today's outcome of a call differs from the one before.
type Kind string

// The kinds of change.
const (
	Unchanged    Kind = "unchanged"
	NewlyDenied  Kind = "newly_denied"
	NewlyAllowed Kind = "newly_allowed"
	Changed      Kind = "changed"
	Inconclusive Kind = "inconclusive"
)

// Outcome is how a call was, or would be, answered.
type Outcome struct {
	Decision string   `json:"decision"` // allow, confirm or deny; unknown if it is inconclusive
	Code     string   `json:"code"`
	Policies []string `json:"policies"`
	Message  string   `json:"message"`
	Version  string   `json:"tool_version,omitzero"`
	Error    string   `json:"error,omitzero"` // an expression or a policy errored
	Fix      string   `json:"fix,omitzero"`   // how to supply what an inconclusive call lacks
	// ResultRule is the id of the result rule that withholds the result today.
	ResultRule string `json:"result_rule,omitzero"`

	status       string // the execution status of a call that did not run when it was recorded
	repeat       bool   // the call is a repeat only because an earlier call takes its request id today
	confirmKnown bool   // false if the record does not say whether the call needed confirmation
	doubtful     bool   // a check read something masked or not recorded
}

const (
	allow   = "allow"
	confirm = "confirm"
	deny    = "deny"
	unknown = "unknown"
)

// Change holds the outcome of one call before and today.
type Change struct {
	File      string       `json:"file"` // "" for the audit log
	Line      int          `json:"line"`
	TraceID   string       `json:"trace_id"`
	CallID    string       `json:"call_id"`
	Timestamp trace.Millis `json:"timestamp,omitzero"`
	AgentID   string       `json:"agent_id"`
	UserID    string       `json:"user_id"`
	TenantID  string       `json:"tenant_id"`
	SessionID string       `json:"session_id"`
	ToolName  string       `json:"tool_name"`
	Change    Kind         `json:"change"`
	Before    Outcome      `json:"before"`
	After     Outcome      `json:"after"`
	// AfterDivergence means that an earlier call of the session was newly denied or
	// newly allowed, so the model might not have made this one.
	AfterDivergence bool `json:"after_divergence"`
	// ToolFailed means that a newly denied call had failed in its tool anyway.
	ToolFailed bool `json:"tool_failed"`

	Arguments string `json:"-"` // masked and formatted for a report
}

// Summary counts calls.
type Summary struct {
	Calls        int `json:"calls"`
	Unchanged    int `json:"unchanged"`
	NewlyDenied  int `json:"newly_denied"`
	NewlyAllowed int `json:"newly_allowed"`
	Changed      int `json:"changed"`
	Inconclusive int `json:"inconclusive"`
	Sessions     int `json:"sessions"`
	// UsersAffected counts the users who have a call whose outcome certainly changed.
	UsersAffected int `json:"users_affected"`
	// OtherWorkspace counts the calls that were recorded under a different workspace from today's.
	OtherWorkspace int `json:"other_workspace"`
}

func (s *Summary) count(kind Kind) {
	s.Calls++
	switch kind {
	case Unchanged:
		s.Unchanged++
	case NewlyDenied:
		s.NewlyDenied++
	case NewlyAllowed:
		s.NewlyAllowed++
	case Changed:
		s.Changed++
	case Inconclusive:
		s.Inconclusive++
	}
}

// CountUsers counts the users who have a change that is not inconclusive.
func CountUsers(changes []*Change) int {
	users := map[[2]string]bool{}
	for _, change := range changes {
		if change.UserID != "" && change.Change != Inconclusive {
			users[[2]string{change.TenantID, change.UserID}] = true
		}
	}
	return len(users)
}

// Result is what a replay found.
type Result struct {
	Changes []*Change `json:"changes"`
	Summary Summary   `json:"summary"`
	Steps   []*Change `json:"steps,omitempty"` // every call, when one trace is replayed
	// Asked lists the unchanged calls for which a policy or the shell guard would ask a person, and whose records
	// do not say whether anyone was asked. Imported logs have such records.
	Asked   []*Change `json:"asked,omitempty"`
	Updated []string  `json:"updated,omitempty"` // the files that were rewritten

	Options Options `json:"-"`
}

// OK reports whether the gate passes. Changes that were written back do not fail it.
func (r *Result) OK() bool {
	s := r.Summary
	return (r.Options.Update || s.NewlyDenied+s.NewlyAllowed+s.Changed == 0) && (r.Options.AllowInconclusive || s.Inconclusive == 0)
}

func (r *Result) add(other *Result) {
	r.Changes, r.Steps = append(r.Changes, other.Changes...), append(r.Steps, other.Steps...)
	r.Asked = append(r.Asked, other.Asked...)
	s, o := &r.Summary, other.Summary
	s.Calls, s.Unchanged, s.Changed = s.Calls+o.Calls, s.Unchanged+o.Unchanged, s.Changed+o.Changed
	s.NewlyDenied, s.NewlyAllowed = s.NewlyDenied+o.NewlyDenied, s.NewlyAllowed+o.NewlyAllowed
	s.Inconclusive, s.Sessions, s.OtherWorkspace = s.Inconclusive+o.Inconclusive, s.Sessions+o.Sessions, s.OtherWorkspace+o.OtherWorkspace
}

// sort puts the results of one pass in order: by file and line, or for the audit log by time.
func (r *Result) sort() {
	order := func(a, b *Change) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.CallID, b.CallID))
	}
	slices.SortFunc(r.Changes, order)
	slices.SortFunc(r.Steps, order)
	slices.SortFunc(r.Asked, order)
}

// outcomeIn is the outcome that a record holds.
func outcomeIn(r *trace.Record) Outcome {
	outcome := Outcome{
		Decision: allow, Code: r.Code, Policies: r.Policies, Message: cmp.Or(r.DenyReason, r.Message), Version: r.ToolVersion,
		confirmKnown: r.NeedsConfirmation != nil,
	}
	if r.Denied() {
		outcome.Decision = deny
	} else if r.NeedsConfirmation != nil && *r.NeedsConfirmation {
		outcome.Decision = confirm
	}
	return outcome
}

// Withholds reports whether the output stage kept the result from the model.
func (o Outcome) Withholds() bool {
	return o.Code == string(decide.OutputBlocked) || o.Code == string(decide.OutputInvalid) || (o.Code == string(decide.ToolFailed) && o.Error != "")
}

func classify(before, after Outcome) Kind {
	wasDenied, isDenied := before.Decision == deny, after.Decision == deny
	switch {
	case before.Decision == unknown || after.Decision == unknown:
		return Inconclusive
	case wasDenied && isDenied && (before.Code == "" || before.Code == after.Code):
		return Unchanged
	case wasDenied && isDenied && (before.doubtful || after.doubtful):
		return Inconclusive // An earlier check might have refused it with the old code.
	case wasDenied && isDenied:
		return Changed
	case isDenied:
		return NewlyDenied
	case wasDenied:
		return NewlyAllowed
	case before.confirmKnown && after.confirmKnown && before.Decision != after.Decision:
		return Changed
	case before.Code == after.Code:
	case before.Withholds() || after.Withholds():
		return Changed
	// One side is OK and the other is not, as after an edit to error_when or to the shadow tools.
	case before.Code != "" && (before.Code == string(decide.OK) || after.Code == string(decide.OK)):
		return Changed
	}
	return Unchanged
}
