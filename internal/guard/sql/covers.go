package sql

import (
	"path"
	"strings"
)

// TablesBeyond returns the tables and globs that g lists and other may refuse, each in a canonical spelling.
// A glob is returned unless a single entry of other clearly covers it.
func (g *Guard) TablesBeyond(other *Guard) (tables []string) {
	for _, table := range g.tables {
		if !other.allowsTable(table, name.within) {
			tables = append(tables, g.dialect.short(table))
		}
	}
	return tables
}

// FunctionsBeyond returns the listed functions that other refuses, with their case folded.
func (g *Guard) FunctionsBeyond(other *Guard) (functions []string) {
	for _, listed := range g.functions {
		switch inCatalog := (name{g.dialect.builtInSchema, listed.object}); {
		case !other.allows(g.dialect.resolve(listed), other.dialect.functions):
			functions = append(functions, listed.String())
		case listed.schema == "" && !other.allows(inCatalog, other.dialect.functions):
			// A name without a schema also allows the function in the built-in schema.
			functions = append(functions, inCatalog.String())
		}
	}
	return functions
}

// within reports whether a pattern matches every table that n, itself a pattern, does.
func (n name) within(pattern name) bool {
	return globWithin(n.schema, pattern.schema) && globWithin(n.object, pattern.object)
}

func globWithin(inner, outer string) bool {
	// A wildcard in inner can be matched as a literal character only if nothing but a * in outer could match it.
	plain := !strings.ContainsAny(inner, `*?[\`) || !strings.ContainsAny(inner, `[\`) && !strings.ContainsAny(outer, `?[\`)
	matched, _ := path.Match(outer, inner)
	return inner == outer || plain && matched
}
