package sql

import (
	"errors"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

const (
	maxBrackets  = 128
	maxOperators = 1000
)

// parsePostgres returns the one statement in sql.
func parsePostgres(sql string) (*pg.Node, *Refusal) {
	if refusal := checkDepth(sql); refusal != nil {
		return nil, refusal
	}
	tree, err := pg.Parse(sql)
	if err != nil {
		return nil, syntaxError(err)
	}
	if len(tree.GetStmts()) != 1 {
		return nil, notOneStatement(len(tree.GetStmts()))
	}
	return tree.GetStmts()[0].GetStmt(), nil
}

// syntaxError reports only the position, because the parser's message quotes the SQL, which may hold sensitive values.
func syntaxError(err error) *Refusal {
	if syntax, ok := errors.AsType[*parser.Error](err); ok && syntax.Cursorpos > 0 {
		return doesNotParse("PostgreSQL", syntax.Cursorpos)
	}
	return doesNotParse("PostgreSQL", 0)
}

// checkDepth bounds the depth of the tree from the tokens alone. The parser's
// C code recurses over the tree without a check, and 1+1+1+… would overflow
// its stack and end the process.
func checkDepth(sql string) *Refusal {
	if len(sql) <= maxOperators && strings.Count(sql, "(")+strings.Count(sql, "[") <= maxBrackets {
		return nil
	}
	scan, err := pg.Scan(sql)
	if err != nil {
		return syntaxError(err)
	}
	// A closed bracket adds to the depth only if it is the deepest at its level.
	type level struct{ operators, deepest int }
	levels := []level{{}}
	open := 0 // operators in the enclosing levels
	for _, token := range scan.GetTokens() {
		top := &levels[len(levels)-1]
		switch token.GetToken() {
		case pg.Token_ASCII_40, pg.Token_ASCII_91: // ( [
			open += top.operators
			if levels = append(levels, level{}); len(levels)-1 > maxBrackets {
				return refuse("Simplify the SQL: brackets may nest at most %d deep.", maxBrackets)
			}
		case pg.Token_ASCII_41, pg.Token_ASCII_93: // ) ]
			if len(levels) > 1 {
				levels = levels[:len(levels)-1]
				outer := &levels[len(levels)-1]
				outer.deepest = max(outer.deepest, top.operators+top.deepest)
				open -= outer.operators
			}
		case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM,
			pg.Token_NULL_P, pg.Token_TRUE_P, pg.Token_FALSE_P, pg.Token_SQL_COMMENT, pg.Token_C_COMMENT,
			pg.Token_AND, pg.Token_OR, pg.Token_AS, pg.Token_WHEN, pg.Token_THEN,
			pg.Token_ASCII_44, pg.Token_ASCII_46, pg.Token_ASCII_61: // , . =
			// Repeating these makes a tree wider, not deeper.
		default:
			top.operators++
		}
		if top = &levels[len(levels)-1]; open+top.operators+top.deepest > maxOperators {
			return refuse("Simplify the SQL: it may chain at most %d operators and keywords.", maxOperators)
		}
	}
	return nil
}
