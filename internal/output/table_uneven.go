package output

import (
	"slices"
	"strings"
)

// This file continues a table past blank lines, notes and uneven rows.
// Ending the table there would leave the rest of a sensitive column unmasked.

// longestGap is how many lines that are not rows may lie between two rows.
const longestGap = 8

// nextUnder returns the next row of the table with this header. It returns a row with no cells at the end of the table.
func (t *textTable) nextUnder(header textRow) textRow {
	row := t.next()
	width := min(len(header.cells), 2)
	if len(row.cells) >= max(width, 1) || !t.hasSensitiveColumn(header) || t.isShort(header, row) {
		return row
	}
	ahead := *t
	for range longestGap {
		later := ahead.next()
		if len(later.cells) == 0 {
			ahead.at = min(ahead.at+len(t.lineOf(later))+1, len(t.text))
		} else if len(later.cells) >= width {
			if !t.isLike(header, later) || ahead.headsAnother(header, later) {
				break
			}
			t.at = ahead.at
			return later
		}
	}
	return row
}

// hasSensitiveColumn reports whether a row is a header with a column that may have to be hidden.
func (t *textTable) hasSensitiveColumn(header textRow) bool {
	return isNames(header.texts) && slices.ContainsFunc(header.texts, func(name string) bool { return t.isSensitiveLabel(name) || holdsValue(name) })
}

func isNames(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !isHeading(cell) })
}

// isShort reports whether a line is a row that has only its first cell.
func (t *textTable) isShort(header, row textRow) bool {
	return len(row.cells) == 1 && t.delimiter != aligned && !strings.ContainsAny(row.texts[0], " :`") && t.hasSensitiveColumn(header)
}

// isLike reports whether a line is formatted like the header, and not like a sentence.
func (t *textTable) isLike(header, row textRow) bool {
	above, line := t.lineOf(header), t.lineOf(row)
	switch {
	case len(header.cells) == 1 || len(row.cells) == 1:
		return !strings.ContainsAny(strings.TrimSpace(line), " :`")
	case t.delimiter == aligned:
		return len(row.cells) == len(header.cells)
	case t.delimiter == "," || t.delimiter == ";":
		return strings.Contains(above, t.delimiter+" ") || strings.Count(line, t.delimiter) > strings.Count(line, t.delimiter+" ")
	}
	return t.delimiter == "\t" || strings.HasPrefix(above, t.delimiter) == strings.HasPrefix(line, t.delimiter)
}

// headsAnother reports whether the row just read begins a new table. If that is unclear, the row is treated as data.
func (t textTable) headsAnother(header, row textRow) bool {
	if !isNames(row.texts) {
		return false
	}
	t.ruled = false
	below := t.next()
	return t.ruled || len(below.cells) == len(row.cells) && (len(row.cells) != len(header.cells) || slices.ContainsFunc(row.texts, t.isSensitiveLabel))
}

func (t *textTable) lineOf(row textRow) string {
	return t.text[row.line : row.line+indexOrEnd(t.text[row.line:], "\n")]
}
