package main

import (
	"context"
	"fmt"
)

// editing times the language server from an edit to its diagnostics, and compares that with a full load and lint.
func editing(ctx context.Context, b *bench) error {
	found, err := b.goBench(ctx, "lsp", "^BenchmarkEdit$", b.rounds(3))
	if err != nil {
		return err
	}
	for _, size := range []int{200, 2000} {
		for _, edited := range []string{"policy", "contract"} {
			times, err := found.get("ns/op", fmt.Sprintf("Edit/tools=%d/%s", size, edited), fmt.Sprintf("Edit/tools=%d/load-and-lint", size))
			if err != nil {
				return err
			}
			b.add(row{
				work: fmt.Sprintf("`lsp`: diagnostics after an edit of a %s, with %d tools and policies", edited, size), beside: "load and lint: " + elapsed(times[1]),
				result: times[0].times(1e-6), unit: " ms", target: under(float64(size) / 2),
			})
		}
	}
	return nil
}
