// Package yamledit writes YAML as a person would, and edits it without disturbing the rest of a file.
package yamledit

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// The YAML is laid out here because the library's emitter cannot be told to fold
// prose, or to keep a short map on one line only while it fits.

const lineWidth = 100

// Document writes a map in block style.
func Document(n *source.Node) string {
	var w writer
	for _, field := range n.Fields {
		w.field(field, 0)
	}
	return w.String()
}

// Field writes one entry of a block map, indented by indent spaces.
func Field(field source.Field, indent int) string {
	var w writer
	w.field(field, indent)
	return w.String()
}

type writer struct{ strings.Builder }

func (w *writer) line(indent int, text string) {
	if text != "" {
		w.WriteString(strings.Repeat(" ", indent))
	}
	w.WriteString(text + "\n")
}

func (w *writer) field(field source.Field, indent int) {
	key := scalar(field.Name, false)
	const longestSimpleKey = 1000 // YAML's own limit is 1,024.
	if len(key) > longestSimpleKey {
		w.line(indent, "? "+key)
		key = ""
	}
	// Arguments read best one to a line.
	spread := slices.Contains([]string{"properties", "$defs", "input_schema", "output_schema", "upstreams"}, field.Name)
	w.value(key+":", field.Value, indent, spread)
}

// value writes a node after its lead: a key and colon, or a dash.
func (w *writer) value(lead string, n *source.Node, indent int, spread bool) {
	room := lineWidth - indent - utf8.RuneCountInString(lead) - 1
	if n.Kind == source.String {
		w.text(lead, n.Text, indent, room)
		return
	}
	if inline, ok := flow(n, room, 0); len(n.Items)+len(n.Fields) == 0 || ok && !spread {
		w.line(indent, lead+" "+inline)
		return
	}
	var inner writer
	for _, item := range n.Items {
		inner.value("-", item, indent+2, false)
	}
	for _, field := range n.Fields {
		inner.field(field, indent+2)
	}
	if lead == "-" {
		w.WriteString(strings.Repeat(" ", indent) + "- " + inner.String()[indent+2:])
		return
	}
	w.line(indent, lead)
	w.WriteString(inner.String())
}

// flow writes a node on one line, and reports whether that reads well: it fits,
// it is shallow, and it puts no prose in quotes.
func flow(n *source.Node, room, depth int) (string, bool) {
	var parts []string
	add := func(lead string, inner *source.Node) bool {
		text, ok := flow(inner, room, depth+1)
		parts, room = append(parts, lead+text), room-utf8.RuneCountInString(lead+text)-len(", ")
		return ok && room >= 0 && (len(inner.Fields) == 0 || depth == 0 && len(inner.Fields) == 1)
	}
	switch n.Kind {
	case source.Null:
		return "null", true
	case source.String:
		text := scalar(n.Text, true)
		return text, text == n.Text || !strings.ContainsAny(n.Text, " \n")
	case source.List:
		for _, item := range n.Items {
			if !add("", item) {
				return "", false
			}
		}
		return "[" + strings.Join(parts, ", ") + "]", true
	case source.Map:
		for _, field := range n.Fields {
			if field.Name == "properties" && len(field.Value.Fields) > 0 || !add(scalar(field.Name, true)+": ", field.Value) {
				return "", false
			}
		}
		return "{" + strings.Join(parts, ", ") + "}", true
	}
	return n.Text, true
}

func (w *writer) text(lead, text string, indent, room int) {
	body := strings.TrimSuffix(text, "\n")
	fits := text == "" || !strings.Contains(text, "\n") && (utf8.RuneCountInString(text) <= room || !strings.Contains(text, " "))
	width := max(lineWidth-indent-2, 40)
	switch {
	case fits || !suitsBlock(body) && utf8.RuneCountInString(text) <= room:
		w.line(indent, lead+" "+scalar(text, false))
	case suitsBlock(body):
		w.block(lead, text, indent, width)
	default:
		w.quoted(lead, text, indent, width)
	}
}

