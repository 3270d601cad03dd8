// Package sql works out what a SQL text reads and writes, with a parser of the
// database's dialect. Whatever it does not understand, it refuses.
package sql

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Config is one tool's SQL settings. Names are written as they are in the dialect's SQL.
type Config struct {
	// Dialect is one of Dialects. Without one, the text is read as PostgreSQL, and
	// refused if another database would read it differently.
	Dialect string
	// Tables holds names or schema.name, with globs. Nil allows any table outside the system catalogues.
	Tables []string
	// Functions adds to the default functions, operators and types.
	Functions []string
	ReadOnly  bool
}

// Guard checks statements against one Config. It is safe for concurrent use.
type Guard struct {
	dialect   *dialect
	readOnly  bool
	tables    []name // nil: any
	functions []name
}

// New prepares a guard.
func New(config Config) *Guard {
	g := &Guard{dialect: dialectNamed(config.Dialect), readOnly: config.ReadOnly}
	if config.Tables != nil {
		g.tables = make([]name, len(config.Tables))
	}
	for i, table := range config.Tables {
		g.tables[i] = g.dialect.resolve(splitName(table, g.dialect.foldsUnquoted))
	}
	for _, function := range config.Functions {
		g.functions = append(g.functions, splitName(function, true))
	}
	return g
}

// Query is what a statement does.
type Query struct {
	// Writes is set by any change and any lock.
	Writes bool
	// Tables is sorted, and has each table in its Spelling.
	Tables []string
}

// Refusal says why a statement may not run.
type Refusal struct {
	// Fix is written for a model. It starts with what to do, and may name a
	// table or a function but quotes no literal.
	Fix string
}

const (
	maxBytes = 256 << 10
	// maxFix leaves room for a contract's fallback in a refusal.
	maxFix = 299
)

func refuse(format string, args ...any) *Refusal {
	fix := fmt.Sprintf(format, args...)
	if len(fix) > maxFix {
		fix = strings.ToValidUTF8(fix[:maxFix-len("…")], "") + "…"
	}
	return &Refusal{Fix: fix}
}

// Check returns what a text does, or why it is refused.
func (g *Guard) Check(text string) (Query, *Refusal) {
	switch {
	case len(text) > maxBytes:
		return Query{}, refuse("Shorten the SQL: the limit is %d KiB.", maxBytes>>10)
	case strings.IndexByte(text, 0) >= 0: // A parser would stop at the NUL, and a driver might not.
		return Query{}, refuse("Remove the NUL character from the SQL.")
	case !utf8.ValidString(text):
		return Query{}, refuse("Send the SQL as valid UTF-8.")
	}
	r := g.read(text)
	query := Query{Writes: r.writes}
	for _, table := range r.tables {
		query.Tables = append(query.Tables, g.dialect.spell(table))
		switch {
		case g.dialect.isCatalog(table):
			if r.writes { // UPDATE pg_settings changes how the server reads the next statement.
				r.fail(refuse("Use the system catalogue %s only in a plain SELECT.", g.dialect.short(table)))
			}
		case g.dialect.bareNameMayMatch:
			query.Tables = append(query.Tables, g.dialect.spell(name{object: table.object}))
		}
	}
	if r.refusal != nil {
		return Query{}, r.refusal
	}
	slices.Sort(query.Tables)
	query.Tables = slices.Compact(query.Tables)
	return query, nil
}

func (g *Guard) read(text string) *reading {
	r := &reading{guard: g}
	g.dialect.read(r, text)
	return r
}

// allowsTable reports whether a table, or every table that a glob matches, is allowed.
// System catalogues hold samples of other tables' rows, so a catalogue is allowed only by an entry that itself names a catalogue.
func (g *Guard) allowsTable(table name, covers func(table, pattern name) bool) bool {
	catalog := g.dialect.isCatalog(table)
	return g.tables == nil && !catalog || slices.ContainsFunc(g.tables, func(pattern name) bool {
		return covers(table, pattern) && (!catalog || g.dialect.isCatalog(pattern))
	})
}

func (g *Guard) checkTable(table name) *Refusal {
	short := g.dialect.short
	switch {
	case g.allowsTable(table, name.matches):
		return nil
	case g.tables == nil || slices.ContainsFunc(g.tables, table.matches):
		return refuse("Use the database's own tables. The system catalogue %s is not allowed.", short(table))
	case len(g.tables) == 0:
		return refuse("Remove the table %s: this tool may use no table.", short(table))
	}
	const room = 110
	list := short(g.tables[0])
	for _, allowed := range g.tables[1:] {
		if len(list)+len(short(allowed)) > room {
			list += ", …"
			break
		}
		list += ", " + short(allowed)
	}
	return refuse("Use only these tables: %s. The table %s is not allowed.", list, short(table))
}

// allows says whether a function, operator or type is built in or listed.
func (g *Guard) allows(n name, builtIn map[string]bool) bool {
	d := g.dialect
	if (n.schema == "" || n.schema == d.builtInSchema) && builtIn[n.object] {
		return true
	}
	return slices.ContainsFunc(g.functions, func(listed name) bool {
		return d.resolve(listed) == d.resolve(n) || listed.schema == "" && n == name{d.builtInSchema, listed.object}
	})
}
