package table

import (
	"slices"

	"github.com/parquet-go/parquet-go"
)

func (c column) node() parquet.Node {
	word := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	switch c.typ() {
	case Text:
		if c.layout == repetitive {
			return word
		}
		return parquet.Encoded(parquet.String(), &parquet.Plain)
	case Float:
		return parquet.Leaf(parquet.DoubleType)
	case Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case Timestamp:
		return parquet.Encoded(parquet.Timestamp(parquet.Millisecond), &parquet.DeltaBinaryPacked)
	case TextList:
		return parquet.List(word)
	case TextMap:
		return parquet.Map(word, word)
	case Budget:
		group := orderedGroup{parquet.Group{}, BudgetFields[:]}
		for _, name := range BudgetFields {
			group.Group[name] = parquet.Int(64)
		}
		return group
	default:
		return parquet.Int(64)
	}
}

// orderedGroup keeps its fields in a given order; parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int {
		return slices.Index(g.order, a.Name()) - slices.Index(g.order, b.Name())
	})
	return fields
}

// leaf is one physical Parquet column. A map column has two leaves, and a struct column has one for each member.
type leaf struct {
	path     []string
	column   int // its place in columns
	member   int // its place within that column
	kind     parquet.Kind
	repeated bool
	defined  int // the definition level of a value that is present
}

var (
	schema = buildSchema()
	// firstLeaf holds the first leaf of each column.
	leaves, firstLeaf = buildLeaves()

	timeLeaf, intentLeaf = leafNamed("timestamp"), leafNamed(IntentColumn)

	// TraceID, SessionID and CallID are the columns in which ids can be looked up.
	TraceID, SessionID, CallID = leafNamed("trace_id"), leafNamed("session_id"), leafNamed("call_id")
	// UserID and TenantID have no index, and must be scanned.
	UserID, TenantID = leafNamed("user_id"), leafNamed("tenant_id")
)

func buildSchema() *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		root.Group[c.name] = parquet.Optional(c.node())
		root.order = append(root.order, c.name)
	}
	return parquet.NewSchema("audit", root)
}

func buildLeaves() (all []leaf, first []byte) {
	for _, path := range schema.Columns() {
		found, _ := schema.Lookup(path...)
		l := leaf{
			path:     path,
			column:   slices.IndexFunc(columns, func(c column) bool { return c.name == path[0] }),
			kind:     found.Node.Type().Kind(),
			repeated: found.MaxRepetitionLevel > 0,
			defined:  found.MaxDefinitionLevel,
		}
		if n := len(all); n > 0 && all[n-1].column == l.column {
			l.member = all[n-1].member + 1
		} else {
			first = append(first, byte(n))
		}
		all = append(all, l)
	}
	return all, first
}

func leafNamed(name string) int {
	return slices.IndexFunc(leaves, func(l leaf) bool { return l.path[0] == name })
}
