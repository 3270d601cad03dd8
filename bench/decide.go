package main

import "context"

// decide asks whether a call pays for the policies that cannot apply to it.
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
