package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/audit"
)

// auditSection is one table of the statistics. The terminal and the HTML page both render it.
type auditSection struct {
	Title  string
	Header []string
	// Labels is how many columns, from the left, hold text rather than numbers.
	Labels int
	Rows   []auditRow
	// Omitted counts rows that only the JSON has.
	Omitted int
}

type auditRow struct {
	Cells []string
	// The HTML page draws these counts as a bar, unless Calls is zero.
	Calls, Refused, Errors int
}

// Most is the length of the section's longest bar.
func (s auditSection) Most() int {
	return slices.MaxFunc(s.Rows, func(a, b auditRow) int { return cmp.Compare(a.Calls, b.Calls) }).Calls
}

func auditSectionOf[T any](title string, labels int, header []string, items []T, row func(T) auditRow) auditSection {
	const most = 50
	section := auditSection{Title: title, Header: header, Labels: labels, Omitted: max(0, len(items)-most)}
	for _, item := range items[:len(items)-section.Omitted] {
		section.Rows = append(section.Rows, row(item))
	}
	return section
}

func auditUsageHeader(labels ...string) []string {
	return append(labels, "calls", "refused", "errors", "p50", "p95", "p99")
}

func auditUsageRow(u audit.Usage, labels ...string) auditRow {
	cells := append(labels, strconv.Itoa(u.Calls), auditShare(u.Refused, u.Calls), auditShare(u.Errors, u.Calls),
		auditLatency(u.P50), auditLatency(u.P95), auditLatency(u.P99))
	return auditRow{cells, u.Calls, u.Refused, u.Errors}
}

func auditShare(part, whole int) string {
	if part == 0 {
		return "0"
	}
	return fmt.Sprintf("%d (%.1f%%)", part, 100*float64(part)/float64(whole))
}

func auditLatency(ms *float64) string {
	if ms == nil {
		return "-"
	}
	return auditMillis(*ms)
}

func auditSections(s *audit.Stats) []auditSection {
	named := func(u audit.Usage) auditRow { return auditUsageRow(u, cmp.Or(u.Name, "(none)")) }
	sections := []auditSection{
		auditSectionOf("By tool", 1, auditUsageHeader("tool"), s.ByTool, named),
		auditSectionOf("Refusals by policy", 2, []string{"policy or rule", "code", "calls"}, s.Refusals, tallyRow),
		auditSectionOf("What enforcing would have stopped", 2, []string{"policy or rule", "code", "calls"}, s.Observed, tallyRow),
		auditSectionOf("Canaries beside their stable versions", 3, auditUsageHeader("tool", "version", "track"), s.Canaries, func(c audit.Canary) auditRow {
			return auditUsageRow(c.Usage, c.Name, c.Version, c.Track)
		}),
		auditSectionOf("What shadow tools would have been sent", 2, []string{"tool", "commonest arguments", "calls"}, s.Shadowed, func(c audit.Shadowed) auditRow {
			return auditRow{Cells: []string{c.Tool, string(c.Parameters), fmt.Sprintf("%d of %d", c.Calls, c.ToolCalls)}}
		}),
		auditSectionOf("By code", 1, []string{"code", "calls"}, s.Codes, func(t audit.Tally) auditRow {
			return auditRow{Cells: []string{t.Code, auditShare(t.Calls, s.Summary.Calls)}}
		}),
		auditSectionOf("By version", 2, auditUsageHeader("tool", "version"), s.ByVersion, func(u audit.Usage) auditRow {
			return auditUsageRow(u, u.Name, u.Version)
		}),
		auditSectionOf("By agent", 1, auditUsageHeader("agent"), s.ByAgent, named),
		auditSectionOf("By role", 1, auditUsageHeader("role"), s.ByRole, named),
		auditSectionOf("For each trace", 1, []string{"measure", "mean", "p50", "p95", "p99", "max"}, s.PerTrace, func(m audit.Spread) auditRow {
			return auditRow{Cells: []string{strings.ReplaceAll(m.Measure, "_", " "),
				auditNumber(m.Mean), auditNumber(m.P50), auditNumber(m.P95), auditNumber(m.P99), auditNumber(m.Max)}}
		}),
		auditSectionOf("Heaviest traces", 1, []string{"trace", "calls", "model steps", "tokens", "cost"}, s.Heaviest, func(t audit.TraceUsage) auditRow {
			return auditRow{Cells: []string{t.TraceID, strconv.Itoa(t.Calls), strconv.Itoa(t.ModelSteps), strconv.Itoa(t.Tokens), auditNumber(t.Cost)}}
		}),
	}
	return slices.DeleteFunc(sections, func(s auditSection) bool { return len(s.Rows) == 0 })
}

// AuditStats writes the statistics as tables.
func AuditStats(p *Printer, s *audit.Stats) error {
	sum := s.Summary
	if sum.Calls+sum.ModelSteps == 0 {
		p.Linef("No calls were recorded in this period.")
		return p.Flush()
	}
	p.Linef("%s to %s", auditTime(s.From), auditTime(s.To))
	p.Linef("%s in %s: %s refused, %s failed, of which %d with an unknown outcome", p.paint(strong, Count(sum.Calls, "call")),
		Count(sum.Traces, "trace"), auditShare(sum.Refused, sum.Calls), auditShare(sum.Errors, sum.Calls), sum.Unknown)
	p.Linef("tool latency: p50 %s, p95 %s, p99 %s", auditLatency(sum.P50), auditLatency(sum.P95), auditLatency(sum.P99))
	p.Linef("%s, %s, cost %s", Count(sum.ModelSteps, "model step"), Count(sum.Tokens, "token"), auditNumber(sum.Cost))
	for _, section := range auditSections(s) {
		grid := textGrid{make([]int, len(section.Header)), make([]bool, len(section.Header))}
		for i := range grid.right {
			grid.right[i] = i >= section.Labels
		}
		grid.measure(section.Header)
		for _, row := range section.Rows {
			for i, cell := range row.Cells {
				row.Cells[i] = Clip(cell, 79)
			}
			grid.measure(row.Cells)
		}
		p.Linef("\n%s\n  %s", p.paint(strong, section.Title), p.paint(faint, grid.line(section.Header)))
		for _, row := range section.Rows {
			p.Linef("  %s", grid.line(row.Cells))
		}
		if section.Omitted > 0 {
			p.Linef("  and %d more, with --format json", section.Omitted)
		}
	}
	return p.Flush()
}

func tallyRow(t audit.Tally) auditRow {
	return auditRow{[]string{cmp.Or(t.Policy, "(none)"), t.Code, strconv.Itoa(t.Calls)}, t.Calls, t.Calls, 0}
}
