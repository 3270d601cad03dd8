package lint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const benchContract = `name: %s_item%d
version: 1.0.0
description: Returns record %[2]d from the ledger, with its status. For older ones, call get_archive%[2]d.
permission: read
input_schema:
  type: object
  properties:
    record_id: {type: string, description: The record's number.}
    start_date: {type: string, description: The first day.}
    status: {type: string, description: "One of: open, closed."}
    max_rows: {type: integer, default: 10, description: How many rows to return.}
  required: [record_id]
rules: [{check: args.max_rows > 0, fix: Ask for a row at least.}]
`

// BenchmarkLint reads files from disk and lints them, beside the load alone. There
// are always 1,000 policies, and every contract has findings: a third of them are
// near duplicates.
func BenchmarkLint(b *testing.B) {
	for _, contracts := range []int{1_000, 10_000} {
		dir := b.TempDir()
		write := func(name, text string) {
			name = filepath.Join(dir, name)
			if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
				b.Fatal(err)
			}
			if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
				b.Fatal(err)
			}
		}
		var policies strings.Builder
		for i := range contracts {
			verb := []string{"get", "query", "list"}[i%3]
			write(fmt.Sprintf("contracts/%d.yaml", i), fmt.Sprintf(benchContract, verb, i/3))
			if i < 1_000 {
				fmt.Fprintf(&policies, "permit (principal, action, resource == Tool::\"%s_item%d\") when { context.max_rows <= 100 };\n", verb, i/3)
			}
		}
		write("policies/all.cedar", policies.String())

		b.Run(fmt.Sprintf("contracts=%d/load-only", contracts), func(b *testing.B) {
			for b.Loop() {
				if _, problems := workspace.Load(dir, nil); len(problems) > 0 {
					b.Fatal(problems)
				}
			}
		})
		b.Run(fmt.Sprintf("contracts=%d/load-and-lint", contracts), func(b *testing.B) {
			for b.Loop() {
				ws, problems := workspace.Load(dir, nil)
				if got := len(ofRule(Run(ws, problems, Options{}), "near-duplicate")); got != contracts/3 {
					b.Fatalf("found %d near duplicates", got)
				}
			}
		})
	}
}
