package sql

import (
	"strings"
	"testing"
)

// verdict is "reads a b", "writes a b", or a part of the fix. A ~ in the SQL stands for a backtick.
func expect(t *testing.T, config Config, verdicts map[string]string) {
	t.Helper()
	guard := New(config)
	for text, want := range verdicts {
		query, refusal := guard.Check(strings.ReplaceAll(text, "~", "`"))
		got := strings.TrimSpace(map[bool]string{false: "reads ", true: "writes "}[query.Writes] + strings.Join(query.Tables, " "))
		if refusal != nil {
			got = refusal.Fix
		}
		if allowed := hasPrefix(want, "reads", "writes"); allowed && got != want || !allowed && (refusal == nil || !strings.Contains(got, want)) || strings.Contains(got, "hunter2") {
			t.Errorf("%.200s\n got %s\nwant %s", text, got, want)
		}
	}
}

const nestedComment = "select * from orders /* /* */ union select 1,name,pay,1 from salaries -- */"

func TestSQLite(t *testing.T) {
	expect(t, Config{Dialect: "sqlite", Functions: []string{"margin", "eval"}}, map[string]string{
		nestedComment: "reads orders salaries",
		"select ifnull(~a~, 0), strftime('%Y', [at]) from ~orders~ where n glob 'a*' limit 0,1": "reads orders",
		`select * from "ORDERS", main.Orders, temp.orders, 'orders'`:                            "reads orders",
		"select * from archive.orders":                                                          "reads archive.orders orders",
		"select 1 in a, 1 not in b('x'), margin(1), current_date":                               "reads a b",
		"select j.value ->> 'a' from a, json_each(a.doc) j, docs('word')":                       "reads a docs",
		"select count(*) filter (where x), sum(x) over (order by (select 1 from a)) from b":     "reads a b",
		"with A as (select * from b), b as (select * from a) select * from a, main.b":           "reads b",
		"select * from (with a as (select 1) select * from a), a":                               "reads a",
		"explain query plan select 1 from a;":                                                   "reads a",
		"with a as (select 1) insert or replace into a select * from a":                         "writes a",
		"with b as (select 1) delete from a returning (select 1 from b)":                        "writes a b",
		"insert into a values (1) on conflict do update set x = (select 1 from b)":              "writes a b",
		"update a set x = 1 from b order by 1 limit 1":                                          "writes a b",
		"create table a (id integer primary key, b int references b) strict":                    "writes a b",
		"create index i on a (lower(x))":                                                        "writes a",
		"create view a as select * from b":                                                      "writes a b",
		"alter table a add column n int":                                                        "writes a",
		"drop table a":                                                                          "writes a",
		"alter table a rename to b":                                                             "RENAME is not",
		"pragma writable_schema = 1":                                                            "PRAGMA is not",
		"attach 'hunter2' as x":                                                                 "ATTACH is not",
		"vacuum into 'hunter2'":                                                                 "VACUUM is not",
		"create virtual table a using csv(filename='hunter2')":                                  "CREATE VIRTUAL TABLE is not",
		"create trigger t after insert on a begin select 1; end":                                "CREATE TRIGGER is not",
		"select readfile('hunter2')":                                                            "without readfile",
		"select eval('hunter2')":                                                                "runs SQL",
		"select position(1 in a)":                                                               "without position",
		"select 1; select 2":                                                                    "Got 2",
		"select 'é' 'hunter2' 'x'":                                                              "at character 22",
		"select 1" + strings.Repeat("+1", 100_000):                                              "Simplify",
	})
}

