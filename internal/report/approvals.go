package report

import (
	"cmp"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
)

// Approvals writes the waiting calls, and flushes. Arguments are never clipped:
// the approver must see all of what they approve.
func Approvals(p *Printer, approvals []*runtime.Approval, now time.Time) error {
	for _, a := range approvals {
		p.Linef("%s  %s", p.paint(caution, Safe(a.ID)), p.paint(strong, Safe(a.ToolName+"@"+a.ToolVersion)))
		p.Linef("  arguments  %s", Safe(string(a.Parameters)))
		p.Linef("  caller     agent %s, user %s, tenant %s", orNone(a.AgentID), orNone(a.UserID), orNone(a.TenantID))
		if a.Reason != "" {
			p.Linef("  reason     %s", Safe(a.Reason))
		}
		p.Linef("  waits for  the %s, for %s more", Safe(a.By), max(0, a.ExpiresAt.Sub(now)).Round(time.Second))
		p.Linef("")
	}
	p.Linef("%s waiting", Count(len(approvals), "call"))
	return p.Flush()
}

// ApprovalAnswered writes whether a call was approved or rejected, and flushes.
func ApprovalAnswered(p *Printer, a *runtime.Approval) error {
	p.Linef("%s %s: %s for user %s", p.paint(strong, Safe(a.Status)), Safe(a.ID), Safe(a.ToolName), orNone(a.UserID))
	return p.Flush()
}

func orNone(id string) string { return cmp.Or(Safe(id), "(none)") }
