package main

import "context"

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
