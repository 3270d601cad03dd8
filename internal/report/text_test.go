package report

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func printed(t *testing.T, write func(*Printer)) string {
	t.Helper()
	var out strings.Builder
	p := NewPrinter(&out)
	if write(p); p.Flush() != nil {
		t.Fatal("the output was not written")
	}
	return out.String()
}

func TestTextFromOutsideCannotSteerATerminal(t *testing.T) {
	for text, want := range map[string]string{
		"下周三 café": "下周三 café", "a\nb": `a\nb`, "\x1b[2J": `\x1b[2J`, "pay\u202eyap": `pay\u202eyap`, "a\u200bb": `a\u200bb`, "\xff": "\uFFFD",
	} {
		if got := Safe(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestADiagnosticUnderlinesItsWord(t *testing.T) {
	long := strings.Repeat("x", 100)
	for line, want := range map[string]string{
		"name: oops here": "    1 | name: oops here\n      |       ^^^^\n",
		"名前: oops":        "    1 | 名前: oops\n      |       ^^^^\n",
		"\toops":          "    1 |  oops\n      |  ^^^^\n",
		long + " oops":    "    1 | …" + long[:59] + " oops\n      | " + strings.Repeat(" ", 61) + "^^^^\n",
	} {
		problem := (&source.File{Name: "a.yaml", Text: line}).At(strings.Index(line, "oops")).Error("slip", "it is wrong", "mend it")
		got := printed(t, func(p *Printer) { Diagnostics(p, source.Diagnostics{problem}) })
		if !strings.Contains(got, "error: it is wrong [slip]\n"+want+"  fix: mend it\n") {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestCoverageNamesEachGap(t *testing.T) {
	at := policytest.Place{File: "p.cedar", Line: 3}
	for _, c := range []struct {
		yes, no  int
		gap, hit string
	}{{0, 0, "was never reached", "BRH:0"}, {2, 0, "was never false", "BRH:1"}, {0, 2, "was never true", "BRH:1"}, {1, 1, "", "BRH:2"}} {
		coverage := &policytest.Coverage{Policies: []policytest.CheckCoverage{
			{ID: "cap", Kind: "policy", Place: at, Decided: 1, Conditions: []policytest.ConditionCoverage{{Text: "n > 5", Place: at, True: c.yes, False: c.no}}},
		}}
		gaps := printed(t, func(p *Printer) { coverageGaps(p, coverage) })
		if strings.Contains(gaps, "UNCOVERED p.cedar:3 policy cap: n > 5 "+c.gap) != (c.gap != "") {
			t.Errorf("%+v: got %q", c, gaps)
		}
		if lcov := printed(t, func(p *Printer) { _ = LCOV(p, coverage, "") }); !strings.Contains(lcov, c.hit) {
			t.Errorf("%+v: got %s", c, lcov)
		}
	}
}
