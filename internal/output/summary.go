package output

import (
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// Summary describes the shape of a result without its values: a list's length and first three types, or an object's field names.
// Call it on a masked document, because keys can be sensitive too.
func (d *Document) Summary() string {
	text, isText := d.Text()
	switch {
	case !isText:
		return shape(borrow(d.JSON))
	case holdsJSON(text):
		return "text holding " + shape(text)
	}
	return "string of " + wording.Count(utf8.RuneCountInString(text), "character")
}

func shape(json string) string {
	const maxTypes, maxNames, maxName = 3, 20, 40
	var shown []string
	r := jsonvalue.NewReader(json)
	summary, count := typeName(r.Peek()), 0
	switch r.Peek() {
	case '[':
		for range r.Items() {
			if count++; count <= maxTypes {
				shown = append(shown, typeName(r.Peek()))
			}
		}
		summary += " of " + wording.Count(count, "item")
	case '{':
		for key := range r.Members() {
			if len(key) > maxName {
				key = prefix(key, maxName) + ellipsis
			}
			if count++; count <= maxNames {
				shown = append(shown, key)
			}
		}
		summary += " with " + wording.Count(count, "field")
	}
	if count > len(shown) {
		shown = append(shown, ellipsis)
	}
	if count > 0 {
		summary += ": " + strings.Join(shown, ", ")
	}
	return summary
}

func typeName(first byte) string {
	switch first {
	case '{':
		return "object"
	case '[':
		return "list"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}
