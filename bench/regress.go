package main

import "context"

// cassettes asks the examples' questions of a model's recorded replies.
func cassettes(ctx context.Context, b *bench) error {
	found, err := b.goBench(ctx, "regress", "^BenchmarkSixtyCassettes$/replay", b.rounds(5))
	if err != nil {
		return err
	}
	times, err := found.get("ns/op", "SixtyCassettes/load_and_replay")
	if err != nil {
		return err
	}
	b.add(row{work: "loading and replaying 60 cassettes", result: times[0].times(1e-6), unit: " ms", target: under(1000)})
	return nil
}
