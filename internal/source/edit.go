package source

import (
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// Offset turns a position into a byte offset. One past the end of its line or file is that end.
func (p Position) Offset() int {
	starts := p.File.lineStarts()
	if p.Line > len(starts) {
		return len(p.File.Text)
	}
	start, line := starts[max(p.Line, 1)-1], p.File.Line(p.Line)
	for at := range line {
		if p.Column--; p.Column <= 0 {
			return start + at
		}
	}
	return start + len(line)
}

// replacing is a fix that is the word "write" and code, with no sentence around it.
var replacing = lazy.Regexp(`^write ((?:"[^"]*"|[^\s"]| (?:has|like|is|[<>=!]=?) )+)$`)

// Replacement returns the code that the fix says to write, or "" if it is advice.
func (d Diagnostic) Replacement() string {
	if match := replacing.FindStringSubmatch(d.Fix); match != nil {
		return match[1]
	}
	return ""
}
