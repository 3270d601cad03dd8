package sql

import (
	"slices"
	"strings"
)

// Dialects are the values of Config.Dialect.
var Dialects = []string{"postgres", "mysql", "sqlite"}

// dialect is how one database reads SQL.
type dialect struct {
	read func(r *reading, text string)

	// resolve gives one form to all the ways of writing a table's name.
	resolve   func(name) name
	isCatalog func(name) bool
	// foldsUnquoted is PostgreSQL's rule, by which capitals count only inside quotes.
	foldsUnquoted bool
	// bareNameMayMatch is true if shop.orders and orders may be the same table,
	// because the SQL text does not say which database is the current one.
	bareNameMayMatch bool

	// functions holds the built-in functions that depend only on their arguments. They are allowed without being listed.
	functions     map[string]bool
	builtInSchema string
	// runsSQL matches the functions that are refused even if they are listed. writes matches those that count as a write.
	runsSQL, writes func(function string) bool
}

func dialectNamed(text string) *dialect {
	switch text {
	case "postgres":
		return postgres
	case "mysql":
		return mysql
	case "sqlite":
		return sqlite
	}
	return unstated
}

// short writes a name without its schema if that is the default one.
func (d *dialect) short(n name) string {
	if bare := (name{object: n.object}); d.resolve(bare) == n {
		n = bare
	}
	return n.String()
}

// spell writes a table's name as policies see it.
// MySQL ignores case on some systems, so the name is lower-cased to keep a forbid from being bypassed.
func (d *dialect) spell(n name) string {
	if !d.foldsUnquoted {
		return strings.ToLower(d.short(n))
	}
	return d.short(n)
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

func oneOf(words ...string) func(string) bool {
	return func(word string) bool { return slices.Contains(words, word) }
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
