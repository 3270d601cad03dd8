package sql

import (
	"errors"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/parser"
)

// SQLite's own authorizer cannot be used here, because it needs the database's schema. The tests compare this dialect's results with it.
var sqlite = &dialect{
	read: readSQLite, resolve: resolveSQLite, isCatalog: isSQLiteCatalog, bareNameMayMatch: true,
	functions: sqliteFunctions, runsSQL: oneOf("eval", "sha3_query", "load_extension"), writes: oneOf("writefile", "edit", "optimize"),
}

func resolveSQLite(n name) name {
	if n = n.lower(); n.schema == "main" || n.schema == "temp" {
		n.schema = ""
	}
	return n
}

// isSQLiteCatalog includes the virtual tables that exist without being created.
func isSQLiteCatalog(n name) bool {
	return hasPrefix(n.object, "sqlite_", "pragma_") || oneOf("dbstat", "bytecode", "tables_used", "fsdir", "zipfile")(n.object)
}

func readSQLite(r *reading, text string) {
	statements, err := parser.Options{UpdateDeleteLimit: true}.ParseString(text)
	switch syntax, placed := errors.AsType[*parser.Error](err); {
	case placed && syntax.Offset >= 0:
		r.fail(doesNotParse("SQLite", characterAt(text, syntax.Offset)))
	case err != nil:
		r.fail(doesNotParse("SQLite", 0))
	case len(statements) != 1:
		r.fail(notOneStatement(len(statements)))
	default:
		r.walk(statements[0], sqliteReader{r}.inspect)
	}
}

type sqliteReader struct{ *reading }

func (r sqliteReader) inspect(node any) bool {
	switch node := node.(type) {
	case *ast.SelectStmt:
		r.with(node.With)
	case *ast.InsertStmt:
		r.change(node.With, &node.Returning)
	case *ast.UpdateStmt:
		r.change(node.With, &node.Returning)
	case *ast.DeleteStmt:
		r.change(node.With, &node.Returning)
	case *ast.CreateTableStmt, *ast.CreateViewStmt, *ast.DropTableStmt, *ast.DropViewStmt:
		r.write()
	case *ast.AlterTableStmt:
		if r.write(); node.Action == ast.AlterRenameTable || node.Action == ast.AlterRenameColumn {
			r.unsupported("RENAME")
		}
	case *ast.CreateIndexStmt: // The table is in the index's schema.
		r.write()
		node.Name.Name = node.Table
	case *ast.ForeignKeyClause:
		r.table(name{object: node.Table.Name})
	case *ast.TableRef:
		r.source(&node.Name, len(node.Args) > 0)
	case *ast.InExpr:
		r.source(&node.Table, len(node.Args) > 0)
	case *ast.QualifiedName: // Any name that is still in the tree, such as the target of a write, is a real table.
		r.table(sqliteName(node))
	case *ast.FuncCall:
		r.function(name{object: node.Name.Name}.lower())
	default:
		r.requireHarmless(node, sqliteInertNodes)
	}
	return true
}

func sqliteName(n *ast.QualifiedName) name {
	if n.Schema == nil {
		return name{object: n.Name.Name}.lower()
	}
	return name{n.Schema.Name, n.Name.Name}.lower()
}

// with puts every name in scope at once: in SQLite a CTE sees itself and those after it.
func (r sqliteReader) with(clause *ast.With) {
	if clause != nil {
		for _, cte := range clause.CTEs {
			r.ctes = append(r.ctes, name{object: cte.Name.Name}.lower().object)
		}
	}
}

// change reads RETURNING outside the scope of WITH, since SQLite runs it as a trigger.
func (r sqliteReader) change(clause *ast.With, returning *[]*ast.ResultColumn) {
	r.write()
	r.walk(*returning, r.inspect)
	*returning = nil
	r.with(clause)
}

// source removes a name from the tree if it refers to a CTE or a function, so that it is not checked as a table.
// Any other name with arguments is a virtual table, as in docs('query').
func (r sqliteReader) source(place **ast.QualifiedName, called bool) {
	if *place == nil {
		return
	}
	switch n := sqliteName(*place); {
	case r.isCTE(n):
		*place = nil
	case called && r.guard.allows(n, sqliteRowFunctions):
		*place = nil
		r.function(n)
	}
}

// sqliteInertNodes name no table and run no code themselves; their children may.
var sqliteInertNodes = set(`
	Span Ident ExplainStmt With CTE CompoundOp SelectQuery ValuesClause ResultColumn JoinOperator OrderingTerm Limit
	WindowDef FrameBound Upsert SetPair
	QualifiedRef Star Literal BindParam BinaryExpr UnaryExpr ParenExpr LikeExpr IsExpr NullCheckExpr BetweenExpr
	CaseExpr CaseWhen CastExpr CollateExpr ExistsExpr SubqueryExpr VectorExpr TypeName
	TableOption ColumnDef ColumnName ColumnConstraint TableConstraint IndexedColumn ForeignKeyArg DeferClause`)

const sqliteRowFunctionNames = `json_each json_tree jsonb_each jsonb_tree generate_series`

var sqliteRowFunctions = set(sqliteRowFunctionNames)

var sqliteFunctions = set(sqliteRowFunctionNames + `
	count sum total avg min max group_concat string_agg median percentile percentile_cont percentile_disc
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value

	abs sign round random ceil ceiling floor trunc exp ln log log2 log10 mod pi pow power sqrt degrees radians
	sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh
	coalesce ifnull nullif iif if typeof likely unlikely likelihood

	char concat concat_ws format printf glob like hex unhex instr length octet_length lower upper ltrim rtrim trim
	quote replace soundex substr substring unicode unistr randomblob zeroblob

	date time datetime julianday unixepoch strftime timediff current_date current_time current_timestamp

	json jsonb json_array jsonb_array json_array_length json_error_position json_extract jsonb_extract
	json_insert jsonb_insert json_object jsonb_object json_patch jsonb_patch json_pretty json_quote json_remove jsonb_remove
	json_replace jsonb_replace json_set jsonb_set json_type json_valid
	json_group_array jsonb_group_array json_group_object jsonb_group_object

	bm25 highlight snippet`)
