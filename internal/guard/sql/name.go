package sql

import (
	"path"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

const (
	defaultSchema = "public"
	catalogSchema = "pg_catalog"
)

// name is that of a table, function, operator or type, already folded.
type name struct{ schema, object string }

// parseName reads a name from the configuration.
func parseName(text string) name { return splitName(text, true) }

func splitName(text string, fold bool) name {
	var schema string
	var object []byte
	quoted := false
	for _, c := range []byte(strings.TrimSpace(text)) {
		switch {
		case c == '"':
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

// nameOf reads a dotted name from the tree. A database name is dropped, since
// PostgreSQL accepts only the current one.
func nameOf(parts []*pg.Node) name {
	var n name
	for _, part := range parts {
		n = name{n.object, part.GetString_().GetSval()}
	}
	return n
}

// resolved fills in the schema as the default search path would.
func (n name) resolved() name {
	switch {
	case n.schema != "":
	case strings.HasPrefix(n.object, "pg_"):
		n.schema = catalogSchema
	default:
		n.schema = defaultSchema
	}
	return n
}

// matches compares resolved names. A malformed glob matches nothing.
func (n name) matches(pattern name) bool {
	schema, _ := path.Match(pattern.schema, n.schema)
	object, _ := path.Match(pattern.object, n.object)
	return schema && object
}

// short leaves out a schema that goes without saying.
func (n name) short() string {
	if bare := (name{object: n.object}); bare.resolved() == n {
		n = bare
	}
	return n.String()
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
