package gateway

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// Queue is the answer to GET /v1/approvals.
type Queue struct {
	Approvals []*runtime.Approval `json:"approvals"`
}

// maxReason bounds an approver's reason, in bytes.
const maxReason = 1024

func (g *Gateway) listApprovals(w http.ResponseWriter, r *http.Request) error {
	approver, err := g.Identity.Approver(r)
	if err != nil {
		return err
	}
	approvals, err := g.Engine.Approvals(r.Context(), approver)
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-store") // The arguments are not masked.
	return writeJSON(w, http.StatusOK, Queue{approvals})
}

func (g *Gateway) showApproval(w http.ResponseWriter, r *http.Request) error {
	approver, err := g.Identity.Approver(r)
	if err != nil {
		return err
	}
	approval, err := g.Engine.Approval(r.Context(), approver, r.PathValue("id"))
	if errors.Is(err, runtime.ErrNoApproval) {
		return fail(http.StatusNotFound, "There is no approval with this id that you may see. One is kept for a day after its time runs out.")
	} else if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-store")
	return writeJSON(w, http.StatusOK, approval)
}

var sameOrigin = http.NewCrossOriginProtection()

func (g *Gateway) answerApproval(approve bool) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		// The gateway reads no cookies, but a proxy in front of it may turn a
		// cookie into the token, which would allow cross-site request forgery.
		if sameOrigin.Check(r) != nil {
			return fail(http.StatusForbidden, "Answer on the gateway's own page, or from a server: other origins' pages may not.")
		}
		approver, err := g.Identity.Approver(r)
		if err != nil {
			return err
		}
		var reason string
		if r.ContentLength != 0 {
			if err := readFields(w, r, maxRequest, field{"reason", &reason}); err != nil {
				return err
			}
		}
		if len(reason) > maxReason {
			return invalid(fmt.Errorf("reason is past the limit of %d bytes", maxReason))
		}
		approval, err := g.Engine.AnswerApproval(r.Context(), approver, r.PathValue("id"), approve, reason)
		switch {
		case errors.Is(err, runtime.ErrNoApproval):
			return fail(http.StatusNotFound, "No approval with this id waits for you. It may have expired.")
		case errors.Is(err, runtime.ErrNotApprover):
			return fail(http.StatusForbidden, "Ask someone else in the tenant, with the scope dogwood:approve:any, to settle this approval.")
		case errors.Is(err, runtime.ErrAnswered):
			return fail(http.StatusConflict, "This approval has already been settled.")
		case err != nil:
			return err
		}
		g.Logger.Info("approval settled", "approval_id", approval.ID, "approved", approve, "by", approver.User)
		return writeJSON(w, http.StatusOK, approval)
	}
}
