package sql

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// reading holds what has been found so far while one SQL text is checked.
type reading struct {
	guard   *Guard
	tables  []name // the tables used, with their names resolved
	writes  bool
	refusal *Refusal // the first reason to refuse

	ctes  []string // the names that WITH has put in scope
	depth int
}

func (r *reading) fail(refusal *Refusal) {
	if r.refusal == nil {
		r.refusal = refusal
	}
}

func (r *reading) table(table name) {
	table = r.guard.dialect.resolve(table)
	r.fail(r.guard.checkTable(table))
	r.tables = append(r.tables, table)
}

func (r *reading) isCTE(n name) bool { return n.schema == "" && slices.Contains(r.ctes, n.object) }

func (r *reading) leaveScope(outer int) { r.ctes = r.ctes[:outer] }

func (r *reading) function(function name) {
	switch d := r.guard.dialect; {
	case d.runsSQL(function.object):
		r.fail(refuse("Write the query directly. The function %s is not allowed, because it runs SQL that cannot be checked.", function))
	case !r.guard.allows(function, d.functions):
		r.fail(refuse("Rewrite the query without %s. That function is not allowed.", function))
	case d.writes(function.object):
		r.write()
	}
}

func (r *reading) write() {
	r.writes = true
	if r.guard.readOnly {
		r.fail(refuse("Send a plain SELECT. This tool is read-only, and the statement writes or takes a lock."))
	}
}

func (r *reading) unsupported(what string) {
	allowed := "SELECT, INSERT, UPDATE or DELETE"
	if r.guard.readOnly {
		allowed = "SELECT"
	}
	r.fail(refuse("Send a plain %s. %s is not allowed.", allowed, what))
}

// unsupportedNode turns a node's name, such as VariableSetStmt, into SQL's words.
func (r *reading) unsupportedNode(kind string) {
	var words strings.Builder
	kind = strings.TrimPrefix(strings.TrimSuffix(kind, "Stmt"), "Variable")
	for i, c := range kind {
		if i > 0 && c <= 'Z' && kind[i-1] >= 'a' {
			words.WriteByte(' ')
		}
		words.WriteRune(c)
	}
	r.unsupported(strings.ToUpper(words.String()))
}

// requireHarmless refuses a kind of node that is not known to be harmless.
func (r *reading) requireHarmless(node any, harmless map[string]bool) {
	if kind := reflect.TypeOf(node).Elem().Name(); !harmless[kind] {
		r.unsupportedNode(kind)
	}
}

// maxDepth bounds the stack that one walk takes.
const maxDepth = 5000

// walk hands inspect a pointer to each struct in a tree, and goes on into those for which it
// returns true. It works by reflection, so that no clause can be forgotten.
func (r *reading) walk(tree any, inspect func(node any) bool) {
	r.walkValue(reflect.ValueOf(tree), inspect)
}

func (r *reading) walkValue(v reflect.Value, inspect func(node any) bool) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		r.walkValue(v.Elem(), inspect)
	case reflect.Slice:
		for i := range v.Len() {
			r.walkValue(v.Index(i), inspect)
		}
	case reflect.Struct:
		if r.depth == maxDepth {
			r.fail(refuse("Simplify the SQL: it may chain at most %d operators.", maxDepth))
			return
		}
		if !v.CanAddr() {
			held := reflect.New(v.Type()).Elem()
			held.Set(v)
			v = held
		}
		r.depth++
		outer := len(r.ctes)
		if inspect(v.Addr().Interface()) {
			for i := range v.NumField() {
				if field := v.Field(i); field.CanInterface() {
					r.walkValue(field, inspect)
				}
			}
		}
		r.leaveScope(outer)
		r.depth--
	default:
	}
}

func notOneStatement(count int) *Refusal {
	return refuse("Send exactly one SQL statement. Got %d.", count)
}

// doesNotParse reports only the position, if there is one. A parser's own message quotes the SQL, which may hold sensitive values.
func doesNotParse(title string, character int) *Refusal {
	if character <= 0 {
		return refuse("Correct the SQL: it does not parse as %s.", title)
	}
	return refuse("Correct the SQL at character %d: it does not parse as %s.", character, title)
}

// characterAt converts a byte offset to a character position. It counts from 1, as PostgreSQL does.
func characterAt(text string, offset int) int {
	return utf8.RuneCountInString(text[:min(max(offset, 0), len(text))]) + 1
}
