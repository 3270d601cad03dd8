package report

import (
	"fmt"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/convert/traces"
)

// ImportWarnings writes an import's warnings, and flushes.
func ImportWarnings(p *Printer, warnings []string) error {
	for _, warning := range warnings {
		p.Linef("%s: %s", p.paint(caution, "warning"), Clip(warning, 600))
	}
	return p.Flush()
}

// ImportedTraces sums up an import of traces, and flushes.
func ImportedTraces(p *Printer, summary traces.Summary, out string) error {
	line := fmt.Sprintf("Imported %s in %s", Count(summary.Calls, "call"), Count(summary.Traces, "trace"))
	if out != "" && out != "-" {
		line += " to " + Safe(out)
	}
	if summary.Failed+summary.Unanswered > 0 {
		line += fmt.Sprintf(" (%d failed, %d unanswered)", summary.Failed, summary.Unanswered)
	}
	p.Linef("%s.", line)
	return p.Flush()
}

// ImportedTools lists what an import of tools did, and flushes. Tools that were
// already up to date are only counted.
func ImportedTools(p *Printer, result *tools.Report) error {
	for _, tool := range result.Tools {
		style, note := good, tool.Reason
		switch tool.Status {
		case tools.StatusUnchanged:
			continue
		case tools.StatusSkipped:
			style = bad
		case tools.StatusDiffers, tools.StatusRemoved:
			style = caution
		case tools.StatusNewVersion:
			note = tool.Version + ", as " + note
		}
		line := Clip(tool.Tool, 130)
		if tool.File != "" {
			line += "  " + p.paint(faint, Safe(tool.File))
		}
		if note != "" {
			line += ": " + Clip(note, 600)
		}
		p.Linef("%s %s", p.paint(style, fmt.Sprintf("%-11s", strings.ReplaceAll(tool.Status, "_", " "))), line)
	}
	var counts []string
	for _, count := range [][2]string{
		{tools.StatusAdded, "added"}, {tools.StatusUpdated, "updated"}, {tools.StatusNewVersion, "in a new version"},
		{tools.StatusUnchanged, "unchanged"}, {tools.StatusDiffers, "left alone (--update rewrites them)"},
		{tools.StatusRemoved, "gone from the source (their contracts are kept)"}, {tools.StatusSkipped, "skipped"},
	} {
		if n := result.Summary[count[0]]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, count[1]))
		}
	}
	p.Linef("%s: %s.", Count(len(result.Tools), "tool"), strings.Join(counts, ", "))
	upstreamNotice(p, result.Upstream)
	return p.Flush()
}

func upstreamNotice(p *Printer, notice *tools.UpstreamNotice) {
	switch {
	case notice == nil:
		return
	case notice.Added:
		p.Linef("\nAdded to dogwood.yaml:\n")
	default:
		p.Linef("\ndogwood.yaml has no upstream named %s. Add it, with your server's address:\n", Safe(notice.Name))
	}
	for line := range strings.Lines(notice.YAML) {
		p.Linef("%s", Safe(strings.TrimSuffix(line, "\n")))
	}
}
