package report

import (
	"github.com/rivo/uniseg"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// textStyle holds the parameters of a terminal's SGR sequence. The empty style is plain.
type textStyle string

const (
	bad     textStyle = "1;31"
	caution textStyle = "1;33"
	good    textStyle = "1;32"
	strong  textStyle = "1"
	faint   textStyle = "2"
	red     textStyle = "31"
	green   textStyle = "32"
)

// paint styles text if the printer uses colour.
func (p *Printer) paint(style textStyle, text string) string {
	if !p.colour || style == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[m"
}

var styleSequence = lazy.Regexp("\x1b\\[[0-9;]*m")

// columns is how wide a line is on a terminal. The line may be painted.
func columns(line string) int { return uniseg.StringWidth(styleSequence.ReplaceAllString(line, "")) }
