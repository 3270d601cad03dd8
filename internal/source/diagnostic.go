package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// MaxProblems is how many errors are reported for one file. A file with more is probably the wrong kind of file.
const MaxProblems = 100

// Severity says whether a diagnostic fails a gate.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one problem in a file, with the way to fix it.
type Diagnostic struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Column   int      `json:"column"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`

	SourceLine string `json:"-"` // the whole line, which a report clips
	Width      int    `json:"-"` // characters to underline; 0 means the word at Column
}

// Error makes an error at this position.
func (p Position) Error(rule, message, fix string) Diagnostic {
	d := Diagnostic{Rule: rule, Severity: Error, Line: p.Line, Column: p.Column, Message: message, Fix: fix}
	if p.File != nil {
		d.File, d.SourceLine = p.File.Name, p.File.Line(p.Line)
	}
	return d
}

// Warning makes a warning at this position.
func (p Position) Warning(rule, message, fix string) Diagnostic {
	d := p.Error(rule, message, fix)
	d.Severity = Warning
	return d
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s:%d:%d: %s: %s [%s]", d.File, d.Line, d.Column, d.Severity, d.Message, d.Rule)
}

// Diagnostics is a list of problems. As an error, it lets a command show each
// one with its source line.
type Diagnostics []Diagnostic

func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

// HasErrors reports whether any is an error.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Err returns the errors among them, sorted, or nil if there are none.
func (ds Diagnostics) Err() error {
	if !ds.HasErrors() {
		return nil
	}
	return slices.DeleteFunc(ds.Sorted(), func(d Diagnostic) bool { return d.Severity != Error })
}

// Sorted returns them in file order, without repeats.
func (ds Diagnostics) Sorted() Diagnostics {
	sorted := slices.Clone(ds)
	slices.SortFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}
