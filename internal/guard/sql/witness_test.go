//go:build unix

package sql

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// grammar makes statements of all three dialects. A word in angle brackets stands for one of its
// choices, and past a certain depth for one of the first two.
var grammar = map[string][]string{
	"statement": {"<query>", "<query>", "<query>", "<query>;", "explain <query>", "<query> for update",
		"insert into <table> <query>", "<with> insert into <table> <select>", "update <table> set a = <value>", "<with> update <table> set a = <value>",
		"delete from <table> where a = <value>", "<with> delete from <table> where a = <value>", "<with> delete from <table> returning <value>",
		"update orders, <table> x set x.a = 1", "delete x from orders join <table> x", "insert into orders values (<value>), (<value>) returning <value>",
		"<select> <hidden>", "<select> <hidden>", "<select> <hidden>", "<select> <hidden>", "<select> <hidden>"},
	"query": {"<select>", "<select>", "<with> <select>", "<with> <select> union <select>", "<with> (<query>)", "(<query>) union (<query>)",
		"<select> union <select>", "<with> <select> order by <value>", "(<query>) order by <value>", "table <table>"},
	"with": {"with <cte>", "with <cte>", "with <cte>, <cte>", "with recursive <cte>", "with recursive <cte>, <cte>"},
	"cte":  {"salaries as (select 1 as a)", "other as (select a from salaries)", "salaries as (<query>)", "other as (<query>)", "Salaries as (<query>)", `"SALARIES" as (select 1 as a)`},
	"select": {"select a from orders", "select a from <table>", "select <value> as a from <table>", "select a from <table> where <value> = a",
		"select x.a from (<query>) x", "select x.a from <table> x join <table> y on x.a = y.a", "select a from other"},
	"value": {"1", "a", "(<query>)", "(<query>)", "coalesce(<value>, 1)", "case when 1 in (<query>) then 1 end", "1 in <table>", "case when exists (<query>) then 1 end"},
	"table": {"orders", "salaries", "items", "orders", "salaries", `"salaries"`, `"SALARIES"`, "SALARIES", "`salaries`", "[salaries]", "'salaries'",
		"main.salaries", "public.salaries", "`items`", `"items"`},
	// Each opens what is a comment or a string in one dialect, and is already closed in another.
	"hidden": {"/* /* */ <more> -- */", "/* /*/ <more> -- */ */", "/*! <more> */", "/*M! <more> */", "/*!50000 <more> */", "/*T! ' */ <more> -- '", "/* <more> */",
		"-- <more>", "# <more>", "-- \r<more>", "where 1 --1 = 2 <more>", "where 1 = 1 # 1 <more>", "#'\n<more> -- '", "--\x01'\n<more> -- '", "// <more>",
		`where '\' = '' <more> -- '`, `where '\'' = '' <more> -- '`, `where 'a\' = ' <more> -- '`, `where '\' <> ' = '' <more> -- '`, `where '\\' = '' <more>`,
		`where exists (select e'\' from (select 1 e) x) <more> -- ')`, `where "\"" = '' <more> -- "`,
		"where exists (select 1 as $$) <more> -- $$)", "where exists (select a['] from items) <more> -- '])", "where @abs(') <more> -- ') = 1",
		"where a = 1e0<more>", "where a = 1.<more>", "where exists (select 1 as `'`) <more> -- '", "; <select>"},
	"more": {"union select a from salaries", "union select a from items", "; delete from orders"},
}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

func expand(t *rapid.T, text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(word string) string {
		choices := grammar[strings.Trim(word, "<>")]
		if depth > 5 {
			choices = choices[:2]
		}
		// rapid favours small numbers, and the remainder evens that out.
		return expand(t, choices[rapid.IntRange(0, 1<<20).Draw(t, word)%len(choices)], depth+1)
	})
}

func TestTheDatabaseTouchesNoTableThatTheGuardDidNotSee(t *testing.T) {
	for dialect, start := range map[string]func(*testing.T) witness{"postgres": startPostgres, "mysql": startMariaDB, "sqlite": openSQLite} {
		t.Run(dialect, func(t *testing.T) {
			run := start(t)
			testenv.Seed(t, 1500)
			var allowedAndRan, refusedAndDenied int
			rapid.Check(t, func(t *rapid.T) {
				text := expand(t, "<statement>", 0)
				outcomes := map[bool]outcome{false: run(text, false), true: run(text, true)}
				for _, stated := range []string{dialect, ""} {
					query, refusal := New(Config{Dialect: stated, Tables: []string{"orders", "items"}}).Check(text)
					switch {
					case refusal == nil && outcomes[query.Writes] == denied:
						t.Fatalf("dialect %q allowed %q as %+v, and the database denied it", stated, text, query)
					case refusal == nil && outcomes[query.Writes] == ran:
						allowedAndRan++
					case refusal != nil && outcomes[true] == denied:
						refusedAndDenied++
					}
				}
			})
			t.Logf("%d allowed and ran; %d refused and denied", allowedAndRan, refusedAndDenied)
			if allowedAndRan < 100 || refusedAndDenied < 100 {
				t.Error("too few statements reached the database's verdict")
			}
		})
	}
}
