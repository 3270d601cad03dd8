package sql

import (
	"path"
	"strings"
)

// name is that of a table, function, operator or type.
type name struct{ schema, object string }

// splitName reads a name from the configuration. With fold, capitals outside quotes become lower case.
func splitName(text string, fold bool) name {
	var schema string
	var object []byte
	quoted := false
	for _, c := range []byte(strings.TrimSpace(text)) {
		switch {
		case c == '"' || c == '`':
			quoted = !quoted
		case c == '.' && !quoted:
			schema, object = string(object), nil
		case c >= 'A' && c <= 'Z' && fold && !quoted:
			object = append(object, c-'A'+'a')
		default:
			object = append(object, c)
		}
	}
	return name{schema, string(object)}
}

// matches compares resolved names. A malformed glob matches nothing.
func (n name) matches(pattern name) bool {
	schema, _ := path.Match(pattern.schema, n.schema)
	object, _ := path.Match(pattern.object, n.object)
	return schema && object
}

func (n name) String() string {
	if n.schema == "" {
		return unambiguous(n.object)
	}
	return unambiguous(n.schema) + "." + unambiguous(n.object)
}

// unambiguous keeps a table called "a.b" apart from b in schema a.
func unambiguous(part string) string {
	if strings.ContainsAny(part, `."`) {
		return `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return part
}

// lower folds ASCII letters only, as SQLite and PostgreSQL do.
func (n name) lower() name {
	fold := func(c rune) rune {
		if c >= 'A' && c <= 'Z' {
			return c - 'A' + 'a'
		}
		return c
	}
	return name{strings.Map(fold, n.schema), strings.Map(fold, n.object)}
}
