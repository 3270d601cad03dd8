package sql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// walker visits every node by reflection, so that no clause can be forgotten,
// and refuses each kind of node that it has no rule for.
type walker struct {
	guard   *Guard
	query   Query
	refusal *Refusal // the first

	ctes      []string // the names that WITH has put in scope
	sources   []functionSource
	qualified []name // columns written as source.column
}

func (w *walker) fail(refusal *Refusal) {
	if w.refusal == nil {
		w.refusal = refusal
	}
}

func (w *walker) visit(message proto.Message) {
	if w.refusal != nil {
		return
	}
	if statement, ok := message.(interface{ GetWithClause() *pg.WithClause }); ok {
		defer func(outer int) { w.ctes = w.ctes[:outer] }(len(w.ctes))
		w.with(statement.GetWithClause())
	}
	if _, isSelect := message.(*pg.SelectStmt); isSelect {
		defer w.leaveSources(len(w.qualified), len(w.sources))
	}
	if !w.inspect(message) {
		return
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

// with visits each CTE. Without RECURSIVE it sees only those before it, so its
// own name there means the real table.
func (w *walker) with(clause *pg.WithClause) {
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
	case *pg.ExplainStmt: // judged as if it ran, which ANALYZE makes it do
		w.visit(node.GetQuery())
		return false
	case *pg.LockingClause: // its names are aliases, not tables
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
	case *pg.Constraint:
		if len(node.GetExclusions()) > 0 {
			w.unsupported("EXCLUDE")
		}
	default:
		if kind := string(message.ProtoReflect().Descriptor().Name()); !w.inspectExpression(message) && !inertNodes[kind] {
			w.unsupported(describe(kind))
		}
	}
	return true
}

// unwrap visits what a Node holds. The target of a write is never wrapped in
// one, and rightly escapes the CTEs here: it is always a real table.
func (w *walker) unwrap(node *pg.Node) {
	if table := node.GetRangeVar(); table != nil && table.GetSchemaname() == "" && slices.Contains(w.ctes, table.GetRelname()) {
		return
	}
	wrapper := node.ProtoReflect()
	if field := wrapper.WhichOneof(wrapper.Descriptor().Oneofs().Get(0)); field != nil {
		w.visit(wrapper.Get(field).Message().Interface())
	}
}

func (w *walker) table(table name) {
	table = table.resolved()
	w.fail(w.guard.checkTable(table))
	w.query.Tables = append(w.query.Tables, table.short())
}

func (w *walker) write() {
	w.query.Writes = true
	if w.guard.readOnly {
		w.fail(refuse("Send a plain SELECT. This tool is read-only, and the statement writes or takes a lock."))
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

func (w *walker) unsupported(what string) {
	allowed := "SELECT, INSERT, UPDATE or DELETE"
	if w.guard.readOnly {
		allowed = "SELECT"
	}
	w.fail(refuse("Send a plain %s. %s is not allowed.", allowed, what))
}

// describe turns a node's name, such as VariableSetStmt, into SQL's words.
func describe(kind string) string {
	if kind == "DefElem" {
		return "A storage or sequence option"
	}
	var words strings.Builder
	for i, c := range strings.TrimPrefix(strings.TrimSuffix(kind, "Stmt"), "Variable") {
		if i > 0 && c >= 'A' && c <= 'Z' {
			words.WriteByte(' ')
		}
		words.WriteRune(c)
	}
	return strings.ToUpper(words.String())
}
