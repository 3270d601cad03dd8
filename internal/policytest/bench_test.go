package policytest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// fleet is a workspace with a permit and a forbid for each tool, and a file of
// tests of them that lets some mutants survive.
func fleet(b *testing.B, tools, tests int) (*workspace.Workspace, *source.File) {
	var contracts, policies, suite strings.Builder
	for i := range tools {
		fmt.Fprintf(&contracts, `---
name: tool_%d
version: 1
description: A tool.
permission: read
input_schema: {type: object, properties: {rows: {type: integer}, table: {type: string}}, required: [rows, table]}
`, i)
		fmt.Fprintf(&policies, `@id("permit-%[1]d") permit (principal == Agent::"analyst", action, resource == Tool::"tool_%[1]d")
when { context.rows <= 1000 && principal.user.roles.contains("analyst") };
@id("forbid-%[1]d") forbid (principal, action, resource == Tool::"tool_%[1]d") when { context.table == "salaries" };
`, i)
	}
	suite.WriteString("defaults: {agent: analyst, user: {id: u1, tenant: acme, roles: [analyst]}}\ntests:\n")
	for i := range tests {
		call := []string{
			"{rows: 1000, table: orders}\n    expect: allow", "{rows: 5000, table: orders}\n    expect: deny", "{rows: 5, table: salaries}\n    expect: deny",
		}[i/tools%3]
		fmt.Fprintf(&suite, "  - name: test %d\n    tool: tool_%d\n    args: %s\n", i, i%tools, call)
	}
	ws := workspacetest.Load(b, "-- contracts/all.yaml --\n"+contracts.String()+"-- policies/all.cedar --\n"+policies.String())
	return ws, &source.File{Name: "tests/all.yaml", Text: suite.String()}
}

func BenchmarkTenThousandTests(b *testing.B) {
	const tests = 10_000
	ws, file := fleet(b, 30, tests)
	run := func(b *testing.B, suite *Suite, options Options) {
		if result := Run(b.Context(), ws, suite, options); result.Summary.Passed != tests {
			b.Fatal(result.Summary)
		}
	}
	suite := parse(b, ws, file.Text)
	b.Run("read and run", func(b *testing.B) {
		for b.Loop() {
			run(b, parse(b, ws, file.Text), Options{})
		}
	})
	b.Run("run", func(b *testing.B) {
		for b.Loop() {
			run(b, suite, Options{})
		}
	})
	b.Run("run with coverage", func(b *testing.B) {
		for b.Loop() {
			run(b, suite, Options{Coverage: true})
		}
	})
}

func BenchmarkFiveHundredMutants(b *testing.B) {
	ws, file := fleet(b, 30, 500)
	suite := parse(b, ws, file.Text)
	b.Run("reached tests, and a search for each survivor", func(b *testing.B) {
		for b.Loop() {
			result := Run(b.Context(), ws, suite, Options{Mutate: true})
			if len(result.Mutants) < 500 {
				b.Fatal(result.Mutation)
			}
			b.ReportMetric(float64(len(result.Mutants)), "mutants")
			b.ReportMetric(float64(result.Mutation.Survived), "survivors")
		}
	})
	b.Run("baseline: every test until one fails", func(b *testing.B) {
		for b.Loop() {
			r := &runner{ws: ws, present: time.Now(), tests: suite.Tests}
			trials := r.policyTrials()
			parallel.Each(len(trials), func(i int) { killedByAny(b, r, trials[i]) })
		}
	})
}

// killedByAny tries a mutant without asking which tests can reach it.
func killedByAny(tb testing.TB, r *runner, t *trial) bool {
	changed, valid := t.apply()
	if !valid {
		return false
	}
	ws := r.with(changed)
	for _, test := range r.tests {
		if r.failsAt(tb.Context(), ws, t, test) >= 0 {
			return true
		}
	}
	return false
}
