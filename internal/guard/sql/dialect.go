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
	// bareNameMayMatch says that shop.orders may be the table that orders is, as the text
	// does not tell which database is the current one.
	bareNameMayMatch bool

	// functions work on their arguments alone, and need not be listed.
	functions     map[string]bool
	builtInSchema string
	// runsSQL accepts functions that are refused even if listed; writes, those that then count as a write.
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

// short leaves out a schema that goes without saying.
func (d *dialect) short(n name) string {
	if bare := (name{object: n.object}); d.resolve(bare) == n {
		n = bare
	}
	return n.String()
}

// spell writes a table for policies. MySQL ignores case on some systems, so a forbid must too.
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
