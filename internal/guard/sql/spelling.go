package sql

import (
	"slices"
	"strings"
)

// Spelling converts a table's name, as written in a policy for example, to the form used in Query.Tables. In PostgreSQL
// capitals count only inside quotes, so they are folded unless the name is quoted or the guard lists the table with capitals.
func (g *Guard) Spelling(text string) string {
	if strings.Contains(text, `""`) { // A quote inside a name, which splitName cannot read.
		return text
	}
	d := g.dialect
	if exact := d.resolve(splitName(text, false)); g.listsWithCapitals(exact) {
		return d.spell(exact)
	}
	return d.spell(d.resolve(splitName(text, true)))
}

func (g *Guard) listsWithCapitals(table name) bool {
	return slices.ContainsFunc(g.tables, func(pattern name) bool { return table.matches(pattern) && pattern != pattern.lower() })
}

// Allows reports whether a statement may use a table, given in its Spelling.
func (g *Guard) Allows(table string) bool {
	d := g.dialect
	return g.allowsTable(d.resolve(splitName(table, false)), func(table, pattern name) bool {
		return table.matches(pattern) || !d.foldsUnquoted && table.matches(pattern.lower())
	})
}
