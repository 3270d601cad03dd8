package runtime_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

var dana = runtime.Approver{User: "dana", Tenant: "acme", Any: true}

func (h *harness) expectHistory(t *testing.T, id, want string) {
	t.Helper()
	a, err := h.Approval(t.Context(), dana, id)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.TrimSpace(a.Status + " " + a.SettledBy + " " + a.Run); got != want || a.Parameters != nil {
		t.Errorf("got %q with the arguments %s, want %q", got, a.Parameters, want)
	}
}

func (h *harness) answerLate(t *testing.T, approve bool) (id string) {
	t.Helper()
	id = h.expect(decide.ConfirmationRequired, "").ApprovalID
	h.expectHistory(t, id, "pending")
	h.advance(8 * time.Second)
	if _, err := h.AnswerApproval(t.Context(), dana, id, approve, "Too much"); err != nil {
		t.Fatal(err)
	}
	h.advance(11 * time.Second)
	return id
}

func TestAnAnswerLastsATTLFromWhenItIsGiven(t *testing.T) {
	h := newHarness(t, oneTool("write", "{}", "approvals: {ttl: 12s}"))
	id := h.answerLate(t, false)
	told := h.expect(decide.ConfirmationRejected, "").Message
	if by := h.records[len(h.records)-1].RejectedBy; !strings.Contains(told, "Too much") || by != "dana" {
		t.Errorf("the model was told %q, and the record names %q", told, by)
	}
	h.advance(time.Second)
	h.expectHistory(t, id, "rejected dana")

	id = h.answerLate(t, true)
	h.expectHistory(t, id, "approved dana awaited")
	h.expect(decide.OK, "")
	h.advance(time.Hour)
	h.expectHistory(t, id, "approved dana succeeded")
}

func TestAnApprovalsHistorySaysWhetherItRan(t *testing.T) {
	h := newHarness(t, oneTool("write", "{}", "approvals: {ttl: 12s}"))
	id := h.expect(decide.ConfirmationRequired, "").ApprovalID
	h.advance(12 * time.Second)
	h.expectHistory(t, id, "expired")
	for _, stranger := range []runtime.Approver{{User: "u2", Tenant: "acme", Own: true}, {User: "u1", Tenant: "globex", Any: true}} {
		if _, err := h.Approval(t.Context(), stranger, id); !errors.Is(err, runtime.ErrNoApproval) {
			t.Errorf("%+v: got %v", stranger, err)
		}
	}

	id = h.answerLate(t, true)
	h.advance(time.Second)
	h.expectHistory(t, id, "approved dana lapsed")

	id = h.answerLate(t, true)
	h.tool = func(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
		h.expectHistory(t, id, "approved dana started")
		return failing(runtime.ToolError{Reach: runtime.NotReached})(ctx, call)
	}
	h.Run(t.Context(), call("t", ""))
	h.expectHistory(t, id, "approved dana awaited")
	h.tool = failing(runtime.ToolError{Reach: runtime.Lost})
	h.Run(t.Context(), call("t", ""))
	h.expectHistory(t, id, "approved dana may_have_acted")
}
