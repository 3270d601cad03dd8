package main

import (
	"context"
	"fmt"
)

// lintAndDiff loads large workspaces from disk, and lints one or compares two.
func lintAndDiff(ctx context.Context, b *bench) error {
	for _, command := range []struct{ pkg, benchmark, step string }{{"lint", "Lint", "load-and-lint"}, {"diff", "Diff", "load+diff"}} {
		found, err := b.goBench(ctx, command.pkg, "^Benchmark"+command.benchmark+"$/./"+command.pkg+"$", b.rounds(3))
		if err != nil {
			return err
		}
		name := func(contracts int) string {
			return fmt.Sprintf("%s/contracts=%d/%s", command.benchmark, contracts, command.step)
		}
		times, err := found.get("ns/op", name(1000), name(10_000))
		if err != nil {
			return err
		}
		small, large := times[0], times[1]
		b.add(
			row{work: command.pkg + " of 1,000 contracts and 1,000 policies", result: small.times(1e-6), unit: " ms", target: under(2000)},
			row{
				work: command.pkg + " of 10,000 contracts", ours: elapsed(large), beside: "1,000: " + elapsed(small),
				result: large.over(small), unit: "× the time", target: atMost(15),
			},
		)
	}
	return nil
}
