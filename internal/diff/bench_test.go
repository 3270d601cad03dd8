package diff

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// largeWorkspace writes contracts and 1,000 policies. One in ten of each depends on most.
func largeWorkspace(b *testing.B, contracts, most int) string {
	var archive strings.Builder
	limit := func(i int) int { return map[bool]int{true: most, false: 100}[i%10 == 0] }
	for i := range contracts {
		fmt.Fprintf(&archive, `-- contracts/tool_%[1]d.yaml --
name: tool_%[1]d
version: 1
description: Changes record kind %[1]d.
permission: write
allowed_roles: [clerk]
input_schema:
  type: object
  properties:
    id: {type: string, description: The record.}
    amount: {type: integer, maximum: %[2]d, description: How much.}
    mode: {enum: [fast, slow], description: How.}
  required: [id, amount]
rules: [{check: args.amount < %[2]d, fix: Ask for less.}]
`, i, limit(i))
	}
	archive.WriteString("-- policies/all.cedar --\n")
	for i := range 1000 {
		fmt.Fprintf(&archive, "@id(\"p%[1]d\") permit (principal, action, resource == Tool::\"tool_%[1]d\") when { context.amount <= %d };\n", i, limit(i))
	}
	dir := b.TempDir()
	if err := os.CopyFS(dir, workspacetest.Files(archive.String())); err != nil {
		b.Fatal(err)
	}
	return dir
}

// BenchmarkDiff times a whole diff beside its floor, which is loading both sides.
func BenchmarkDiff(b *testing.B) {
	for _, contracts := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("contracts=", contracts), func(b *testing.B) {
			dirs := []string{largeWorkspace(b, contracts, 100), largeWorkspace(b, contracts, 50)}
			load := func(b *testing.B, side int) *workspace.Workspace {
				ws, problems := workspace.Load(dirs[side], nil)
				if len(problems) > 0 {
					b.Fatal(problems[0])
				}
				return ws
			}
			b.Run("load", func(b *testing.B) {
				for b.Loop() {
					load(b, 0)
					load(b, 1)
				}
			})
			b.Run("load+diff", func(b *testing.B) {
				for b.Loop() {
					result, err := Run(b.Context(), load(b, 0), load(b, 1), Options{})
					if want := 3*contracts/10 + 200; err != nil || len(result.Changes) != want {
						b.Fatalf("want %d changes: %v", want, err)
					}
				}
			})
		})
	}
}
