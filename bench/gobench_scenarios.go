package main

import (
	"context"
	"fmt"
)

// decide measures whether policies that cannot apply to a call slow it down.
func decide(ctx context.Context, b *bench) error {
	found, err := b.goBench(ctx, "policy", "^BenchmarkDecide$", b.rounds(5))
	if err != nil {
		return err
	}
	times, err := found.get("ns/op", "Decide/policies=10000/dogwood", "Decide/policies=10/dogwood", "Decide/policies=10000/cedar-go")
	if err != nil {
		return err
	}
	many, few, plain := times[0], times[1], times[2]
	const work = "a decision with 10,000 policies"
	b.add(
		row{work: work, ours: elapsed(many), beside: "with 10: " + elapsed(few), result: many.over(few), unit: "× the time", target: under(1.5)},
		row{work: work, ours: elapsed(many), beside: "`cedar.Authorize`: " + elapsed(plain), result: plain.over(many), unit: "× as fast"},
	)
	return nil
}

// masks runs the output stage over the airline's results. A property test in internal/output checks that it finds the
// same matches as the plain patterns.
func masks(ctx context.Context, b *bench) error {
	if _, err := b.shared(airlineData); err != nil {
		return err
	}
	// The benchmark runs a fixed count, not a fixed time, so that both sides read exactly the same results.
	found, err := b.goBench(ctx, "output", "^BenchmarkResult$", b.rounds(5), "-test.benchtime=1164x")
	if err != nil {
		return err
	}
	times, err := found.get("ns/op", "Result/dogwood", "Result/plain-regexp")
	if err != nil {
		return err
	}
	ours, plain := times[0], times[1]
	b.add(row{
		work: "masks and injection scan of a real result", ours: elapsed(ours), beside: "plain `regexp`: " + elapsed(plain),
		result: plain.over(ours), unit: "× as fast", target: atLeast(50),
	})
	return nil
}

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

// largeSuites runs many tests, and many mutants, inside one process.
func largeSuites(ctx context.Context, b *bench) error {
	found, err := b.goBench(ctx, "policytest", "^BenchmarkTenThousandTests$/^read|^BenchmarkFiveHundredMutants$/^reached", b.rounds(5))
	if err != nil {
		return err
	}
	const mutation = "FiveHundredMutants/reached_tests,_and_a_search_for_each_survivor"
	times, err := found.get("ns/op", "TenThousandTests/read_and_run", mutation)
	if err != nil {
		return err
	}
	mutants, err := found.get("mutants", mutation)
	if err != nil {
		return err
	}
	b.add(
		row{work: "reading and running 10,000 tests", result: times[0].times(1e-6), unit: " ms", target: under(1000)},
		row{work: mutants[0].in(" mutants") + " against 500 tests", result: times[1].times(1e-6), unit: " ms", target: under(5000)},
	)
	return nil
}
