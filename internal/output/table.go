package output

import (
	"slices"
	"strings"
	"unicode"
)

// maxColumns bounds the cells of a row that are read ahead.
const maxColumns = 4096

var (
	isNameKey  = oneOf("name key field label attribute property column header parameter param setting variable type id fieldname columnname variablename attributename propertyname parameterkey outputkey")
	isValueKey = oneOf("v val values text answer")
)

// holdsValue reports whether a key or a column has a generic name such as "value", so that a neighbouring field says what the value is.
func holdsValue(key string) bool {
	const suffix = "value"
	return strings.EqualFold(key[max(len(key)-len(suffix), 0):], suffix) || len(key) <= len("values") && isValueKey(lower(key))
}

// isHeading reports whether a cell could name a column.
func isHeading(cell string) bool {
	const year = len("2026")
	count := len(strings.Map(keepDigit, cell))
	return len(cell) <= maxLabel && !strings.ContainsAny(cell, "={}[];@") && count <= year &&
		(cell == "" || count == year || strings.IndexFunc(cell, unicode.IsLetter) >= 0)
}

// isSensitiveLabel reports whether the value under a label must be hidden.
func (f *Filter) isSensitiveLabel(label string) bool {
	_, sensitive := f.column(label)
	return sensitive || f.kinds&secret != 0 && credentialNamed(label) != noCredential
}

// column reports whether the name of a column or a pair is that of a sensitive field.
// A table is flat, so only the last part of a dotted name is compared, both for the field's path and for a label such as users.phone.
func (f *Filter) column(label string) (kept keep, sensitive bool) {
	if len(f.fields) == 0 || len(label) > maxLabel {
		return kept, false
	}
	name := squeezed(label[strings.LastIndexByte(label, '.')+1:])
	return f.leastKept(func(field *field) bool { return name != "" && name == field.squeezed })
}

// tableCells returns the cells of all the tables in text, in order.
func (f *Filter) tableCells(text string) []cell {
	cells, others := f.textCells(text), f.printedCells(text)
	if strings.Contains(text, "<td") || strings.Contains(text, "<TD") {
		others = append(others, f.htmlCells(text)...)
	}
	if len(others) > 0 {
		cells = append(cells, others...)
		slices.SortFunc(cells, func(a, b cell) int { return a.start - b.start })
	}
	return cells
}

// cellLabel returns the label of a row's cell.
// That is its column's name, unless another cell of the row names it, as in a table of names and values.
func (f *Filter) cellLabel(columns, row []string, at int) string {
	column := ""
	if at < len(columns) {
		column = columns[at]
	}
	if len(row) == 2 && at == 1 && isHeading(row[0]) && f.isSensitiveLabel(row[0]) {
		return row[0]
	}
	if holdsValue(column) {
		for i, name := range columns[:min(len(columns), len(row))] {
			if isNameKey(squeezed(name)) && f.isSensitiveLabel(row[i]) {
				return row[i]
			}
		}
	}
	return column
}

// firstRow reports whether a table's first row may be a header, and whether it may be a name and a value.
// Both can be true, as for the rows [passport, unknown], [name, Ann].
func firstRow(first, second []string) (isHeader, isPair bool) {
	isHeader = isNames(first)
	if len(first) != 2 {
		return isHeader, false
	}
	isName := func(cell string) bool { return isHeading(cell) && !strings.ContainsAny(cell, digits) }
	return isHeader, !isName(first[1]) || len(second) == 0 || isName(second[0]) && !isName(second[len(second)-1])
}
