package output

import (
	"slices"
	"strings"
)

// cell is a value in a table that is written as text.
type cell struct {
	start, end int
	label      string
	isTH       bool // it is an HTML table's heading
}

// aligned is the delimiter of tables whose columns are lined up with spaces.
const aligned = "  "

var delimiters = []string{"|", "│", "\t", ",", ";", aligned}

// textCells returns the cells, with their labels, of the CSV, TSV, Markdown and space-aligned tables in text.
func (f *Filter) textCells(text string) (cells []cell) {
	for at := 0; at < len(text); {
		end := at + indexOrEnd(text[at:], "\n")
		line, next := text[at:end], end+1
		for _, delimiter := range delimiters {
			if strings.HasPrefix(line, "('") { // a printed tuple
				break
			}
			if !strings.Contains(strings.TrimSpace(line), delimiter) && (delimiter != "," || !f.headsOneColumn(text, at, end)) {
				continue
			}
			t := textTable{Filter: f, text: text, delimiter: delimiter, at: at}
			if found, isTable := t.read(); isTable {
				cells, next = append(cells, found...), t.at
				break
			}
		}
		at = next
	}
	return cells
}

// headsOneColumn reports whether a line is a sensitive field's name, above its values.
func (f *Filter) headsOneColumn(text string, start, end int) bool {
	if start > 0 && !strings.HasPrefix(text[end:], "\n--") {
		return false
	}
	name := strings.Trim(text[start:end], " \r\"\ufeff")
	_, sensitive := f.column(name)
	return sensitive && !strings.ContainsAny(name, ":=#<")
}

// textTable reads the lines of one table.
type textTable struct {
	*Filter
	text      string
	delimiter string
	at        int  // the start of the next line
	ruled     bool // a rule such as |---|---| has been read
}

type textRow struct {
	line  int
	cells []cell
	texts []string
}

func (t *textTable) read() (cells []cell, isTable bool) {
	first := t.next()
	if t.ruled || len(first.cells) == 0 {
		return nil, false
	}
	afterFirst := t.at
	row := t.nextUnder(first)
	if !t.begins(first, row) {
		return nil, false
	}
	isHeader, isPair := firstRow(first.texts, row.texts)
	if isPair && !t.ruled {
		cells = t.label(cells, textRow{}, first)
	}
	if !isHeader && !t.ruled {
		if len(first.cells) != 2 {
			t.at = afterFirst
			return nil, false
		}
		first = textRow{}
	}
	for ; len(row.cells) >= min(max(len(first.cells), 1), 2) || t.isShort(first, row); row = t.nextUnder(first) {
		cells = t.label(cells, first, row)
	}
	t.at = row.line
	return cells, true
}

// begins reports whether two lines are the start of a table, rather than prose or code.
func (t *textTable) begins(first, second textRow) bool {
	header := strings.TrimRight(t.lineOf(first), "\r")
	switch t.delimiter {
	case aligned:
		return len(second.cells) >= 2 && slices.ContainsFunc(first.texts, func(name string) bool { _, is := t.column(name); return is })
	case ",", ";":
		// Prose has a space after each comma. A header like that counts only if the next line has such spaces too.
		spaced := t.delimiter + " "
		if strings.Contains(header, spaced) && (len(t.fields) == 0 || !strings.Contains(t.text[second.line:t.at], spaced)) {
			return false
		}
		if strings.HasSuffix(header, t.delimiter) && len(first.cells) == 2 {
			return false
		}
		if !strings.Contains(header, spaced) && len(second.cells) >= 2 { // A row may leave out its last cells.
			return len(second.cells) <= len(first.cells) || t.hasSensitiveColumn(first)
		}
	case "|": // Source code has lines with | too, but only a table has a rule under its first line.
		if len(t.fields) == 0 {
			return t.ruled
		}
	case "\t":
		if strings.HasPrefix(header, "\t") && len(t.fields) == 0 {
			return false
		}
	}
	return len(first.cells) == len(second.cells) || t.ruled || len(second.cells) > 0 && t.hasSensitiveColumn(first) && t.isLike(first, second)
}

