package sql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
)

// unstated is used when a contract names no dialect. It is PostgreSQL's, but refuses whatever MySQL or SQLite would read differently.
var unstated = func() *dialect {
	d := *postgres
	d.read = readUnstated
	d.isCatalog = func(n name) bool { return isPostgresCatalog(n) || isMySQLCatalog(n) || isSQLiteCatalog(n.lower()) }
	return &d
}()

func readUnstated(r *reading, text string) {
	p := &portable{reading: r, text: text}
	if (&walker{reading: r, portable: p}).read(text); r.refusal != nil {
		return
	}
	if offset, fix := firstDifference(text); fix != "" {
		p.differs("%s at character %d", fix, characterAt(text, offset))
	}
	for _, table := range r.tables {
		switch {
		case table != table.lower() && !r.guard.listsWithCapitals(table): // SQLite ignores case, even in quotes.
			p.differs("Write the table %s in lower case", r.guard.dialect.short(table))
		case resolveSQLite(table).schema == "":
			p.differs("Write the table %s without its schema", table)
		}
	}
	r.fail(p.difference)
}

// portable finds text that MySQL or SQLite would read as a table although PostgreSQL does not.
type portable struct {
	reading    *reading
	text       string
	difference *Refusal // the first difference found
}

func (p *portable) differs(format string, args ...any) {
	if p.difference == nil {
		p.difference = refuse(format+". PostgreSQL, MySQL and SQLite read that differently, and this tool's contract has no sql.dialect.", args...)
	}
}

func (p *portable) inspect(message proto.Message) {
	switch node := message.(type) {
	case *pg.RangeVar:
		if !node.GetInh() {
			p.differs("Leave out ONLY")
		}
	case *pg.RangeFunction: // In MySQL and SQLite, FROM user and FROM log() name tables.
		function := nameOf(node.GetFunctions()[0].GetList().GetItems()[0].GetFuncCall().GetFuncname())
		returnsRows := hasPrefix(function.object, "unnest", "generate_", "json", "regexp_", "string_to_table")
		if !returnsRows && !p.reading.guard.allows(function, nil) {
			p.differs("Quote the name in FROM if it is a table's, or move the function out of FROM")
		}
	}
}

// asWritten returns a key for a CTE's name that combines PostgreSQL's folded form with the form that was typed.
// MySQL compares these names with their case, so a reference means the CTE only if both forms match.
func (p *portable) asWritten(folded string, location int32) string {
	written := strings.TrimPrefix(p.text[location:], `"`)
	return folded + "\x00" + written[:min(len(folded), len(written))]
}

func (p *portable) cteNames(clause *pg.WithClause) (names []string) {
	for _, node := range clause.GetCtes() {
		cte := node.GetCommonTableExpr()
		names = append(names, p.asWritten(cte.GetCtename(), cte.GetLocation()))
	}
	return names
}

// firstDifference finds where the dialects disagree on the start or the end of a quote or
// a comment, in a text that PostgreSQL accepts.
func firstDifference(text string) (offset int, fix string) {
	brackets := 0
	for at := 0; at < len(text); {
		length, fix := sharedToken(text[at:])
		switch token := text[at : at+length]; {
		case fix != "":
			return at, fix
		case token == "[":
			brackets++
		case token == "]":
			brackets--
		case brackets > 0 && strings.Contains(token, "]"): // In SQLite, brackets quote a name.
			return at, "Write the array without a ] in the string or comment"
		}
		at += length
	}
	return 0, ""
}

func sharedToken(rest string) (length int, fix string) {
	switch c := rest[0]; {
	case c == '\'' || c == '"':
		if length = quotedLength(rest, false); length == 0 || length != quotedLength(rest, true) {
			return 0, "Leave out the backslash before a quote in the string"
		}
		return length, ""
	case strings.HasPrefix(rest, "--"):
		line, _, _ := strings.Cut(rest, "\n")
		if len(line) > 2 && line[2] > ' ' || strings.Contains(strings.TrimRight(line, "\r"), "\r") {
			return 0, "Put a space after -- and a line feed after the comment"
		}
		return len(line), ""
	case strings.HasPrefix(rest, "/*"):
		body, _, closed := strings.Cut(rest[2:], "*/")
		if !closed || strings.Contains(body+"*", "/*") || hasPrefix(body, "!", "M!", "+") {
			return 0, "Remove the comment"
		}
		return len(body) + len("/**/"), ""
	case c == '#' || c == '`',
		c == '$' && (len(rest) == 1 || !isDigit(rest[1])),
		c == '@' && len(rest) > 1 && (isWordByte(rest[1]) || rest[1] == ':'): // SQLite reads @f(' as one variable.
		return 0, "Rewrite the query without the " + rest[:1]
	}
	return 1, ""
}
