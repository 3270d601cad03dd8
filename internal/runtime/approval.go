package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
)

// The states of an approval.
const (
	Pending  = "pending"
	Approved = "approved"
	Rejected = "rejected"
	Expired  = "expired" // appears only in an approval's history
)

// Approval is a call that waits for a person. It covers one caller, session,
// working folder, tool version and set of arguments, once.
type Approval struct {
	ID          string `json:"id"`
	Status      string `json:"status"`
	ToolName    string `json:"tool_name"`
	ToolVersion string `json:"tool_version"`
	// Parameters are not masked, since the approver must see what they approve.
	// They are dropped as soon as there is an answer.
	Parameters jsonvalue.Raw `json:"parameters,omitzero"`

	AgentID   string `json:"agent_id"`
	UserID    string `json:"user_id"`
	TenantID  string `json:"tenant_id"`
	SessionID string `json:"session_id"`
	TraceID   string `json:"trace_id"`

	Reason    string    `json:"reason"` // why it needs approval
	By        string    `json:"by"`     // contract.ByUser or contract.ByApprover
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`

	SettledBy string `json:"settled_by,omitzero"`
	Note      string `json:"note,omitzero"` // the approver's reason, which the model is told of a rejection
	Run       string `json:"run,omitzero"`  // what became of an approved call: one of the Run constants
}

// Approver is a person who answers approvals. An agent never is one.
type Approver struct {
	User, Tenant string
	Own          bool // may confirm their own calls, where the user confirms
	Any          bool // may answer for the whole tenant
	Local        bool // holds a local gateway's token, and may answer every call
}

// These errors say why an approval cannot be answered.
var (
	ErrNoApproval  = errors.New("there is no such approval; it may have expired or been used")
	ErrNotApprover = errors.New("this approval needs someone else in the tenant, with the scope dogwood:approve:any")
	ErrAnswered    = errors.New("the approval has already been answered")
)

const approvalIndex = "approvals"

func (a Approver) sees(approval *Approval) bool {
	return a.Local || (a.Tenant == approval.TenantID && (a.Any || (a.Own && a.User == approval.UserID)))
}

func (a Approver) answers(approval *Approval) bool {
	return a.Local || (a.sees(approval) && (approval.By == contract.ByUser || (a.Any && a.User != approval.UserID)))
}

func approvalKey(r *run) string {
	tool, caller := r.tool(), r.call.Caller
	parts := []string{caller.Agent, r.call.SessionID, tool.ID(), tool.Approvals.By, r.fingerprint()}
	if folders := r.call.Folders(); folders.Dir != "." { // The same command does something else in another folder.
		parts = append(parts, folders.Dir, folders.Project)
	}
	return caller.Key("approval", parts...)
}

// mayConfirm reports whether the call could come to need an approval.
func mayConfirm(d *decide.Decision) bool {
	return d.Tool.Confirm.Always || d.Tool.Confirm.When != nil || d.Tool.Shell != nil && d.Tool.Shell.Opaque == contract.ConfirmOpaque ||
		slices.ContainsFunc(d.Tool.Policy.Policies(d.Call.Caller.Agent), func(p *policy.Policy) bool { return p.Confirm })
}

func storedApproval(r *run, now time.Time) *Approval {
	var approval Approval
	if !r.state.read(approvalKey(r), &approval) || !now.Before(approval.ExpiresAt) {
		return nil
	}
	return &approval
}

func (e *Engine) putApproval(state *snapshot, key string, approval *Approval) {
	ttl := max(approval.ExpiresAt.Sub(e.now()), time.Millisecond)
	state.put(key, session.Marshal(approval), e.lifetime(ttl, 0)).Index = approvalIndex
	e.putHistory(state, *approval, approval.Run)
}

// awaitApproval lets the call proceed if a person has approved it. Otherwise it creates an approval, or reports the existing one.
func awaitApproval(ctx context.Context, r *run) next {
	d := r.decision
	if d.Effect != policy.Confirm {
		return proceed
	}
	if r.observing {
		r.wouldEnd(decide.ConfirmationRequired, askingPolicies(d))
		return proceed
	}
	approval := storedApproval(r, d.Now)
	if approval == nil && r.callerAsks && d.Tool.Approvals.By == contract.ByUser {
		r.answer.Question = newApproval(r).Reason
		return proceed
	}
	if approval == nil {
		approval = newApproval(r)
		r.state.add(historyKey(approval.ID))
		r.putApproval(r.state, approvalKey(r), approval)
		if err := r.state.commit(ctx); err != nil {
			return r.storeFailed(err)
		}
		if r.answer.ApprovalIsNew = true; r.options.OnApproval != nil {
			r.options.OnApproval(approval)
		}
	}
	if approval.Status == Approved {
		r.approval = approval
		return proceed
	}
	r.answer.ApprovalID = approval.ID
	if approval.Status == Rejected {
		r.record.RejectedBy = approval.SettledBy
		refusal := "Do not send this call again: a person rejected it."
		if approval.Note != "" {
			refusal += " Their reason: " + decide.Scrub(d, approval.Note)
		}
		return r.stop(decide.ConfirmationRejected, decide.Sentences(refusal))
	}
	who := "the user must confirm"
	if approval.By == contract.ByApprover {
		who = "an approver must confirm"
	}
	r.answer.Approval = approval
	return r.stopForNow(decide.ConfirmationRequired, decide.Sentences(fmt.Sprintf(
		"Wait for approval %s, then send the same call again: %s this call to %s, which has not run.", approval.ID, who, decide.ToolName(d)), d.Message), 0)
}

func newApproval(r *run) *Approval {
	d, caller := r.decision, r.call.Caller
	reason := d.Message
	switch confirm := d.Tool.Confirm; {
	case reason != "":
	case confirm.Always:
		reason = fmt.Sprintf("Every call to %s needs approval.", decide.ToolName(d))
	case confirm.When != nil && askingPolicies(d) == nil:
		reason = fmt.Sprintf("%s needs approval when %s.", d.Tool.Name, strings.Join(strings.Fields(confirm.When.Source), " "))
	default:
		reason = fmt.Sprintf("The policy %s asks for approval.", strings.Join(d.Policies, ", "))
	}
	if len(d.Labels.Known) > 0 {
		reason = decide.Sentences(reason, decide.LabelOrigins(d))
	}
	return &Approval{
		ID: newID(), Status: Pending, ToolName: decide.ToolName(d), ToolVersion: d.Tool.Version.String(), Parameters: jsonvalue.Encode(d.Arguments),
		AgentID: caller.Agent, UserID: caller.User, TenantID: caller.Tenant, SessionID: r.call.SessionID, TraceID: r.call.TraceID,
		Reason: reason, By: d.Tool.Approvals.By, CreatedAt: d.Now, ExpiresAt: d.Now.Add(d.Tool.Approvals.TTL),
	}
}

// approvals returns the live approvals that an approver can see, by key.
func (e *Engine) approvals(ctx context.Context, approver Approver) (map[string]*Approval, error) {
	entries, err := e.options.Store.List(ctx, approvalIndex)
	visible := map[string]*Approval{}
	for _, entry := range entries {
		approval := &Approval{}
		if json.Unmarshal(entry.Value, approval) == nil && approver.sees(approval) && e.now().Before(approval.ExpiresAt) {
			visible[entry.Key] = approval
		}
	}
	return visible, err
}

// Approvals returns the pending approvals that an approver can answer, oldest first.
func (e *Engine) Approvals(ctx context.Context, approver Approver) ([]*Approval, error) {
	visible, err := e.approvals(ctx, approver)
	pending := []*Approval{}
	for _, approval := range visible {
		if approval.Status == Pending && approver.answers(approval) {
			pending = append(pending, approval)
		}
	}
	slices.SortFunc(pending, func(a, b *Approval) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return pending, err
}

// AnswerApproval approves or rejects. Giving the same answer twice is no error.
func (e *Engine) AnswerApproval(ctx context.Context, approver Approver, id string, approve bool, reason string) (*Approval, error) {
	visible, err := e.approvals(ctx, approver)
	if err != nil {
		return nil, err
	}
	for key, approval := range visible {
		if approval.ID != id {
			continue
		}
		if !approver.answers(approval) {
			return nil, ErrNotApprover
		}
		status := Rejected
		if approve {
			status = Approved
		}
		state := e.snapshotOf(key)
		return approval, state.update(ctx, func() error {
			switch *approval = (Approval{}); {
			case !state.read(key, approval) || approval.ID != id:
				return ErrNoApproval
			case approval.Status == status:
				return nil
			case approval.Status != Pending:
				return ErrAnswered
			}
			approval.Status, approval.Parameters = status, nil
			// The answer stays valid for a full time-to-live, counted from now.
			approval.ExpiresAt = e.now().Add(approval.ExpiresAt.Sub(approval.CreatedAt))
			if approve {
				approval.Run = RunAwaited
			}
			approval.SettledBy, approval.Note = cmp.Or(approver.User, "local"), decide.Clip(reason, 4*decide.MaxMessage)
			e.putApproval(state, key, approval)
			return nil
		})
	}
	return nil, ErrNoApproval
}

// askingPolicies returns the policies that require an approval. It returns none if only the contract requires one.
func askingPolicies(d *decide.Decision) (ids []string) {
	for _, p := range d.Tool.Policy.Policies(d.Call.Caller.Agent) {
		if p.Confirm && slices.Contains(d.Policies, p.ID) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}
