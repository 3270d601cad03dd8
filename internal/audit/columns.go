package audit

import (
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// entry is one row of the log.
type entry struct {
	trace.Record
	// intent marks a row written before its tool ran. A row with the same call
	// id that is not an intent replaces it.
	intent bool
}

// layout says how a text column is stored.
type layout int

const (
	repetitive layout = iota // few distinct values: a dictionary
	identifier               // looked up by value: statistics and a bloom filter
	free                     // long or unique: neither, so footers stay small
)

type column struct {
	name   string
	layout layout
	field  func(*entry) any // a pointer into the entry
}

// columns is the stored format. A column's position is part of every journal and
// of every hash, so new ones go at the end.
var columns = []column{
	{"v", 0, func(e *entry) any { return &e.V }},
	{"kind", repetitive, func(e *entry) any { return &e.Kind }},
	{"trace_id", identifier, func(e *entry) any { return &e.TraceID }},
	{"session_id", identifier, func(e *entry) any { return &e.SessionID }},
	{"call_id", identifier, func(e *entry) any { return &e.CallID }},
	{"timestamp", 0, func(e *entry) any { return &e.Timestamp }},
	{"agent_id", repetitive, func(e *entry) any { return &e.AgentID }},
	{"user_id", repetitive, func(e *entry) any { return &e.UserID }},
	{"tenant_id", repetitive, func(e *entry) any { return &e.TenantID }},
	{"roles", 0, func(e *entry) any { return &e.Roles }},
	{"context_tags", 0, func(e *entry) any { return &e.ContextTags }},
	{"tool_name", repetitive, func(e *entry) any { return &e.ToolName }},
	{"tool_version", repetitive, func(e *entry) any { return &e.ToolVersion }},
	{"parameters", free, func(e *entry) any { return &e.Parameters }},
	{"masked", 0, func(e *entry) any { return &e.Masked }},
	{"request_id", free, func(e *entry) any { return &e.RequestID }},
	{"policy_decision", repetitive, func(e *entry) any { return &e.PolicyDecision }},
	{"code", repetitive, func(e *entry) any { return &e.Code }},
	{"deny_reason", free, func(e *entry) any { return &e.DenyReason }},
	{"policies", 0, func(e *entry) any { return &e.Policies }},
	{"message", free, func(e *entry) any { return &e.Message }},
	{"error_type", repetitive, func(e *entry) any { return &e.ErrorType }},
	{"needs_confirmation", 0, func(e *entry) any { return &e.NeedsConfirmation }},
	{"approval_id", free, func(e *entry) any { return &e.ApprovalID }},
	{"approved_by", repetitive, func(e *entry) any { return &e.ApprovedBy }},
	{"served_from", repetitive, func(e *entry) any { return &e.ServedFrom }},
	{"execution_status", repetitive, func(e *entry) any { return &e.ExecutionStatus }},
	{"execution_duration_ms", 0, func(e *entry) any { return &e.ExecutionDurationMS }},
	{"result", free, func(e *entry) any { return &e.Result }},
	{"result_summary", free, func(e *entry) any { return &e.ResultSummary }},
	{"remembered", free, func(e *entry) any { return &e.Remembered }},
	{"seq", 0, func(e *entry) any { return &e.Seq }},
	{"seq_done", 0, func(e *entry) any { return &e.SeqDone }},
	{"session_epoch", 0, func(e *entry) any { return &e.SessionEpoch }},
	{"totals", free, func(e *entry) any { return &e.Totals }},
	{"budget_used", 0, func(e *entry) any { return &e.BudgetUsed }},
	{"workspace_digest", repetitive, func(e *entry) any { return &e.WorkspaceDigest }},
	{"model", repetitive, func(e *entry) any { return &e.Model }},
	{"input_tokens", 0, func(e *entry) any { return &e.InputTokens }},
	{"output_tokens", 0, func(e *entry) any { return &e.OutputTokens }},
	{"cost", 0, func(e *entry) any { return &e.Cost }},
	{"query", free, func(e *entry) any { return &e.Query }},
	{"prompt", free, func(e *entry) any { return &e.Prompt }},
	{"response", free, func(e *entry) any { return &e.Response }},
	{IntentColumn, 0, func(e *entry) any { return &e.intent }},
	{"definitions", 0, func(e *entry) any { return &e.Definitions }},
	// Format 2 starts here.
	{"stage", repetitive, func(e *entry) any { return &e.Stage }},
	{"ending", repetitive, func(e *entry) any { return &e.Ending }},
	{"masked_places", 0, func(e *entry) any { return &e.MaskedPlaces }},
}

// IntentColumn is true in a stored row that was written before its tool ran, and
// NULL in every other. It is not a field of the Record.
const IntentColumn = "intent"

// BudgetFields names the members of the budget_used column.
var BudgetFields = [...]string{"calls", "duration_ms", "tokens", "monthly_tokens", "repeats"}

func budgetValues(b *trace.BudgetUsed) [len(BudgetFields)]*int64 {
	return [...]*int64{&b.Calls, &b.DurationMS, &b.Tokens, &b.MonthlyTokens, &b.Repeats}
}

// Type is the type of a column.
type Type int

// The types of columns.
const (
	Text Type = iota
	Integer
	Float
	Boolean
	Timestamp
	TextList
	TextMap
	Budget
)

// Column is a column of the view audit.
type Column struct {
	Name string
	Type Type
}

// Columns lists the Record's fields as they are stored.
func Columns() []Column {
	var all []Column
	for _, c := range columns {
		if c.name != IntentColumn {
			all = append(all, Column{c.name, c.typ()})
		}
	}
	return all
}

func (c column) typ() Type {
	switch c.field(&entry{}).(type) {
	case *string, *jsonvalue.Raw:
		return Text
	case *float64:
		return Float
	case *bool, **bool:
		return Boolean
	case *trace.Millis:
		return Timestamp
	case *[]string:
		return TextList
	case *map[string]string:
		return TextMap
	case **trace.BudgetUsed:
		return Budget
	default:
		return Integer
	}
}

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

// leaf is one physical Parquet column. A map has two, and a struct one a member.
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
	leaves = buildLeaves()
	// firstLeaf holds the first leaf of each column.
	firstLeaf = buildFirstLeaves()

	traceLeaf, sessionLeaf, callLeaf = leafNamed("trace_id"), leafNamed("session_id"), leafNamed("call_id")
	timeLeaf, intentLeaf             = leafNamed("timestamp"), leafNamed(IntentColumn)
)

func buildSchema() *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		root.Group[c.name] = parquet.Optional(c.node())
		root.order = append(root.order, c.name)
	}
	return parquet.NewSchema("audit", root)
}

func buildLeaves() []leaf {
	var all []leaf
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
		}
		all = append(all, l)
	}
	return all
}

func buildFirstLeaves() []byte {
	first := make([]byte, len(columns))
	for i, c := range columns {
		first[i] = byte(leafNamed(c.name))
	}
	return first
}

func leafNamed(name string) int {
	return slices.IndexFunc(leaves, func(l leaf) bool { return l.path[0] == name })
}
