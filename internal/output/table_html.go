package output

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

var (
	htmlTag  = lazy.Regexp(`(?i)<(/?)(table|tr|td|th)\b[^<>]*>`)
	innerTag = lazy.Regexp(`<[^<>]*>`)
)

// htmlCells is textCells for HTML tables. It matches tags itself, because an HTML parser would not give the offsets of cells.
func (f *Filter) htmlCells(text string) (cells []cell) {
	var header, row textRow
	endRow := func() {
		isHeader, isPair := false, true
		if header.cells == nil && row.cells != nil {
			isHeader, isPair = firstRow(row.texts, nil)
		}
		for i, c := range row.cells {
			if c.label = f.cellLabel(header.texts, row.texts, i); c.start < c.end && (isPair && !c.isTH || !isHeader) {
				cells = append(cells, c)
			}
		}
		if isHeader {
			header = row
		}
		row = textRow{}
	}
	var open *cell
	for _, tag := range htmlTag().FindAllStringSubmatchIndex(text, -1) {
		if open != nil { // Any of these tags ends a cell, whose own closing tag is optional.
			content := strings.TrimSpace(text[open.start:tag[0]])
			open.start = skipSpace(text[:tag[0]], open.start)
			open.end = open.start + len(content)
			row.cells, row.texts = append(row.cells, *open), append(row.texts, innerTag().ReplaceAllString(content, ""))
			open = nil
		}
		switch name := lower(text[tag[4]:tag[5]]); {
		case name == "table":
			endRow()
			header = textRow{}
		case name == "tr":
			endRow()
		case tag[2] == tag[3]:
			open = &cell{start: tag[1], isTH: name == "th"}
		}
	}
	return cells
}
