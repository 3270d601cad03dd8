package main

import "context"

// startup times whole commands on the examples. Each must find nothing wrong.
func startup(ctx context.Context, b *bench) error {
	dogwood := func(args ...string) func() (*process, error) {
		return func() (*process, error) { return b.run(ctx, inDir(b.root, append([]string{b.dogwood}, args...)...), 0) }
	}
	python, err := findPython(ctx, "json")
	if err != nil {
		return err
	}
	runs, err := interleave(b.rounds(21), dogwood("--version"), dogwood("-C", "examples", "lint"), dogwood("-C", "examples", "check"),
		func() (*process, error) { return b.run(ctx, inDir(b.root, python, "-S", "-c", "import json"), 0) })
	if err != nil {
		return err
	}
	bare, lint, check := each(runs[0], (*process).milliseconds), each(runs[1], (*process).milliseconds), each(runs[2], (*process).milliseconds)
	imported := each(runs[3], (*process).milliseconds)
	b.add(
		row{
			work: "`--version`", ours: bare.in(" ms"), beside: "`python3 -S -c 'import json'`: " + imported.in(" ms"),
			result: bare.over(imported), unit: "× the time", target: atMost(1),
		},
		row{
			work: "`lint` on the examples", ours: lint.in(" ms"), beside: "`--version`: " + bare.in(" ms"),
			result: lint.minus(bare), unit: " ms more", target: under(50),
		},
		row{work: "`check` on the examples", result: check, unit: " ms", target: under(200)},
	)
	return nil
}
