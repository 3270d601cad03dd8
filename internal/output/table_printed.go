package output

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// nextRow matches from the end of a printed row to the bracket that opens the next. After
// the header, that may be in another list: {'columns': ['a'], 'rows': [('b',)]}.
var (
	nextRow      = lazy.Regexp(`^,?\s*[(\[]`)
	firstDataRow = lazy.Regexp(`^,?\s*(?:'?(?i:rows|data|values|results?|records)'?[:=]\s*)?[(\[]?\s*[(\[]`)
)

// printedCells is textCells for rows that Python printed as tuples or lists.
func (f *Filter) printedCells(text string) (cells []cell) {
	done := 0
	for _, at := range occurrences(text, []string{"('", "['"}) {
		// After a name, the bracket is that of a call or an index.
		if before := byteAt(text, at-1); at < done || isAlnum(before) || before == '_' {
			continue
		}
		_, named := f.column(text[at+2 : at+2+indexOrEnd(prefix(text[at+2:], maxLabel), "'")])
		first, end := printedRow(text, at, named)
		if !slices.ContainsFunc(first.texts, f.isSensitiveLabel) {
			continue
		}
		done = end
		row, end := printedRowAfter(text, end, firstDataRow().FindString(prefix(text[end:], maxLabel)))
		isHeader, isPair := firstRow(first.texts, row.texts)
		// Without more rows, a tuple such as ('passport', 'name') is a list of names and not a pair.
		if isPair && named && (row.cells != nil || !isHeader || strings.ContainsAny(first.texts[1], digits)) {
			first.cells[1].label = first.texts[0]
			cells = append(cells, first.cells[1])
		}
		// Source code has lists of tuples too. Unless the contract names sensitive fields, the next row must be as wide as the header.
		if !isHeader || len(f.fields) == 0 && len(row.cells) != len(first.cells) {
			continue
		}
		for ; row.cells != nil; row, end = printedRowAfter(text, end, nextRow().FindString(prefix(text[end:], maxLabel))) {
			for i, c := range row.cells {
				c.label = f.cellLabel(first.texts, row.texts, i)
				cells = append(cells, c)
			}
			done = end
		}
	}
	return slices.DeleteFunc(cells, func(c cell) bool { return c.start >= c.end })
}

func printedRowAfter(text string, at int, gap string) (row textRow, end int) {
	if gap == "" {
		return row, at
	}
	return printedRow(text, at+len(gap)-1, true)
}

// printedRow reads the row whose bracket is at open. Unless it may nest, as in
// Decimal('1.5'), another bracket within it means that it is no row.
func printedRow(text string, open int, nests bool) (row textRow, end int) {
	text = text[:min(len(text), open+longestValue)]
	for at := skipSpace(text, open+1); at < len(text); at = skipSpace(text, at+1) {
		c := cell{start: at, end: -1}
		for ; at < len(text) && strings.IndexByte(",)]", text[at]) < 0; at++ {
			switch text[at] {
			case '\'', '"':
				c.start, c.end = at+1, closingQuote(text, at)
				at = c.end
			case '(', '[', '{':
				if !nests {
					return textRow{}, at
				}
				at = skipBracketed(text, at) - 1
			}
		}
		if at = min(at, len(text)); c.end < 0 {
			c.end = c.start + len(strings.TrimSpace(text[c.start:at]))
		}
		if c.start < at { // A trailing comma is not followed by a cell.
			row.cells, row.texts = append(row.cells, c), append(row.texts, text[c.start:c.end])
		}
		if byteAt(text, at) != ',' {
			return row, min(at+1, len(text))
		}
	}
	return row, len(text)
}
