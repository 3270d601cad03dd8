package diff

import (
	"slices"
	"strings"
	"testing"
)

func TestSQLNamesAreComparedAsTheGuardReadsThem(t *testing.T) {
	const both = "breaking widening"
	for _, c := range []struct{ key, was, is, forward, back string }{
		{"tables", "orders", "public.orders", "", ""},
		{"tables", "orders", `ORDERS, '"orders"'`, "", ""},
		{"tables", "pg_class", "pg_catalog.pg_class", "", ""},
		{"tables", "sales.*", "sales.*, sales.orders", "", ""},
		{"tables", "orders", `'"Orders"'`, both, both},
		{"tables", "pg_class", "public.pg_class", both, both},
		{"tables", "sales.*", "'*.*'", "widening", "breaking"},
		{"tables", "sales.*", "'*'", both, both},
		{"tables", "orders", "'ord?rs'", "widening", "breaking"},
		{"tables", "order_*", "order*", "widening", "breaking"},
		{"tables", "'a?'", "a*", "widening", "breaking"},
		{"tables", "'[ab]'", "'*]'", both, both},
		{"tables", "'[ab]'", "'public.[AB]'", "", ""},
		{"functions", "rate", "RATE, public.rate", "", ""},
		{"functions", "pg_sleep", "pg_catalog.pg_sleep", "", ""},
		{"functions", "", "pg_catalog.lower", "", ""},
		{"functions", "", "lower", "widening", "breaking"},
		{"functions", "public.set_config", "set_config", "widening", "breaking"},
		{"functions", "rate", "sales.rate", both, both},
		{"functions", "rate", "'*'", both, both},
	} {
		with := func(names string) files { return keys("sql: {argument: s, " + c.key + ": [" + names + "]}") }
		forward, back := severities(between(t, with(c.was), with(c.is))), severities(between(t, with(c.is), with(c.was)))
		if forward != c.forward || back != c.back {
			t.Errorf("%s [%s] to [%s]: got %q and back %q, want %q and %q", c.key, c.was, c.is, forward, back, c.forward, c.back)
		}
	}
}

func TestABareFunctionAlsoNamesTheCatalogs(t *testing.T) {
	r := between(t, keys("sql: {argument: s, functions: [public.f]}"), keys("sql: {argument: s, functions: [f]}"))
	if len(r.Changes) != 1 || !strings.HasSuffix(r.Changes[0].Message, "SQL may now call pg_catalog.f") {
		t.Errorf("got %+v", r.Changes)
	}
}

func TestListingACatalogueOrNamingADialectWidens(t *testing.T) {
	for after, want := range map[string]string{"tables: [pg_stats]": "the system catalogue pg_stats", "dialect: sqlite": "read as sqlite"} {
		r := between(t, keys("sql: {argument: s}"), keys("sql: {argument: s, "+after+"}"))
		if !slices.ContainsFunc(r.Changes, func(c *Change) bool { return c.Severity == Widening && strings.Contains(c.Message, want) }) {
			t.Errorf("%s: got %+v", after, r.Changes)
		}
	}
}
