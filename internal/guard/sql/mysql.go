package sql

import (
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"
)

// MySQL's table names are case-sensitive on Linux, so resolve leaves them unchanged.
var mysql = &dialect{
	read: readMySQL, resolve: func(n name) name { return n }, isCatalog: isMySQLCatalog, bareNameMayMatch: true,
	functions: mysqlFunctions,
	// MariaDB's sequences are tables, but in these functions their names parse as columns and would go unchecked.
	runsSQL: oneOf("nextval", "lastval", "setval", "spider_direct_sql", "spider_bg_direct_sql"),
	writes:  oneOf("get_lock", "release_lock", "release_all_locks", "last_insert_id"),
}

func isMySQLCatalog(n name) bool {
	return oneOf("mysql", "information_schema", "performance_schema", "sys")(strings.ToLower(n.schema))
}

func readMySQL(r *reading, text string) {
	plain := simplifyMySQL(r, text)
	if r.refusal != nil {
		return
	}
	defer func() {
		if recover() != nil { // The parser panics on some texts, with a failed type assertion.
			r.fail(doesNotParse("MySQL", 0))
		}
	}()
	statement, err := sqlparser.Parse(string(plain.text))
	switch syntax, placed := vterrors.AsSyntaxError(err); {
	case placed: // The position is past the end of the token that the parser did not expect.
		r.fail(doesNotParse("MySQL", characterAt(text, plain.origin(syntax.Position-2))))
	case err != nil:
		r.fail(doesNotParse("MySQL", 0))
	default:
		r.walk(statement, mysqlReader{r}.inspect)
	}
}

type mysqlReader struct{ *reading }

func (r mysqlReader) inspect(node any) bool {
	switch node := node.(type) {
	case *sqlparser.Select:
		r.with(node.With)
	case *sqlparser.SetOp:
		r.with(node.With)
	case *sqlparser.Insert:
		if r.write(); node.With != nil {
			r.unsupported("WITH before INSERT")
		}
	case *sqlparser.Update:
		r.change(node.With, node.TableExprs)
	case *sqlparser.Delete:
		node.Targets = nil // They are aliases of the tables that follow.
		r.change(node.With, node.TableExprs)
	case *sqlparser.AlterTable:
		if r.write(); len(node.Statements) == 0 {
			r.unsupported("This form of ALTER")
		}
	case *sqlparser.DDL:
		r.definition(node)
	case *sqlparser.TableOption:
		if option := strings.ToLower(node.Name); !mysqlPlainOptions[option] && (option != "engine" || !strings.EqualFold(node.Value, "InnoDB")) {
			r.unsupported("A storage option") // UNION and CONNECTION, for example, reach other tables.
		}
	case *sqlparser.Lock:
		if node.Type != "" {
			r.write()
		}
		return false
	case *sqlparser.AliasedTableExpr:
		if table, ok := node.Expr.(sqlparser.TableName); ok && r.isCTE(mysqlName(table)) {
			node.Expr = nil
		}
	case *sqlparser.TableName:
		if !node.IsEmpty() {
			r.table(mysqlName(*node))
		}
	case *sqlparser.FuncExpr:
		r.function(name{node.Qualifier.String(), node.Name.String()}.lower())
	case *sqlparser.With, *sqlparser.ColName, *sqlparser.StarExpr, *sqlparser.SQLVal:
		// WITH has been read, and a column's qualifier is an alias.
		return false
	default:
		r.requireHarmless(node, mysqlInertNodes)
	}
	return true
}

func mysqlName(table sqlparser.TableName) name {
	return name{table.DbQualifier.String(), table.Name.String()}
}

func (r mysqlReader) with(clause *sqlparser.With) {
	if clause == nil {
		return
	}
	var names []string
	for _, cte := range clause.Ctes {
		names = append(names, cte.As.String())
	}
	r.withAsMySQL(names, clause.Recursive, func(i int) { r.walk(clause.Ctes[i].Expr, r.inspect) })
}

// withAsMySQL reads each CTE with MySQL's scoping. A CTE sees the earlier CTEs, and with RECURSIVE also itself.
// MySQL treats the name of a later CTE as a real table. MariaDB does the same with the names of an enclosing WITH.
func (r *reading) withAsMySQL(names []string, recursive bool, readBody func(i int)) {
	outer := r.ctes
	r.ctes = nil
	for i, cte := range names {
		if recursive {
			r.ctes = append(r.ctes, cte)
		}
		readBody(i)
		r.ctes = append(r.ctes, cte)
	}
	r.ctes = append(outer, names...)
}

// change reads an UPDATE or a DELETE. If it has only one table, that is a real table even when a CTE has the same name.
func (r mysqlReader) change(clause *sqlparser.With, tables sqlparser.TableExprs) {
	r.write()
	if only, ok := tables[0].(*sqlparser.AliasedTableExpr); ok && len(tables) == 1 {
		r.walk(only.Expr, r.inspect)
		only.Expr = nil
	}
	r.with(clause)
}

// definition checks a DDL statement. The parser uses one type for all of them, so the fields that are set tell the kinds apart.
func (r mysqlReader) definition(node *sqlparser.DDL) {
	r.write()
	var plain bool
	switch node.Action {
	case sqlparser.CreateStr, sqlparser.TruncateStr:
		plain = !node.Table.IsEmpty() && node.TriggerSpec == nil
	case sqlparser.DropStr:
		plain = len(node.FromTables) > 0
	case sqlparser.AlterStr:
		plain = node.ColumnAction != "" && node.ColumnAction != sqlparser.RenameStr || node.ConstraintAction != "" || node.IndexSpec != nil || node.DefaultSpec != nil
	}
	if !plain {
		r.unsupported("This form of " + strings.ToUpper(node.Action))
	}
}
