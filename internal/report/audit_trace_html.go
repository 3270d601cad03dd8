package report

import (
	"cmp"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/dogwood-cli/dogwood/internal/audit"
)

// AuditTimelineHTML writes a trace as a page with a waterfall.
func AuditTimelineHTML(p *Printer, t *audit.Timeline) error {
	kind, id := "Trace", cmp.Or(t.SessionID, t.TraceID)
	if t.SessionID != "" {
		kind = "Session"
	}
	var times []string
	for quarter := range 5 {
		times = append(times, auditMillis(max(t.DurationMS, 1)*float64(quarter)/4))
	}
	return writePage(p, kind+" "+Clip(id, 80),
		h.H1(g.Text(kind+" "), h.Code(clipped(id, 200))),
		h.P(g.Text(auditTime(t.Start)), g.Map(auditCallers(t), func(caller string) g.Node { return g.Text(" · " + Clip(caller, 400)) })),
		h.Div(h.Class("figures"),
			figure(auditMillis(t.DurationMS), "start to end"),
			figure(t.Calls, "calls"),
			markedCount(t.Refused, "refused", "refused"),
			markedCount(t.Errors, "error", "errors"),
			figure(t.ModelSteps, "model steps"),
			figure(t.Tokens, "tokens"),
			figure(auditNumber(t.Cost), "cost"),
		),
		h.Section(
			legend(labelledTexts("model", "model", "ok", "ran", "held", "held", "refused", "refused", "error", "error")),
			h.H2(g.Text("Timeline")),
			h.Div(h.Class("row"), h.Span(), h.Span(), h.Span(), axis("axis", times)),
			g.Map(auditSteps(t), timelineRow),
		),
		g.If(t.OtherRecords > 0, h.P(g.Textf("The session has %s in other traces.", Count(t.OtherRecords, "more record")))),
	)
}

func timelineRow(step auditStep) g.Node {
	return h.Details(h.Class(string(step.Outcome)), g.If(step.Outcome == audit.OutcomeRefused || step.Outcome == audit.OutcomeError, g.Attr("open")),
		h.Summary(h.Class("row"),
			h.Span(h.Class("offset"), g.Text(step.Offset)),
			h.Span(h.Class("name"), clipped(step.Name, 140)),
			h.Span(h.Class("result"), clipped(step.Result, 60)),
			h.Span(h.Class("track"), h.I(barPosition(step.Left, step.Width))),
			h.Span(h.Class("took"), g.Text(step.Took)),
		),
		h.Dl(definitions(step.Details), definitions(step.More)),
	)
}
