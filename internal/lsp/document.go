package lsp

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// document is the text that an editor holds. An edit makes a new one.
type document struct {
	*source.File // its Name is relative to the workspace
	uri          string
	version      int
	project      *project
}

// edited returns the document with a change applied. If at is nil, text replaces the whole file. Line ends become \n,
// as they do in every file that Dogwood reads. That does not move any position, which is a line and a column.
func (d document) edited(at *span, text string) document {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if at != nil {
		start := offsetOf(d.File, at.Start)
		text = d.Text[:start] + text + d.Text[max(start, offsetOf(d.File, at.End)):]
	}
	d.File = &source.File{Name: d.Name, Text: text}
	return d
}

func utf16Length(text string) (count int) {
	for _, r := range text {
		count += utf16.RuneLen(r)
	}
	return count
}

// offsetOf converts an editor's position to a byte offset. A position past the end of a line, or of the file, is
// moved back to that end.
func offsetOf(file *source.File, at position) int {
	start, line := source.Position{File: file, Line: at.Line + 1, Column: 1}.Offset(), file.Line(at.Line+1)
	for i, r := range line {
		if at.Character <= 0 {
			return start + i
		}
		at.Character -= utf16.RuneLen(r)
	}
	return start + len(line)
}

func spanOf(file *source.File, start, end int) span {
	at := func(offset int) position {
		lineStart := strings.LastIndexByte(file.Text[:offset], '\n') + 1
		return position{file.At(offset).Line - 1, utf16Length(file.Text[lineStart:offset])}
	}
	return span{at(start), at(end)}
}

var firstWord = lazy.Regexp(`^(?:[\pL\pN_$.-]+|"[^"]*"|.?)`)

func diagnosticOf(d source.Diagnostic) diagnostic {
	line := []rune(d.SourceLine)
	start := min(max(d.Column-1, 0), len(line))
	marked := string(line[start:min(start+d.Width, len(line))])
	if d.Width == 0 {
		marked = firstWord.FindString(string(line[start:]))
	}
	from := position{max(d.Line-1, 0), utf16Length(string(line[:start]))}
	shown := diagnostic{span{from, position{from.Line, from.Character + utf16Length(marked)}}, severityError, d.Rule, "dogwood", d.Message}
	if d.Severity == source.Warning {
		shown.Severity = severityWarning
	}
	if d.Fix != "" {
		shown.Message += "\nfix: " + d.Fix
	}
	return shown
}

// pathOf returns "" for a document that is not a file.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	if onDrive := strings.TrimPrefix(parsed.Path, "/"); filepath.VolumeName(onDrive) != "" {
		return filepath.FromSlash(onDrive)
	}
	return filepath.FromSlash(parsed.Path)
}

func uriOf(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
