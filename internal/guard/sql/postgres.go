package sql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	defaultSchema = "public"
	catalogSchema = "pg_catalog"
)

var postgres = &dialect{
	read: func(r *reading, text string) { (&walker{reading: r}).read(text) }, resolve: resolvePostgres, isCatalog: isPostgresCatalog,
	foldsUnquoted: true, builtInSchema: catalogSchema,
	functions: postgresFunctions, runsSQL: runsSQL, writes: writes,
}

// resolvePostgres fills in the schema as the default search path would.
func resolvePostgres(n name) name {
	switch {
	case n.schema != "":
	case strings.HasPrefix(n.object, "pg_"):
		n.schema = catalogSchema
	default:
		n.schema = defaultSchema
	}
	return n
}

// isPostgresCatalog includes extensions' views, such as public.pg_stat_statements.
func isPostgresCatalog(n name) bool {
	return n.schema == "information_schema" || strings.HasPrefix(n.schema, "pg_") || strings.HasPrefix(n.object, "pg_")
}

func (w *walker) read(text string) {
	statement, refusal := parsePostgres(text)
	if w.fail(refusal); refusal == nil {
		w.visit(statement)
		w.leaveSources(0, 0)
	}
}

// walker visits every node by reflection, so that no clause can be forgotten,
// and refuses each kind of node that it has no rule for.
type walker struct {
	*reading
	portable *portable // nil if the database is known to be PostgreSQL

	sources   []functionSource
	qualified []name // columns written as source.column
}

func (w *walker) visit(message proto.Message) {
	if w.refusal != nil {
		return
	}
	if statement, ok := message.(interface{ GetWithClause() *pg.WithClause }); ok {
		defer w.leaveScope(len(w.ctes))
		w.with(statement.GetWithClause())
	}
	if _, isSelect := message.(*pg.SelectStmt); isSelect {
		defer w.leaveSources(len(w.qualified), len(w.sources))
	}
	if !w.inspect(message) {
		return
	}
	if w.portable != nil {
		w.portable.inspect(message)
	}
	// Fields go in declared order, so the same text always gets the same refusal.
	node := message.ProtoReflect()
	fields := node.Descriptor().Fields()
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case field.Kind() != protoreflect.MessageKind || !node.Has(field):
		case field.IsList():
			for list, j := node.Get(field).List(), 0; j < list.Len(); j++ {
				w.visit(list.Get(j).Message().Interface())
			}
		default:
			w.visit(node.Get(field).Message().Interface())
		}
	}
}

// with visits each CTE. Without RECURSIVE, a CTE sees only the earlier ones, so its own name in its body means the real table.
func (w *walker) with(clause *pg.WithClause) {
	if w.portable != nil {
		w.withAsMySQL(w.portable.cteNames(clause), clause.GetRecursive(), func(i int) { w.visit(clause.GetCtes()[i]) })
		return
	}
	if clause.GetRecursive() {
		for _, cte := range clause.GetCtes() {
			w.ctes = append(w.ctes, cte.GetCommonTableExpr().GetCtename())
		}
	}
	for _, cte := range clause.GetCtes() {
		w.visit(cte)
		w.ctes = append(w.ctes, cte.GetCommonTableExpr().GetCtename())
	}
}

// inspect applies the rule for one node, and says whether its children are
// still to be visited.
func (w *walker) inspect(message proto.Message) bool {
	switch node := message.(type) {
	case *pg.Node:
		w.unwrap(node)
		return false
	case *pg.WithClause:
		return false
	case *pg.RangeVar:
		w.table(name{node.GetSchemaname(), node.GetRelname()})
	case *pg.ExplainStmt: // The query is checked as if it ran, because EXPLAIN ANALYZE does run it.
		w.visit(node.GetQuery())
		return false
	case *pg.LockingClause: // The names in FOR UPDATE OF are aliases, not tables.
		w.write()
		return false
	case *pg.InsertStmt, *pg.UpdateStmt, *pg.DeleteStmt, *pg.MergeStmt, *pg.IntoClause, *pg.LockStmt,
		*pg.CreateStmt, *pg.CreateTableAsStmt, *pg.ViewStmt, *pg.IndexStmt, *pg.AlterTableStmt:
		w.write()
	case *pg.TruncateStmt:
		w.write()
		w.behavior(node.GetBehavior())
	case *pg.DropStmt:
		w.drop(node)
	case *pg.AlterTableCmd:
		if !slices.Contains(plainAlterations, node.GetSubtype()) {
			w.unsupported("This form of ALTER")
		}
		w.behavior(node.GetBehavior())
	case *pg.DefElem:
		w.unsupported("A storage or sequence option")
	case *pg.Constraint:
		if len(node.GetExclusions()) > 0 {
			w.unsupported("EXCLUDE")
		}
	default:
		if kind := string(message.ProtoReflect().Descriptor().Name()); !w.inspectExpression(message) && !inertNodes[kind] {
			w.unsupportedNode(kind)
		}
	}
	return true
}

// unwrap visits what a Node holds, and skips references to CTEs.
// The target of a write is never wrapped in a Node, so it is never skipped. That is correct, because it is always a real table.
func (w *walker) unwrap(node *pg.Node) {
	if table := node.GetRangeVar(); table != nil {
		n := name{table.GetSchemaname(), table.GetRelname()}
		if w.portable != nil {
			n.object = w.portable.asWritten(n.object, table.GetLocation())
		}
		if w.isCTE(n) {
			return
		}
	}
	wrapper := node.ProtoReflect()
	if field := wrapper.WhichOneof(wrapper.Descriptor().Oneofs().Get(0)); field != nil {
		w.visit(wrapper.Get(field).Message().Interface())
	}
}

func (w *walker) drop(node *pg.DropStmt) {
	w.write()
	w.behavior(node.GetBehavior())
	switch node.GetRemoveType() {
	case pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW:
		for _, object := range node.GetObjects() {
			w.table(nameOf(object.GetList().GetItems()))
		}
	default:
		w.unsupported("DROP of anything but a table or a view")
	}
}

func (w *walker) behavior(behavior pg.DropBehavior) {
	if behavior == pg.DropBehavior_DROP_CASCADE {
		w.fail(refuse("Remove CASCADE: it reaches tables that the statement does not name."))
	}
}
