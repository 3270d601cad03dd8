package sql

import (
	"slices"
	"strings"
)

// Spelling returns how Query.Tables spells the table that a text, such as a policy's,
// stands for. In PostgreSQL capitals need quotes, so they are folded unless the text has
// quotes or the guard lists the table with them.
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
