package policy

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// record makes a record type; a name that ends in ? is optional.
func record(fields map[string]*Type) *Type {
	t := &Type{Kind: Record, Attributes: map[string]Attribute{}}
	for name, field := range fields {
		name, optional := strings.CutSuffix(name, "?")
		t.Attributes[name] = Attribute{Type: field, Optional: optional}
	}
	return t
}

func setOf(element *Type) *Type { return &Type{Kind: SetOf, Element: element} }

func object(tb testing.TB, text string) jsonvalue.Object {
	tb.Helper()
	value, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return value.(jsonvalue.Object)
}

// The tools of shop, by index.
const (
	query = iota
	refund
	orderV1
	orderV2
	shell
)

func shop(tb testing.TB) Environment {
	return Environment{
		Tools: []*Tool{
			{Name: "query_database", Permission: "read", Major: 1, Context: record(map[string]*Type{
				"sql": stringType, "max_rows": longType, "filter?": noType, "tables": stringsType,
			})},
			{Name: "refund", Permission: "write", Major: 1, Groups: []string{"billing"}, Context: record(map[string]*Type{
				"amount": decimalType, "note?": stringType, "tags?": stringsType,
				"customer?": record(map[string]*Type{"phone?": stringType, "balance": decimalType}),
				"totals":    record(map[string]*Type{"refunded": decimalType}),
			})},
			{Name: "order", Permission: "read", Major: 1, Context: record(map[string]*Type{"id": stringType})},
			{Name: "order", Permission: "read", Major: 2, Context: record(map[string]*Type{"id": stringType, "limit": longType})},
			{Name: "shell", Permission: "exec", Major: 1, Context: record(map[string]*Type{
				"cmd": stringType, "owner?": record(map[string]*Type{"__entity": record(map[string]*Type{"type": stringType, "id": stringType})}),
			})},
		},
		Agents: []string{"support", "analyst"},
		Vars:   object(tb, `{"env": "prod", "cap": 500.0, "rows": 100, "repos": ["a/b"], "none": [], "mixed": [1, "a"]}`),
	}
}

func parseText(text string) (*Set, source.Diagnostics) {
	return Parse([]*source.File{{Name: "p.cedar", Text: text}})
}

func load(text string, env Environment) ([]*Program, source.Diagnostics) {
	set, problems := parseText(text)
	programs, more := set.Compile(env)
	return programs, append(problems, more...).Sorted()
}

func mustLoad(tb testing.TB, text string, env Environment) []*Program {
	tb.Helper()
	programs, problems := load(text, env)
	if len(problems) > 0 {
		tb.Fatal(problems)
	}
	return programs
}

func ids(policies []*Policy) string {
	names := make([]string, len(policies))
	for i, p := range policies {
		names[i] = p.ID
	}
	return strings.Join(names, " ")
}

const permitAll = `@id("all") permit (principal, action, resource);` + "\n"

// forbid writes a forbid for one tool, or for all.
func forbid(tool, condition string) string {
	if tool != "" {
		tool = ` == Tool::"` + tool + `"`
	}
	return `@id("no") forbid (principal, action, resource` + tool + `) when { ` + condition + " };\n"
}
