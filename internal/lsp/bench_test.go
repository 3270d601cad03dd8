package lsp

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const benchContract = `name: get_record%d
version: 1.0.0
description: Returns one entry of ledger %[1]d, with its status. For older entries, ask the archive.
permission: read
input_schema:
  type: object
  properties:
    record_id: {type: string, description: The entry's number in ledger %[1]d.}
    start_date: {type: string, format: date, description: The first day.}
    status: {enum: [open, closed], description: Which entries to return.}
    max_rows: {type: integer, default: 10, maximum: 5000, description: How many rows to return.}
  required: [record_id]
rules: [{check: args.max_rows != %[1]d, fix: Ask for another number of rows.}]
`

// BenchmarkEdit times an edit until its error is published, or is gone again. Each tool has a file, a rule and a policy of its own.
func BenchmarkEdit(b *testing.B) {
	for _, tools := range []int{200, 2000} {
		files, all := fstest.MapFS{}, ""
		for i := range tools {
			files[fmt.Sprintf("contracts/%d.yaml", i)] = &fstest.MapFile{Data: fmt.Appendf(nil, benchContract, i)}
			all += fmt.Sprintf("@id(\"p%d\")\npermit (principal, action, resource == Tool::\"get_record%[1]d\")\nwhen { context.max_rows <= %[1]d + 1 };\n\n", i)
		}
		files[policies] = &fstest.MapFile{Data: []byte(all)}
		e := newEditor(b, files)
		for _, edited := range [][2]string{{"policy", policies}, {"contract", "contracts/7.yaml"}} {
			name, broken := edited[1], false
			edit := func() {
				saved := string(files[name].Data)
				if broken = !broken; broken {
					saved = strings.Replace(saved, ".max_rows", ".max_row", 1)
				}
				e.set(name, saved)
				e.await(name, func(p published) bool {
					return p.Version == e.version && broken == slices.ContainsFunc(p.Diagnostics, func(d diagnostic) bool { return d.Severity == severityError })
				})
			}
			edit()
			b.Run(fmt.Sprintf("tools=%d/%s", tools, edited[0]), func(b *testing.B) {
				for b.Loop() {
					edit()
				}
			})
			if broken {
				edit()
			}
		}
		b.Run(fmt.Sprintf("tools=%d/load-and-lint", tools), func(b *testing.B) {
			for b.Loop() {
				ws, problems := workspace.Load(e.dir, nil)
				if result := lint.Run(ws, problems, lint.Options{}); !result.OK(false) {
					b.Fatal(result.Findings.Err())
				}
			}
		})
	}
}
