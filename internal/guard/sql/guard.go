// Package sql works out what a SQL text reads and writes, with
// PostgreSQL's own parser. Whatever it does not understand, it refuses.
package sql

import (
	"fmt"
	"slices"
	"strings"
)

// Config is one tool's SQL settings. Names fold to lower case unless they are
// in double quotes, as they do in SQL.
type Config struct {
	// Tables holds names or schema.name, with globs. Nil allows any table.
	Tables []string
	// Functions adds to the default functions, operators and types.
	Functions []string
	ReadOnly  bool
}

// Guard checks statements against one Config. It is safe for concurrent use.
type Guard struct {
	readOnly  bool
	tables    []name // nil: any
	functions []name
}

// New prepares a guard.
func New(config Config) *Guard {
	g := &Guard{readOnly: config.ReadOnly}
	if config.Tables != nil {
		g.tables = make([]name, len(config.Tables))
	}
	for i, table := range config.Tables {
		g.tables[i] = parseName(table).resolved()
	}
	for _, function := range config.Functions {
		g.functions = append(g.functions, parseName(function))
	}
	return g
}

// Query is what a statement does.
type Query struct {
	// Writes is set by any change and any lock.
	Writes bool
	// Tables is sorted, and spells each table in one way: orders for
	// public.orders, and sales.orders in any other schema.
	Tables []string
}

// Refusal says why a statement may not run.
type Refusal struct {
	// Fix is written for a model. It starts with what to do, and may name a
	// table or a function but quotes no literal.
	Fix string
}

// maxFix leaves room for a contract's fallback in a refusal.
const maxFix = 299

func refuse(format string, args ...any) *Refusal {
	fix := fmt.Sprintf(format, args...)
	if len(fix) > maxFix {
		fix = strings.ToValidUTF8(fix[:maxFix-len("…")], "") + "…"
	}
	return &Refusal{Fix: fix}
}

// Check returns what sql does, or why it is refused.
func (g *Guard) Check(sql string) (Query, *Refusal) {
	statement, refusal := parse(sql)
	if refusal != nil {
		return Query{}, refusal
	}
	w := walker{guard: g}
	w.visit(statement)
	w.leaveSources(0, 0)
	if w.refusal != nil {
		return Query{}, w.refusal
	}
	slices.Sort(w.query.Tables)
	w.query.Tables = slices.Compact(w.query.Tables)
	return w.query, nil
}

func (g *Guard) checkTable(table name) *Refusal {
	if g.tables == nil || slices.ContainsFunc(g.tables, table.matches) {
		return nil
	}
	if len(g.tables) == 0 {
		return refuse("Remove the table %s: this tool may use no table.", table.short())
	}
	const room = 110
	list := g.tables[0].short()
	for _, allowed := range g.tables[1:] {
		if len(list)+len(allowed.short()) > room {
			list += ", …"
			break
		}
		list += ", " + allowed.short()
	}
	return refuse("Use only these tables: %s. The table %s is not allowed.", list, table.short())
}

// allows says whether a function, operator or type is built in or listed.
func (g *Guard) allows(n name, builtIn map[string]bool) bool {
	if (n.schema == "" || n.schema == catalogSchema) && builtIn[n.object] {
		return true
	}
	return slices.ContainsFunc(g.functions, func(listed name) bool {
		return listed.resolved() == n.resolved() || listed.schema == "" && n == name{catalogSchema, listed.object}
	})
}
