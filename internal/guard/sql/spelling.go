package sql

import (
	"slices"
	"strings"
)

// Spelling returns how Query.Tables spells the table that a text, such as a policy's,
// stands for. Capitals need quotes in SQL, so they are folded unless the text has
// quotes or the guard lists the table with them.
func (g *Guard) Spelling(text string) string {
	if strings.Contains(text, `""`) { // A quote inside a name, which splitName cannot read.
		return text
	}
	exact := splitName(text, false).resolved()
	listed := slices.ContainsFunc(g.tables, func(pattern name) bool {
		return exact.matches(pattern) && pattern.String() != strings.ToLower(pattern.String())
	})
	if listed {
		return exact.short()
	}
	return parseName(text).resolved().short()
}

// Allows reports whether a statement may use a table, given in its Spelling.
func (g *Guard) Allows(table string) bool {
	return g.checkTable(splitName(table, false).resolved()) == nil
}
