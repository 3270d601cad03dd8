package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// auditStep is one step of a timeline. The terminal and the HTML page both render it. Its text is not escaped, since
// each of them does that in its own way.
type auditStep struct {
	Offset, Name, Result, Took string
	Outcome                    audit.Outcome
	// Details are shown in the terminal and on the page. More are shown only on the page.
	Details, More []labelledText
	// Left and Width place its bar, in percent.
	Left, Width float64
}

type labelledText struct{ Label, Text string }

func labelledTexts(pairs ...string) (details []labelledText) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			details = append(details, labelledText{pair[0], pair[1]})
		}
	}
	return details
}

func auditSteps(t *audit.Timeline) []auditStep {
	several := len(auditCallers(t)) > 1
	span := max(t.DurationMS, 1)
	steps := make([]auditStep, len(t.Steps))
	for i, r := range t.Steps {
		offset := float64(r.Timestamp - t.Start)
		step := auditStep{
			Offset: "+" + auditMillis(offset), Outcome: audit.OutcomeOf(r),
			Left: 100 * offset / span, Width: 100 * max(r.ExecutionDurationMS, 0) / span,
		}
		if r.ExecutionDurationMS > 0 {
			step.Took = auditMillis(r.ExecutionDurationMS)
		}
		if r.IsModel() {
			step.describeModel(r)
		} else {
			step.describeCall(r)
		}
		if several {
			step.Details = append(step.Details, labelledText{"caller", auditCaller(r)})
		}
		steps[i] = step
	}
	return steps
}

func (s *auditStep) describeModel(r *trace.Record) {
	s.Name = strings.TrimSpace("model " + r.Model)
	s.Result = fmt.Sprintf("%d → %d tokens", r.InputTokens, r.OutputTokens)
	s.Details = labelledTexts("query", r.Query, "response", r.Response)
	s.More = labelledTexts("prompt", r.Prompt)
	if r.Cost != 0 {
		s.More = append(s.More, labelledText{"cost", auditNumber(r.Cost)})
	}
}

func (s *auditStep) describeCall(r *trace.Record) {
	s.Name, s.Result = r.ToolName, cmp.Or(r.Code, r.Status())
	if r.ToolVersion != "" {
		s.Name += "@" + r.ToolVersion
	}
	var refusedBy, allowedBy, unknown string
	if allowedBy = strings.Join(r.Policies, ", "); r.Denied() {
		refusedBy, allowedBy = allowedBy, ""
	}
	if r.Status() == trace.Unknown {
		unknown = "not known; the tool may have acted"
	}
	var tags []string
	for _, key := range jsonvalue.Keys(r.ContextTags) {
		tags = append(tags, key+"="+r.ContextTags[key])
	}
	s.Details = labelledTexts("arguments", string(r.Parameters), "refused by", refusedBy, "model was told", cmp.Or(r.DenyReason, r.Message),
		"outcome", unknown, "approved by", r.ApprovedBy, "rejected by", r.RejectedBy, "served from", r.ServedFrom, "result", cmp.Or(string(r.Result), r.ResultSummary))
	s.More = labelledTexts("decided by", allowedBy, "error type", r.ErrorType, "totals", string(r.Totals), "remembered", string(r.Remembered),
		"masked", strings.Join(r.Masked, ", "), "tags", strings.Join(tags, ", "), "approval id", r.ApprovalID, "request id", r.RequestID,
		"call id", r.CallID, "workspace", r.WorkspaceDigest)
}

func auditCaller(r *trace.Record) string {
	var words []string
	for _, d := range labelledTexts("agent", r.AgentID, "user", r.UserID, "tenant", r.TenantID, "session", r.SessionID) {
		words = append(words, d.Label+" "+d.Text)
	}
	return strings.Join(words, ", ")
}

func auditCallers(t *audit.Timeline) (callers []string) {
	for _, r := range t.Steps {
		if caller := auditCaller(r); caller != "" && !slices.Contains(callers, caller) {
			callers = append(callers, caller)
		}
	}
	return callers
}

func auditMillis(ms float64) string {
	switch {
	case ms >= 120_000:
		return fmt.Sprintf("%.1f min", ms/60_000)
	case ms >= 1000:
		return fmt.Sprintf("%.2f s", ms/1000)
	case ms >= 10 || ms == math.Trunc(ms):
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.2f ms", ms)
	}
}

// auditNumber keeps about three digits of a fraction, and all of a whole number.
func auditNumber(n float64) string {
	if math.Abs(n) >= 100 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64) // FormatFloat's output always parses.
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func auditTime(at trace.Millis) string { return at.Time().Format("2006-01-02 15:04:05") + " UTC" }

var auditStyles = map[audit.Outcome]textStyle{
	audit.OutcomeOK: good, audit.OutcomeRefused: bad, audit.OutcomeError: bad, audit.OutcomeHeld: caution, audit.OutcomeModel: faint,
}

func auditTitle(t *audit.Timeline) string {
	if t.SessionID != "" {
		return "session " + t.SessionID
	}
	return "trace " + t.TraceID
}

// AuditTimeline writes a trace, a step at a time.
func AuditTimeline(p *Printer, t *audit.Timeline) error {
	p.Linef("%s, %s", p.paint(strong, Safe(auditTitle(t))), auditTime(t.Start))
	for _, caller := range auditCallers(t) {
		p.Linef("%s", Safe(caller))
	}
	p.Linef("")
	steps := auditSteps(t)
	grid := textGrid{make([]int, 4), []bool{true, false, false, true}}
	rows := make([][]string, len(steps))
	for i, s := range steps {
		rows[i] = []string{s.Offset, Clip(s.Name, 70), p.paint(auditStyles[s.Outcome], Safe(s.Result)), s.Took}
	}
	grid.measure(rows...)
	for i, s := range steps {
		p.Linef("%s", grid.line(rows[i]))
		for _, d := range s.Details {
			p.Linef("%*s%s %s", grid.widths[0]+4, "", p.paint(faint, d.Label+":"), Clip(d.Text, 400))
		}
	}
	p.Linef("\n%s in %s: %d refused, %s; %s, %s, cost %s", Count(t.Calls, "call"), auditMillis(t.DurationMS), t.Refused,
		Count(t.Errors, "error"), Count(t.ModelSteps, "model step"), Count(t.Tokens, "token"), auditNumber(t.Cost))
	if t.OtherRecords > 0 {
		p.Linef("The session has %s in other traces. To see it whole, give the session's id in place of the trace's.", Count(t.OtherRecords, "more record"))
	}
	return p.Flush()
}
