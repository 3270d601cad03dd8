package sql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
)

// nameOf reads a dotted name from the tree. A database name is dropped, since
// PostgreSQL accepts only the current one.
func nameOf(parts []*pg.Node) name {
	var n name
	for _, part := range parts {
		n = name{n.object, part.GetString_().GetSval()}
	}
	return n
}

// inspectExpression checks the nodes that can run code, and says whether the
// message was one.
func (w *walker) inspectExpression(message proto.Message) bool {
	switch node := message.(type) {
	case *pg.FuncCall:
		w.function(nameOf(node.GetFuncname()))
	case *pg.RangeTableSample:
		w.function(nameOf(node.GetMethod()))
	case *pg.A_Expr:
		if !strings.Contains(node.GetKind().String(), "BETWEEN") {
			w.operator(node.GetName())
		}
	case *pg.SubLink:
		w.operator(node.GetOperName())
	case *pg.SortBy:
		w.operator(node.GetUseOp())
	case *pg.TypeName:
		if typ := nameOf(node.GetNames()); !w.guard.allows(typ, safeTypes) {
			w.fail(refuse("Use a built-in type, such as text or numeric. The type %s is not allowed.", typ))
		}
	case *pg.A_Indirection:
		for _, step := range node.GetIndirection() {
			if field := step.GetString_(); field != nil {
				w.fieldOrCall(field.GetSval(), "Select the whole value, or use to_jsonb and ->>")
			}
		}
	case *pg.ColumnRef:
		if column := nameOf(node.GetFields()); column.schema != "" && column.object != "" {
			w.qualified = append(w.qualified, column)
		}
	case *pg.RangeFunction:
		w.sources = append(w.sources, newFunctionSource(node))
	default:
		return false
	}
	return true
}

func (w *walker) operator(parts []*pg.Node) {
	if operator := nameOf(parts); len(parts) > 0 && !w.guard.allows(operator, safeOperators) {
		w.fail(refuse("Use a built-in operator. The operator %s is not allowed.", operator))
	}
}

// fieldOrCall checks the f of x.f, which PostgreSQL runs as f(x) when x has no
// such field: ('secret.txt'::text).pg_read_file reads a file.
func (w *walker) fieldOrCall(field, fix string) {
	function := name{object: field}
	if !w.guard.allows(function, postgresFunctions) {
		w.fail(refuse("%s. Here .%s could call a function that is not allowed.", fix, function))
	}
	w.function(function)
}

// functionSource is a function call in FROM. Its rows may be scalar values, so alias.f could call any function f on them.
type functionSource struct {
	alias   string // "" matches any alias
	columns []string
}

func newFunctionSource(node *pg.RangeFunction) functionSource {
	alias := node.GetAlias().GetAliasname()
	if call := node.GetFunctions()[0].GetList().GetItems()[0].GetFuncCall(); alias == "" && call != nil {
		alias = nameOf(call.GetFuncname()).object
	}
	source := functionSource{alias: alias, columns: []string{"key", "value", "ordinality"}}
	for _, column := range node.GetAlias().GetColnames() {
		source.columns = append(source.columns, column.GetString_().GetSval())
	}
	for _, column := range node.GetColdeflist() {
		source.columns = append(source.columns, column.GetColumnDef().GetColname())
	}
	// The alias is also the column's name, unless the function names its result. In that case alias.alias would be a function call.
	// Only an alias of one or two letters is certain not to be a built-in function.
	if len(alias) <= 2 {
		source.columns = append(source.columns, alias)
	}
	return source
}

// leaveSources ends the scope of the function sources seen since a statement began, and checks the
// statement's qualified columns against them. It runs last, because a column can appear before its source.
func (w *walker) leaveSources(firstColumn, firstSource int) {
	sources := w.sources[firstSource:]
	w.sources = w.sources[:firstSource]
	if len(sources) == 0 {
		return
	}
	for _, column := range w.qualified[firstColumn:] {
		for _, source := range sources {
			if (source.alias == "" || source.alias == column.schema) && !slices.Contains(source.columns, column.object) {
				w.fieldOrCall(column.object, "Name the columns of each function in FROM, as in AS t(a, b)")
			}
		}
	}
}