func (t *textTable) label(cells []cell, header, row textRow) []cell {
	const mostExtra = 16
	extra := min(len(row.cells)-len(header.cells), mostExtra)
	for i, c := range row.cells {
		column := i
		if t.delimiter == aligned && len(row.cells) != len(header.cells) {
			// An empty cell leaves only spaces, so the column is found from the heading above the cell.
			column = slices.IndexFunc(header.cells, func(h cell) bool { return h.start-header.line < c.end-row.line && c.start-row.line < h.end-header.line })
		}
		if column >= 0 && c.start < c.end {
			c.label = t.cellLabel(header.texts, row.texts, column)
			// A delimiter within a value pushes the cells after it to the right.
			for from := column - 1; t.delimiter != aligned && from >= max(column-extra, 0) && !t.isSensitiveLabel(c.label); from-- {
				if from < len(header.texts) && t.isSensitiveLabel(header.texts[from]) {
					c.label = header.texts[from]
				}
			}
			cells = append(cells, c)
		}
	}
	return cells
}

// next splits the next line that is not a rule. A blank line has no cells.
func (t *textTable) next() (row textRow) {
	for {
		row.line = t.at
		line := t.text[t.at : t.at+indexOrEnd(t.text[t.at:], "\n")]
		if strings.TrimSpace(line) == "" {
			return row
		}
		if strings.Trim(line, "-=:+| \r─┼├┤┬┴┌┐└┘│") != "" || !strings.ContainsAny(line, "-=─") {
			break
		}
		t.at, t.ruled = min(t.at+len(line)+1, len(t.text)), true
	}
	for more := true; more && len(row.cells) < maxColumns; {
		var c cell
		c, more = t.cell()
		if c.start < c.end || t.delimiter != aligned {
			row.cells, row.texts = append(row.cells, c), append(row.texts, strings.Trim(t.text[c.start:c.end], "*`\ufeff"))
		}
	}
	if last := len(row.cells) - 1; (t.delimiter == "|" || t.delimiter == "│") && last > 1 && row.texts[0] == "" && row.texts[last] == "" {
		row.cells, row.texts = row.cells[1:last], row.texts[1:last] // the table's borders
	}
	return row
}

// cell reads up to the next delimiter, and says whether the line goes on.
func (t *textTable) cell() (c cell, more bool) {
	text := t.text
	c.start = skipAny(text, t.at, " \ufeff")
	at := c.start
	closing := -1
	if byteAt(text, at) == '"' && t.delimiter != "|" {
		if closing = csvClosingQuote(text, at); closing >= 0 {
			at = closing
		}
	}
	for at < len(text) && text[at] != '\n' && (!strings.HasPrefix(text[at:], t.delimiter) || t.delimiter == "|" && byteAt(text, at-1) == '\\') {
		at++
	}
	c.end = c.start + len(strings.TrimRight(text[c.start:at], " \r"))
	if closing == c.end-1 && closing > c.start {
		c.start, c.end = c.start+1, closing
	}
	if more = strings.HasPrefix(text[at:], t.delimiter); more {
		t.at = at + len(t.delimiter)
	} else {
		t.at = min(at+1, len(text))
	}
	return c, more
}

// csvClosingQuote finds the end of a quoted cell, in which a quote is doubled, or returns -1.
func csvClosingQuote(text string, open int) int {
	for at := open + 1; at < min(len(text), open+longestValue); at++ {
		if text[at] == '"' {
			if byteAt(text, at+1) != '"' {
				return at
			}
			at++
		}
	}
	return -1
}

// findInCells appends the cells that their labels say to hide.
func (f *Filter) findInCells(spans []span, text string, cells []cell) []span {
	for _, c := range cells {
		value := text[c.start:c.end]
		if kept, sensitive := f.column(c.label); sensitive {
			if with := kept.mask(value); with != value && !isNull(value) {
				spans = append(spans, span{start: c.start, end: c.end, with: with})
			}
		} else if f.kinds&secret != 0 && credentialNamed(c.label).isSecret(c.label, strings.Trim(value, "`")) && !isSentence(value) {
			spans = append(spans, span{start: c.start, end: c.end, kind: secret})
		}
	}
	return spans
}

// isSentence reports whether a cell is a description, as in a manual's table of settings, and not a password.
func isSentence(cell string) bool {
	return strings.Contains(cell, " ") && cell[0]-'A' < 26 && isWords(cell) && readsAsName(cell)
}
