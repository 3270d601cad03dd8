package sql

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

var shop = []string{"orders", "Customers", "sales.*", "log_*", `"Mixed"`}

func TestReportsTablesAndWrites(t *testing.T) {
	for _, test := range []struct {
		text, tables string
		writes       bool
	}{
		{"select 1;", "", false},
		{`SELECT * FROM ORDERS, public.orders, shop.public.orders, U&"\006frders"`, "orders", false},
		{`select * from "Orders", sales.orders, "sales.orders"`, `"sales.orders" Orders sales.orders`, false},
		{"select * from pg_catalog.pg_shadow, pg_shadow", "pg_shadow", false},
		{"table a union select * from b except (select * from c)", "a b c", false},
		{"select (select 1 from a), count(*) filter (where exists (table b)) over (order by (table c)) from d limit (table e)", "a b c d e", false},
		{"with a as (select 1) select * from a", "", false},
		{"with a as (select * from a) select * from a", "a", false},
		{"with a as (table b), b as (select 1) table b", "b", false},
		{"with recursive a as (table b), b as (table a) table a", "", false},
		{"with a as (select 1) table public.a", "a", false},
		{"select * from (with a as (select 1) table a) x, a", "a", false},
		{"(with a as (select 1) table a) union table a", "a", false},
		{"with a as (select 1) table a union table a", "", false},
		{"explain (analyze, format json) select * from a", "a", false},
		{"select 'delete from a; --' /* ; drop table b */", "", false},

		{"with a as (select 1) delete from a", "a", true},
		{"with a as (select 1) insert into a table a", "a", true},
		{"with a as (select 1) select * into a from a", "a", true},
		{"with gone as (delete from a returning *) table gone", "a", true},
		{"select * into b from a", "a b", true},
		{"select * from a x for update of x", "a", true},
		{"select * from (select * from a for key share) x", "a", true},
		{"explain analyze delete from a", "a", true},
		{"insert into a values (1, default) on conflict (id) do update set n = excluded.n returning (table b)", "a b", true},
		{"update a set (x, y) = (select 1, 2 from b) from c", "a b c", true},
		{"merge into a using b on a.id = b.id when matched then delete", "a b", true},
		{"drop table if exists a, public.b, s.c", "a b s.c", true},
		{"truncate a, b", "a b", true},
		{"lock a", "a", true},
		{"create table a (id serial primary key, b int references b, like c) inherits (d)", "a b c d", true},
		{"create table a as table b", "a b", true},
		{"create view a as table b", "a b", true},
		{"create index on a (lower(x))", "a", true},
		{"alter table a add column n int not null default 0", "a", true},
		{"select nextval('s')", "", true},
	} {
		query, refusal := New(Config{Dialect: "postgres", Tables: []string{"*.*", "pg_*"}, Functions: []string{"nextval"}}).Check(test.text)
		if refusal != nil || query.Writes != test.writes || strings.Join(query.Tables, " ") != test.tables {
			t.Errorf("%s: got %+v, %v", test.text, query, refusal)
		}
		_, refusal = New(Config{Dialect: "postgres", Tables: []string{"*.*", "pg_*"}, Functions: []string{"nextval"}, ReadOnly: true}).Check(test.text)
		if (refusal != nil) != test.writes {
			t.Errorf("%s: a read-only guard gave %v", test.text, refusal)
		}
	}
}