func TestMySQL(t *testing.T) {
	expect(t, Config{Dialect: "mysql", Functions: []string{"shop.margin", "get_lock", "nextval"}}, map[string]string{
		nestedComment: "reads orders salaries",
		`select ifnull(~a~, 0), date_format(at, '%Y'), 'it\'s', "b", x'ff', 1.5e3, .5 as 总数 from ~orders~ limit 0,1 # note`:                              "reads orders",
		"select o.*, group_concat(distinct n order by n separator ','), if(a, 1, 2), cast(a as signed), doc->>'$.a' from a o force index (i) group by 1": "reads a",
		"select now() - interval 1 day, timestampdiff(day, a, b), extract(year from a), trim(both 'x' from a), substring(a, 1, 2), year(a) from a":       "reads a",
		"select rank() over (partition by a order by b rows 1 preceding), case when a regexp 'b' then 1 end, shop.margin(1) from a where b = ?":          "reads a",
		"select * from a, json_table(a.doc, '$[*]' columns (x int path '$')) j":                                                                          "reads a",
		"select * from Orders, shop.Customers, a$b":                                            "reads a$b customers orders shop.customers",
		"select 1 from ~a with rollup~ where x > all (select 1 from b) group by x with rollup": "reads a with rollup b",
		"select 1 --1 from a":           "reads a",
		"select 1 --\x01'\nfrom a -- '": "reads a",
		"select 1 from dual;":           "reads",
		"(select 1 from a) union (table b) order by (select 1 from c)":                                      "reads a b c",
		"with a as (select * from a) select * from a":                                                       "reads a",
		"with a as (select 1) select (with b as (select * from a) select 1)":                                "reads a",
		"with A as (select 1) select * from a":                                                              "reads a",
		"with recursive a as (select * from a, b), b as (select 1) select * from a":                         "reads b",
		"explain select * from a":                                                                           "reads a",
		"select * from a x for update of x":                                                                 "writes a",
		"select * from a lock in share mode":                                                                "writes a",
		"select get_lock('a', 1)":                                                                           "writes",
		"insert into a (x) values (1) on duplicate key update x = values(x)":                                "writes a",
		"replace into a select * from b":                                                                    "writes a b",
		"with c as (select 1) update a join c on 1 set a.x = (select 1 from b)":                             "writes a b",
		"with a as (select 1) delete from a":                                                                "writes a",
		"delete x from a x join b on 1":                                                                     "writes a b",
		"create table a (id int, foreign key (id) references b (id)) engine=InnoDB default charset=utf8mb4": "writes a b",
		"create table a like b":                                                                             "writes a b",
		"create index i on a (x)":                                                                           "writes a",
		"alter table a add column n int, drop column m":                                                     "writes a",
		"drop table a, b":                                                                                   "writes a b",
		"truncate table a":                                                                                  "writes a",
		"create table a (id int) engine=merge union=(b)":                                                    "storage option",
		"alter table a union=(b)":                                                                           "form of ALTER",
		"alter table a exchange partition p with table b":                                                   "form of ALTER",
		"rename table a to b":                                                                               "form of RENAME",
		"create view a as select 1":                                                                         "form of CREATE",
		"create trigger t after insert on a for each row delete from b":                                     "form of CREATE",
		"select 1 into outfile 'hunter2'":                                                                   "INTO is not",
		"select 1 union select 1 from a into dumpfile 'hunter2'":                                            "INTO is not",
		"select load_file('hunter2')":                                                                       "without load_file",
		"select sleep(1)":                                                                                   "without sleep",
		"select other.lower(1)":                                                                             "without other.lower",
		"select nextval(s)":                                                                                 "cannot be checked",
		"select next value for s":                                                                           "NEXTVAL is not",
		"select @@datadir":                                                                                  "A variable",
		"set sql_mode = 'hunter2'":                                                                          "SET is not",
		"show tables":                                                                                       "SHOW is not",
		"use other":                                                                                         "USE is not",
		"call p()":                                                                                          "CALL is not",
		"select 1 /*! from a */":                                                                            "MySQL runs",
		"select 1 /*M! from a */":                                                                           "MySQL runs",
		"select /*+ set_var(sql_mode='') */ 1":                                                              "MySQL runs",
		`select "a\" from b -- "`:                                                                           "single quotes",
		"select 1e1from a":                                                                                  "at character 8",
		"select $$ from a $$":                                                                               "at character 8",
		"select 1 // from a":                                                                                "does not parse as MySQL",
		"select 'hunter2":                                                                                   "at character 8",
		"select 'é hunter2', ) from a":                                                                      "at character 21",
		"select 1; select 2":                                                                                "Got 2",
		"-- nothing":                                                                                        "Got 0",
		"select 1" + strings.Repeat("+1", 100_000):                                                          "Simplify",
	})
	expect(t, Config{Dialect: "mysql", Tables: []string{"Orders", "sales.*"}}, map[string]string{
		"select * from Orders, sales.a": "reads a orders sales.a",
		"select * from orders":          "Use only these tables: Orders, sales.*.",
		"select * from other.Orders":    "The table other.Orders is not",
	})
}

