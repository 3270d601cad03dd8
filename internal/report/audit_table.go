package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/audit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// auditCell is a cell as people read it: text without its quotes, anything else as JSON.
func auditCell(cell jsonvalue.Raw, null string) string {
	if cell.Kind() == 'n' {
		return null
	}
	if text, isText := jsonvalue.Unquote(cell); isText {
		return text
	}
	return string(cell)
}

// textGrid lines up cells in columns. The cells must already have been through Safe.
type textGrid struct {
	widths []int
	right  []bool
}

// measure widens the columns to fit the rows. A column stops at 80, so that one long cell does not widen every line.
func (g *textGrid) measure(rows ...[]string) {
	for _, row := range rows {
		for i, cell := range row {
			g.widths[i] = max(g.widths[i], min(columns(cell), 80))
		}
	}
}

func (g *textGrid) line(row []string) string {
	var line strings.Builder
	for i, cell := range row {
		padding := strings.Repeat(" ", max(0, g.widths[i]-columns(cell)))
		if g.right[i] {
			cell, padding = padding, cell
		}
		line.WriteString(cell + padding + "  ")
	}
	return strings.TrimRight(line.String(), " ")
}

// AuditTable writes a query's answer in columns, as wide as its first rows need.
func AuditTable(p *Printer, table *audit.Table) error {
	grid := textGrid{make([]int, len(table.Columns)), make([]bool, len(table.Columns))}
	header := make([]string, len(table.Columns))
	for i, name := range table.Columns {
		header[i] = Safe(name)
	}
	var waiting [][]string
	flush := func() {
		if header != nil {
			grid.measure(append(waiting, header)...)
			p.Linef("%s", p.paint(strong, grid.line(header)))
		}
		for _, row := range waiting {
			p.Linef("%s", grid.line(row))
		}
		header, waiting = nil, waiting[:0]
	}
	for cells, err := range table.Rows {
		if err != nil {
			return err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = Safe(auditCell(cell, "NULL"))
			grid.right[i] = grid.right[i] || header != nil && cell.Kind() == '0'
		}
		if waiting = append(waiting, row); len(waiting) == 1000 {
			flush()
		}
	}
	flush()
	return p.Flush()
}

// AuditTableJSON writes a query's answer as an array with an object on each line.
func AuditTableJSON(p *Printer, table *audit.Table) error {
	_, err := auditJSON(p, table.Rows, true, func(row []jsonvalue.Raw) ([]byte, error) { return table.Object(row), nil })
	return err
}

// AuditRecords writes records as JSON Lines, or as one array, and counts them.
func AuditRecords(p *Printer, records audit.Records, asArray bool) (count int, err error) {
	return auditJSON(p, records, asArray, (*trace.Record).Marshal)
}

func auditJSON[T any](p *Printer, items iter.Seq2[T, error], asArray bool, encode func(T) ([]byte, error)) (count int, _ error) {
	before, after, end := "", "\n", ""
	if asArray {
		before, after, end = "[\n  ", "", "[]\n"
	}
	for item, err := range items {
		var line []byte
		if err == nil {
			line, err = encode(item)
		}
		if err != nil {
			return count, err
		}
		_, _ = fmt.Fprintf(p, "%s%s%s", before, line, after) // Flush reports a failure.
		if count++; asArray {
			before, end = ",\n  ", "\n]\n"
		}
	}
	_, _ = io.WriteString(p, end)
	return count, p.Flush()
}

// AuditTableCSV writes a query's answer for a spreadsheet. On a terminal, control
// characters are escaped too.
func AuditTableCSV(p *Printer, table *audit.Table, terminal bool) error {
	out := csv.NewWriter(p)
	text := func(cell string) string {
		if terminal {
			cell = Safe(cell)
		}
		return escapeFormula(cell)
	}
	row := make([]string, len(table.Columns))
	for i, name := range table.Columns {
		row[i] = text(name)
	}
	_ = out.Write(row) // The writer keeps an error, and the next write or the flush returns it.
	for cells, err := range table.Rows {
		if err != nil {
			return err
		}
		for i, cell := range cells {
			if row[i] = auditCell(cell, ""); cell.Kind() != '0' {
				row[i] = text(row[i])
			}
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return cmp.Or(out.Error(), p.Flush())
}

// escapeFormula puts an apostrophe before text that a spreadsheet would run as a formula. Some spreadsheets trim a
// cell first, and some also accept the full-width signs.
func escapeFormula(cell string) string {
	visible := strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	if strings.IndexAny(visible, "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}
