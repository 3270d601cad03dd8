package runtime

import (
	"context"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// The values of Approval.Run.
const (
	RunAwaited      = "awaited" // the agent has yet to send it again
	RunStarted      = "started"
	RunSucceeded    = "succeeded"
	RunMayHaveActed = "may_have_acted"
	RunLapsed       = "lapsed" // it did not run, and no longer can
)

// historyKept is how long an approval can be asked about after its time has run out.
const historyKept = 24 * time.Hour

// An approval is stored under a key made from its call, and is deleted when it is used. Its history is a copy without the arguments.
// That copy is stored under the approval's id, and is updated in the same commits.
func historyKey(id string) string { return "approval-history:" + id }

func (e *Engine) putHistory(state *snapshot, approval Approval, run string) {
	approval.Parameters, approval.Run = nil, run
	state.put(historyKey(approval.ID), session.Marshal(approval), e.lifetime(max(approval.ExpiresAt.Sub(e.now()), 0)+historyKept, 0))
}

// endApproval adds an update of the call's approval to the outcome's commit. If the call certainly did not act,
// the approval is restored so that it can be used again, unless the same call has created a new one since.
func endApproval(r *run, ending trace.Ending) {
	switch {
	case r.approval == nil:
	case ending == trace.Succeeded:
		r.putHistory(r.state, *r.approval, RunSucceeded)
	case !ending.GivesBack():
		r.putHistory(r.state, *r.approval, RunMayHaveActed)
	case storedApproval(r, r.now()) != nil:
		r.putHistory(r.state, *r.approval, RunLapsed)
	default:
		r.putApproval(r.state, approvalKey(r), r.approval)
	}
}

// Approval says what became of an approval that the approver can see.
func (e *Engine) Approval(ctx context.Context, approver Approver, id string) (*Approval, error) {
	state, approval := e.snapshotOf(historyKey(id)), &Approval{}
	if err := state.load(ctx); err != nil {
		return nil, err
	}
	found := state.read(historyKey(id), approval)
	switch ranOut := !e.now().Before(approval.ExpiresAt); {
	case state.err != nil:
		return nil, state.err
	case !found || !approver.sees(approval):
		return nil, ErrNoApproval
	case ranOut && approval.Status == Pending:
		approval.Status = Expired
	case ranOut && approval.Run == RunAwaited:
		approval.Run = RunLapsed
	}
	return approval, nil
}