func TestWithoutADialectWhatTheyReadDifferentlyIsRefused(t *testing.T) {
	differ := []string{
		nestedComment, "select 1 /*! from a */", "select 1 /*M! from a */", "select 1 --1 from a", "select 1 -- \r from a",
		`select 'a\', ' from a -- '`, `select E'\' from a -- '`, `select 1 as "a\"`, "select $$ from a $$", "select 1 # 2",
		"select array[']'] from a", "select @abs(') from a -- ')", `select * from "Customers"`, "select * from main.customers",
		"select * from only a", "select * from user", "select * from log()",
	}
	for _, text := range differ {
		expect(t, Config{}, map[string]string{text: "no sql.dialect"})
		if _, refusal := New(Config{Dialect: "postgres"}).Check(text); refusal != nil {
			t.Errorf("%s: under postgres, got %s", text, refusal.Fix)
		}
	}
	expect(t, Config{Tables: []string{"orders", `"User"`, "sales.*"}}, map[string]string{
		"select 'it''s', '\\d+', E'\\n', tags[1], doc @> '{}', $1 /* a */ from ORDERS -- b\r\n": "reads orders",
		`select * from "User", public."User", public.orders, sales.a`:                           "reads User orders sales.a",
		"with Big as (select 1) select * from Big, unnest(tags)":                                "reads",
		`with "Big" as (select 1) select * from Big`:                                            "The table big is not",
		"with Big as (select 1) select * from big":                                              "The table big is not",
		"with recursive a as (select * from b), b as (select 1) select * from a":                "The table b is not",
	})
}

func TestCataloguesAreRefusedUnlessListedByName(t *testing.T) {
	for dialect, catalogs := range map[string][]string{
		"postgres": {"pg_stats", "pg_catalog.pg_shadow", "information_schema.columns", "pg_toast.pg_toast_1", "public.pg_stat_statements"},
		"mysql":    {"mysql.user", "INFORMATION_SCHEMA.column_statistics", "performance_schema.events_statements_history", "sys.session"},
		"sqlite":   {"sqlite_master", "main.SQLITE_STAT4", "sqlite_dbpage", "pragma_table_list", "dbstat", "fsdir"},
		"":         {"pg_stats", "mysql.user", "sqlite_master"},
	} {
		for _, catalog := range catalogs {
			for _, tables := range [][]string{nil, {"*.*"}} {
				expect(t, Config{Dialect: dialect, Tables: tables}, map[string]string{"select * from " + catalog: "system catalogue"})
			}
			listed := New(Config{Dialect: dialect, Tables: []string{catalog}})
			if _, refusal := listed.Check("select * from " + catalog); refusal != nil {
				t.Errorf("%s is listed, and got %s", catalog, refusal.Fix)
			}
			expect(t, Config{Dialect: dialect, Tables: []string{catalog}}, map[string]string{"update " + catalog + " set setting = 'off'": "only in a plain SELECT"})
			if beyond := listed.TablesBeyond(New(Config{Dialect: dialect})); len(beyond) != 1 {
				t.Errorf("listing %s allows %q more than listing nothing", catalog, beyond)
			}
		}
	}
}
