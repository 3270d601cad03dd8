// Package report turns results into what people and CI systems read.
package report

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/dogwood-cli/dogwood/internal/wording"
)

// Printer writes text, in colour only on a terminal. Output is buffered, and
// Flush returns the first error.
type Printer struct {
	out    *bufio.Writer
	colour bool
}

// NewPrinter makes a printer for a stream.
func NewPrinter(w io.Writer) *Printer {
	return &Printer{out: bufio.NewWriter(w), colour: IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Write implements io.Writer.
func (p *Printer) Write(data []byte) (int, error) { return p.out.Write(data) }

// Linef writes one line. The caller must pass any text from a user, a model or a tool through Safe.
func (p *Printer) Linef(format string, args ...any) {
	fmt.Fprintf(p.out, format+"\n", args...)
}

// Flush ends the output.
func (p *Printer) Flush() error { return p.out.Flush() }

// JSON writes a value as indented JSON, and flushes.
func (p *Printer) JSON(value any) error {
	if err := json.MarshalWrite(p.out, value, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	p.Linef("")
	return p.Flush()
}

// Safe makes text harmless to print on one line. Control, invisible and direction-changing characters are shown as
// escapes.
func Safe(text string) string {
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) }
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if hidden(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Clip is Safe, cut to about width characters.
func Clip(text string, width int) string { return Safe(wording.Clip(text, width)) }

// Count writes a number with its noun.
func Count(n int, noun string) string { return wording.Count(n, noun) }
