package output

import (
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// Summary describes the shape of a result and none of its values: a list's
// length and first three types, or an object's field names. Give it the masked
// result, because keys can be sensitive too.
func Summary(result jsonvalue.Raw) string {
	text := borrow(result)
	if !wellFormed(text) {
		return ""
	}
	at := skipSpace(text, 0)
	if text[at] != '"' {
		return shape(text, at)
	}
	if text = stringAt(text, at); holdsJSON(text) {
		return "text holding " + shape(text, skipSpace(text, 0))
	}
	return "string of " + wording.Count(utf8.RuneCountInString(text), "character")
}

func shape(text string, at int) string {
	const maxTypes, maxNames, maxName = 3, 20, 40
	var shown []string
	count := 0
	for key, value := range children(text, at) {
		switch count++; {
		case text[at] == '[' && count <= maxTypes:
			shown = append(shown, typeName(text[value]))
		case text[at] == '{' && count <= maxNames:
			if len(key) > maxName {
				key = prefix(key, maxName) + ellipsis
			}
			shown = append(shown, key)
		}
	}
	summary := typeName(text[at])
	switch text[at] {
	case '[':
		summary += " of " + wording.Count(count, "item")
	case '{':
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