// quoted spreads long text that needs escapes over lines that end in a backslash.
func (w *writer) quoted(lead, text string, indent, width int) {
	var lines []string
	for line := range strings.Lines(text) {
		parts := wrap(line, width-2)
		for i, part := range parts {
			if i < len(parts)-1 {
				part += " "
			}
			escaped := strconv.Quote(part)
			escaped = escaped[1 : len(escaped)-1]
			if escaped[0] == ' ' {
				escaped = `\` + escaped
			}
			lines = append(lines, escaped)
		}
	}
	w.line(indent, lead)
	w.line(indent+2, `"`+strings.Join(lines, "\\\n"+strings.Repeat(" ", indent+2))+`"`)
}

func (w *writer) block(lead, text string, indent, width int) {
	body := strings.TrimSuffix(text, "\n")
	chomping := "-"
	if body != text {
		chomping = ""
	}
	lines := strings.Split(body, "\n")
	long, indented := false, false
	for _, line := range lines {
		long = long || len(wrap(line, width)) > 1
		indented = indented || strings.TrimLeft(line, " \t") != line
	}
	if len(lines) > 1 && (!long || indented) {
		w.line(indent, lead+" |"+chomping)
		for _, line := range lines {
			w.line(indent+2, line)
		}
		return
	}
	w.line(indent, lead+" >"+chomping)
	for i, line := range lines {
		if i > 0 {
			w.line(0, "") // In folded text, a line break is written as an empty line.
		}
		for _, part := range wrap(line, width) {
			w.line(indent+2, part)
		}
	}
}

// suitsBlock reports whether text can stand unquoted with nothing hidden: no
// invisible characters, and no spaces at the end of a line for an editor to trim.
func suitsBlock(text string) bool {
	hidden := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	return text != "" && text == strings.TrimSpace(text) && !strings.ContainsFunc(text, hidden) &&
		!strings.Contains(text, " \n") && !strings.Contains(text, "\t\n")
}

// wrap breaks a line at single spaces, which folding puts back.
func wrap(line string, width int) []string {
	var parts []string
	start, space, length := 0, 0, 0
	for at, r := range line {
		if r == ' ' && at > 0 && at+1 < len(line) && line[at-1] > ' ' && line[at+1] > ' ' {
			space = at
		}
		if length++; length > width && space > start {
			parts, start = append(parts, line[start:space]), space+1
			length = utf8.RuneCountInString(line[space:at])
		}
	}
	if start < len(line) {
		parts = append(parts, line[start:])
	}
	return parts
}

// notText matches what YAML 1.2 reads as another type, and also what 1.1 does,
// so that editors and scripts see the same values as Dogwood.
var notText = lazy.Regexp(`^(?i:~|null|true|false|yes|no|on|off|<<|=|[-+]?\.(inf|nan)|[-+]?0[xob][0-9a-f_]+|` +
	`[-+]?([0-9][0-9_:]*\.?[0-9_]*|\.[0-9_]+)(e[-+]?[0-9]+)?|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([t ]+[0-9]{1,2}:.*)?)$`)

// scalar writes text on one line, in quotes only if it needs them.
func scalar(text string, inFlow bool) string {
	printable := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
	plain := printable && text != "" && text == strings.TrimSpace(text) && !notText.MatchString(text) && !source.CurlyQuoted(text) &&
		!strings.ContainsAny(text[:1], "-?:,[]{}#&*!|>'\"%@`") && !strings.HasPrefix(text, "...") &&
		!strings.Contains(text, ": ") && !strings.Contains(text, " #") && !strings.HasSuffix(text, ":") &&
		(!inFlow || !strings.ContainsAny(text, ",[]{}?"))
	switch {
	case plain:
		return text
	case printable && strings.ContainsAny(text, `"\`):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // Each of Go's escapes is valid in YAML too.
}
