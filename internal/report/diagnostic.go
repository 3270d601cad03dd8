package report

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Failure says why a command could not run, and flushes.
func Failure(p *Printer, err error) {
	if problems, ok := errors.AsType[source.Diagnostics](err); ok {
		Diagnostics(p, problems)
		p.Linef("dogwood: %s to fix first", Count(len(problems), "error"))
	} else {
		for i, line := range strings.Split(strings.TrimSpace(err.Error()), "\n") {
			if i == 0 {
				line = "dogwood: " + line
			}
			p.Linef("%s", Safe(strings.ReplaceAll(line, "\t", "  ")))
		}
	}
	_ = p.Flush() // There is nowhere left to report a failure to.
}

// Diagnostics writes each problem with its source line and its fix.
func Diagnostics(p *Printer, problems source.Diagnostics) {
	for _, d := range problems {
		style := bad
		if d.Severity != source.Error {
			style = caution
		}
		p.Linef("%s:%d:%d: %s: %s %s", Safe(d.File), d.Line, d.Column,
			p.paint(style, string(d.Severity)), Clip(d.Message, 600), p.paint(faint, "["+d.Rule+"]"))
		if strings.TrimSpace(d.SourceLine) != "" {
			before, marked, after := excerpt(d)
			p.Linef("%5d | %s%s%s", d.Line, before, marked, after)
			p.Linef("      | %s%s", strings.Repeat(" ", columns(before)),
				p.paint(style, strings.Repeat("^", max(1, columns(marked)))))
		}
		if d.Fix != "" {
			p.Linef("  fix: %s", Clip(d.Fix, 600))
		}
		p.Linef("")
	}
}

// diagnosticCase returns a problem as a case for the CI formats.
func diagnosticCase(d source.Diagnostic, outcome Outcome) Case {
	return Case{
		Name: fmt.Sprintf("%s at %s:%d:%d", d.Rule, d.File, d.Line, d.Column), Rule: d.Rule, Outcome: outcome,
		File: d.File, Line: d.Line, Column: d.Column, Message: d.Message, Fix: d.Fix,
	}
}

// excerpt cuts the source line down to the marked text and what is near it.
func excerpt(d source.Diagnostic) (before, marked, after string) {
	const context = 60
	line := []rune(strings.ReplaceAll(d.SourceLine, "\t", " "))
	start := min(max(d.Column-1, 0), len(line))
	end := min(start+d.Width, len(line), start+context)
	for d.Width == 0 && end < min(len(line), start+context) && (end == start || inWord(line[end])) {
		end++
	}
	before = Safe(string(line[max(0, start-context):start]))
	if start > context {
		before = "…" + before
	}
	return before, Safe(string(line[start:end])), Clip(string(line[end:min(len(line), end+context+1)]), context)
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-'
}