func TestAllowsOrdinaryAnalysis(t *testing.T) {
	config := Config{Tables: shop, Functions: []string{"Margin", "geo.distance", "mood", "<=>", "city"}, ReadOnly: true}
	for _, text := range []string{
		`select date_trunc('month', at at time zone 'UTC'), count(distinct id), round(avg(total)::numeric(9, 2), 2) from orders group by rollup (1) having sum(total) > $1 order by 1 desc nulls last`,
		`select extract(year from at), trim(both from n), substring(n from 1 for 2), position('a' in n), coalesce(a, nullif(b, 0)), greatest(1, 2), current_date - interval '7 days' from customers`,
		`select * from orders where a not between 1 and 2 and b not ilike 'x%' escape '!' and c similar to 'a' and d != all (array[1]) and e is distinct from f and g not in (1) and h in (table log_2024) and i is not true`,
		`select percentile_cont(0.5) within group (order by x), lag(x) over w, case when x > 0 then 1.5 else -1 end from sales.totals window w as (partition by y rows 2 preceding)`,
		`select o.*, o.data ->> 'a', o.tags[1], e.key, t.n, g.g from orders o, jsonb_each(o.data) e, unnest(o.tags) t(n), generate_series(1, 3) g`,
		`with days as (select d::date as day from generate_series(1, 7) d) select d.day, to_tsvector('english'::regconfig, n) from days d`,
		`select cast(x as double precision), y::bigint, z::varchar(3), 'a' collate "C", json_object('a': 1), json_value(j, '$.a') from "Mixed" tablesample system (1)`,
		`select margin(1), public.margin(1), geo.distance(1), pg_catalog.lower('A'), 'ok'::mood, a <=> b, (address).city from orders`,
		"select 1 where x in (" + strings.Repeat("1, ", 5000) + "1)",
		"select 1 where " + strings.Repeat("t.a = 1 or ", 2000) + "false",
		"values " + strings.Repeat("(-1, 'a'::text), ", 2000) + "(1, 'a')",
	} {
		for _, config.Dialect = range []string{"", "postgres"} {
			if _, refusal := New(config).Check(text); refusal != nil {
				t.Errorf("%.200s: %s", text, refusal.Fix)
			}
		}
	}
}

func TestRefuses(t *testing.T) {
	guard := New(Config{Tables: shop, Functions: []string{"query_to_xml", "margin"}})
	long := strings.Repeat("长", 100)
	for text, want := range map[string]string{
		"":                                                 "exactly one",
		"-- nothing":                                       "Got 0",
		"select 1; select 2":                               "Got 2",
		"select 1 'hunter2'":                               "at character 10",
		"select 'hunter2":                                  "at character 8",
		"select 1\x00; drop table x":                       "NUL",
		"select '\xff'":                                    "UTF-8",
		"table passwords":                                  "Use only these tables: orders, customers, sales.*, log_*, Mixed. The table passwords is not allowed.",
		"table other.orders":                               "other.orders",
		"table other.log_1":                                "other.log_1",
		`table "ORDERS"`:                                   "ORDERS",
		`table "sales.x"`:                                  `"sales.x"`,
		"table mixed":                                      "mixed",
		"table " + long + "." + long:                       "is not allowed",
		"drop table orders, secrets":                       "secrets",
		"drop schema sales":                                "DROP of",
		"drop table orders cascade":                        "CASCADE",
		"truncate orders cascade":                          "CASCADE",
		"copy orders to stdout":                            "COPY is not",
		"do $$ begin end $$":                               "DO is not",
		"call p()":                                         "CALL is not",
		"set search_path = other":                          "SET is not",
		"show all":                                         "SHOW is not",
		"begin":                                            "TRANSACTION is not",
		"grant all on orders to x":                         "GRANT is not",
		"explain execute p":                                "EXECUTE is not",
		"prepare p as select 1":                            "PREPARE is not",
		"create table orders as execute p":                 "EXECUTE is not",
		"alter table orders rename to x":                   "RENAME is not",
		"alter table orders owner to x":                    "ALTER is not",
		"delete from orders where current of c":            "CURRENT OF",
		"select pg_sleep(1)":                               "without pg_sleep",
		"select * from pg_read_file('hunter2')":            "without pg_read_file",
		"select public.lower('a')":                         "without public.lower",
		"select other.margin(1)":                           "without other.margin",
		"select query_to_xml('hunter2', true, true, '')":   "runs SQL",
		"select ('hunter2'::text).pg_read_file":            ".pg_read_file could",
		"select t.pg_read_file from lower('hunter2') t":    ".pg_read_file could",
		"select (select t.pg_read_file) from lower('a') t": ".pg_read_file could",
		"select 1 from lower('a') t, lateral (select t.pg_read_file) u":  ".pg_read_file could",
		"select (select t.pg_read_file from lower('a') t) from orders t": ".pg_read_file could",
		"select lower.pg_read_file from lower('a')":                      ".pg_read_file could",
		`select "coalesce".pg_sleep from coalesce(1)`:                    ".pg_sleep could",
		"select pg_sleep.pg_sleep from abs(1) pg_sleep(x)":               ".pg_sleep could",
		"select 'hunter2'::regclass":                                     "type regclass",
		"select regclass 'hunter2'":                                      "type regclass",
		"select null::passwords":                                         "type passwords",
		"select 1 operator(other.+) 1":                                   "operator other.+",
		"select 1 === 1":                                                 "operator ===",
		"select 1 === any (select 1)":                                    "operator ===",
		"select 1 order by 1 using ===":                                  "operator ===",
		"select * from orders tablesample other(1)":                      "without other",
		"with passwords as (table passwords) select 1":                   "table passwords",
	} {
		_, refusal := guard.Check(text)
		if refusal == nil || !strings.Contains(refusal.Fix, want) || strings.Contains(refusal.Fix, "hunter2") || len(refusal.Fix) >= 300 {
			t.Errorf("%s: got %v, want %q", text, refusal, want)
		}
	}
}

