package output

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// enclosing is an object around the value being masked. It is read a second time
// only if something in it looks like a table or a pair.
type enclosing struct {
	start    jsonvalue.Reader
	searched bool
	columns  []string
	name     *string
}

// headerReach is how many objects may lie between a table's rows and its columns,
// as in {"manifest": {"schema": {"columns": […]}}, "result": {"rows": […]}}.
const headerReach = 3

// columns returns the names that the nearest enclosing object gives to a table's columns.
func (w *walker) columns() []string {
	for i := len(w.objects) - 1; i >= max(len(w.objects)-headerReach, 0); i-- {
		object := &w.objects[i]
		if !object.searched {
			r := object.start
			object.searched, object.columns = true, findColumns(&r, headerReach)
		}
		if object.columns != nil {
			return object.columns
		}
	}
	return nil
}

var columnsKey = lazy.Regexp(`(?i)col(?:umn|s$)|field|head|meta|schema|rowtype|names$|^keys$|^description$`)

func findColumns(r *jsonvalue.Reader, reach int) (columns []string) {
	for key := range r.Members() {
		switch {
		case columns != nil:
		case r.Peek() == '{' && reach > 1:
			columns = findColumns(r, reach-1)
		case r.Peek() == '[' && columnsKey().MatchString(key):
			for i := range r.Items() {
				if i < maxColumns {
					columns = append(columns, columnName(r))
				}
			}
		}
	}
	return columns
}

// columnName reads "name", {"name": "name", …} or ["name", …].
func columnName(r *jsonvalue.Reader) (name string) {
	switch r.Peek() {
	case '{':
		for key := range r.Members() {
			if key = squeezed(key); key == "name" || name == "" && key != "type" && (isNameKey(key) || key == "title" || key == "text") {
				name = textOf(r.Next())
			}
		}
	case '[':
		for i := range r.Items() {
			if i == 0 {
				name = textOf(r.Next())
			}
		}
	default:
		name = textOf(r.Next())
	}
	return name
}

// rowAt returns the text of each cell of the row that comes next, or nil if it is not a row.
// A row is a list, or an object around one, as in BigQuery's {"f": [{"v": 1}]}.
func rowAt(r jsonvalue.Reader) (cells []string) {
	for key := range r.Members() {
		if !isRowKey(key) {
			return nil
		}
		break
	}
	for i := range r.Items() {
		if i < maxColumns {
			cells = append(cells, cellText(&r))
		}
	}
	return cells
}

var isRowKey = oneOf("f Data row cells values c")

func cellText(r *jsonvalue.Reader) (text string) {
	if r.Peek() != '{' {
		return textOf(r.Next())
	}
	for key := range r.Members() {
		if holdsValue(key) {
			text = textOf(r.Next())
		}
	}
	return text
}

// list masks a list. If its items are rows, each cell is masked as a field of its column's name.
func (w *walker) list(label string) {
	var columns []string
	start := w.reader
	for i := range w.reader.Items() {
		row := rowAt(w.reader)
		if row == nil {
			w.value(label)
			continue
		}
		if i == 0 {
			columns = w.columns()
			isHeader, isPair := firstRow(row, secondRow(start))
			// Some servers list the columns, and repeat them as the first row.
			if slices.Equal(columns, row) || isHeader && len(columns) < len(row) {
				if columns = row; !isPair {
					w.value("")
					continue
				}
				w.row(nil, row, label)
				continue
			}
		}
		w.row(columns, row, label)
	}
}

func secondRow(r jsonvalue.Reader) []string {
	for i := range r.Items() {
		if i == 1 {
			return rowAt(r)
		}
	}
	return nil
}

func (w *walker) row(columns, row []string, label string) {
	cells := func(label string) {
		for i := range w.reader.Items() {
			w.cell(w.cellLabel(columns, row, i), label)
		}
	}
	if w.reader.Peek() == '[' {
		cells(label)
		return
	}
	w.object(label, cells)
}

// cell masks the next value. Its label is name, from a column or a pair, or the enclosing label if name is blank.
func (w *walker) cell(name, around string) {
	if kept, sensitive := w.column(name); sensitive && w.reader.Peek() != 'n' {
		w.hide(w.reader.Next(), kept)
	} else if strings.TrimSpace(name) != "" {
		w.value(name)
	} else {
		w.value(around)
	}
}

// pairName returns the name in the current object, if it is a pair such as {"name": …, "value": …}.
func (w *walker) pairName() (name string) {
	object := &w.objects[len(w.objects)-1]
	if object.name != nil {
		return *object.name
	}
	object.name = &name
	r := object.start
	for key := range r.Members() {
		if r.Peek() == '"' && len(key) <= maxLabel && isNameKey(squeezed(key)) {
			if text := textOf(r.Next()); name == "" || w.isSensitiveLabel(text) {
				name = text
			}
		}
	}
	return name
}

// embeddedJSON masks each JSON object or list that stands within other text, as in a
// Markdown code block, so that its tables and pairs are found.
func (m *masker) embeddedJSON(text string) string {
	var edits []span
	for at := 0; ; {
		found := strings.IndexAny(text[at:], "{[")
		if found < 0 {
			return replace(text, edits)
		}
		at += found
		r := jsonvalue.NewReader(text[at:])
		json := r.Next().JSON // If the text is not valid JSON, this is its longest valid prefix.
		if strings.Contains(json, `"`) && jsonvalue.Readable(json) {
			if masked := m.nested(json); masked != json {
				edits = append(edits, span{start: at, end: at + len(json), with: masked})
			}
		}
		at += max(len(json), 1)
	}
}
