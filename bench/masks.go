package main

import "context"

// masks runs the output stage over the airline's results. A property test in
// internal/output holds that it matches what the plain patterns match.
func masks(ctx context.Context, b *bench) error {
	if _, err := b.shared(airlineData); err != nil {
		return err
	}
	// A count, not a time, so that both sides go over exactly the same results.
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
