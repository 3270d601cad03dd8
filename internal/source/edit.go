package source

import (
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// Offset turns a position into a byte offset. A position past the end of its line or file
// gives the offset of that end.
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

// replacementFix matches a fix that consists of the word "write" and some code, with no sentence around it.
var replacementFix = lazy.Regexp(`^write ((?:"[^"]*"|[^\s"]| (?:has|like|is|[<>=!]=?) )+)$`)

// Replacement returns the code that the fix says to write, or "" if it is advice.
func (d Diagnostic) Replacement() string {
	if match := replacementFix.FindStringSubmatch(d.Fix); match != nil {
		return match[1]
	}
	return ""
}