func TestGlobStaysInItsSchema(t *testing.T) {
	for text, allowed := range map[string]bool{"table x": true, "table public.x": true, "table s.x": false, "table pg_shadow": false} {
		if _, refusal := New(Config{Tables: []string{"*"}}).Check(text); (refusal == nil) != allowed {
			t.Errorf("%s: got %v", text, refusal)
		}
	}
	if _, refusal := New(Config{Tables: []string{}}).Check("table x"); refusal == nil {
		t.Error("an empty list allowed a table")
	}
}

func TestDepthIsRefusedBeforeParsing(t *testing.T) {
	guard := New(Config{})
	for _, link := range []string{"+1", "::int", " union select 1,1", " is null", " = not true", " collate a", " at local"} {
		if _, refusal := guard.Check("select 1" + strings.Repeat(link, 12000)); refusal == nil || !strings.HasPrefix(refusal.Fix, "Simplify") {
			t.Errorf("%s: got %v", link, refusal)
		}
	}
	chain := strings.Repeat("+1", 900)
	for _, text := range []string{
		"select " + strings.Repeat("(", 129) + "1" + strings.Repeat(")", 129),
		"select " + strings.Repeat("(", 100) + "1" + strings.Repeat(chain+")", 100),
		"select " + strings.Repeat("1"+chain+"+(", 100) + "1" + strings.Repeat(")", 100),
	} {
		if _, refusal := guard.Check(text); refusal == nil || !strings.HasPrefix(refusal.Fix, "Simplify") {
			t.Errorf("%.40s: got %v", text, refusal)
		}
	}
	if _, refusal := guard.Check("select 1" + strings.Repeat("+1", maxOperators-1)); refusal != nil {
		t.Errorf("at the limit: %s", refusal.Fix)
	}
	if _, refusal := guard.Check("select 1" + strings.Repeat(" ", maxBytes)); refusal == nil || !strings.Contains(refusal.Fix, "256 KiB") {
		t.Errorf("past the size limit: got %v", refusal)
	}
}

func TestLongTableListKeepsTheCause(t *testing.T) {
	var tables []string
	for i := range 100 {
		tables = append(tables, fmt.Sprint("table_", i))
	}
	if _, refusal := New(Config{Tables: tables}).Check("table passwords"); refusal == nil || !strings.HasSuffix(refusal.Fix, "…. The table passwords is not allowed.") {
		t.Errorf("got %v", refusal)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("with a as (table orders) select lower(t.x) from a, unnest(a.y) t(x)")
	f.Add("update orders set a = (select 1 from passwords)")
	f.Add("select `a`, 'b\\'', 1e3 from orders /* c */ where d in (select e from [orders]) -- f")
	f.Fuzz(func(t *testing.T, text string) {
		for _, dialect := range append([]string{""}, Dialects...) {
			query, refusal := New(Config{Dialect: dialect, Tables: []string{"orders"}, ReadOnly: true}).Check(text)
			if query.Writes || len(query.Tables) > 0 && !slices.Equal(query.Tables, []string{"orders"}) || refusal != nil && len(refusal.Fix) >= 300 {
				t.Errorf("%s: got %+v, %v", dialect, query, refusal)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	const text = "select c.name, sum(o.total) from orders o join customers c on c.id = o.customer where o.at > '2026-01-01' group by 1 limit 10"
	for _, dialect := range append([]string{""}, Dialects...) {
		b.Run("dialect="+dialect, func(b *testing.B) {
			guard := New(Config{Dialect: dialect, Tables: []string{"orders", "customers"}, ReadOnly: true})
			for b.Loop() {
				if _, refusal := guard.Check(text); refusal != nil {
					b.Fatal(refusal.Fix)
				}
			}
		})
	}
	b.Run("postgres-parser-alone", func(b *testing.B) {
		for b.Loop() {
			if _, err := pg.Parse(text); err != nil {
				b.Fatal(err)
			}
		}
	})
}
