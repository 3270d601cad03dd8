package report

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/dogwood-cli/dogwood/internal/audit"
)

// AuditStatsHTML writes the statistics as a page with plots.
func AuditStatsHTML(p *Printer, s *audit.Stats) error {
	sum, sections := s.Summary, auditSections(s)
	period := "No calls were recorded in this period."
	if len(sections) > 0 {
		period = auditTime(s.From) + " to " + auditTime(s.To)
	}
	failures := Count(sum.Errors, "error")
	if sum.Unknown > 0 {
		failures += fmt.Sprintf(", %d unknown", sum.Unknown)
	}
	return writePage(p, "Tool usage",
		h.H1(g.Text("Tool usage")),
		h.P(g.Text(period)),
		h.Div(h.Class("figures"),
			figure(sum.Calls, "calls in "+Count(sum.Traces, "trace")),
			figure(percentOf(sum.Refused, sum.Calls), fmt.Sprintf("%d refused", sum.Refused), g.If(sum.Refused > 0, h.Class("refused"))),
			figure(percentOf(sum.Errors, sum.Calls), failures, g.If(sum.Errors > 0, h.Class("error"))),
			figure(auditLatency(sum.P95), fmt.Sprintf("p95; p50 %s, p99 %s", auditLatency(sum.P50), auditLatency(sum.P99))),
			figure(sum.Tokens, "tokens in "+Count(sum.ModelSteps, "model step")),
			figure(auditNumber(sum.Cost), "cost"),
		),
		h.Div(h.Class("plots"), g.Map(auditPlots(s), plotSection)),
		g.Map(sections, tableSection),
	)
}

func percentOf(part, whole int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

func plotSection(plot auditPlot) g.Node {
	bars := g.Map(plot.Bars, func(bar auditBar) g.Node {
		return h.Div(barPosition(bar.Left, plot.Width), h.Title(bar.Title), g.Map(bar.Pieces, func(piece auditPiece) g.Node {
			return h.I(h.Class(piece.Class), h.Style(fmt.Sprintf("height: %.2f%%", piece.Height)))
		}))
	})
	return h.Section(
		legend(plot.Legend),
		h.H2(g.Text(plot.Title)),
		h.Div(h.Class("plot"),
			axis("axis y", plot.Y),
			h.Div(h.Class("bars"), h.Role("img"), h.Aria("label", plot.Title), bars),
			axis("axis x", plot.X),
		),
	)
}

func tableSection(section auditSection) g.Node {
	most := section.Most()
	var header g.Group
	for i, name := range section.Header {
		header = append(header, h.Th(g.If(i < section.Labels, h.Class("label")), g.Text(name)))
	}
	rows := g.Map(section.Rows, func(row auditRow) g.Node {
		var cells g.Group
		for i, cell := range row.Cells {
			cells = append(cells, h.Td(g.If(i < section.Labels, h.Class("name")), clipped(cell, 400)))
		}
		return h.Tr(cells, g.If(most > 0, shareCell(row, most)))
	})
	return h.Section(h.H2(g.Text(section.Title)), h.Table(h.Tr(header, g.If(most > 0, h.Th())), rows), omittedRows(section.Omitted))
}

// shareCell draws a row's calls, beside those of the row that has the most.
func shareCell(row auditRow, most int) g.Node {
	width := func(part, whole int) g.Node { return h.Style("width: " + percentOf(part, whole)) }
	return h.Td(h.Class("share"), h.Div(width(row.Calls, most),
		h.I(h.Class("ok"), h.Style("flex: 1")),
		h.I(h.Class("refused"), width(row.Refused, row.Calls)),
		h.I(h.Class("error"), width(row.Errors, row.Calls)),
	))
}
