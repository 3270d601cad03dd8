package main

import (
	"context"
	"fmt"
	"strings"
)

// coverageGrowth measures test --coverage on a workspace, and on one ten times as large.
func coverageGrowth(ctx context.Context, b *bench) error {
	small := b.size(200, 20)
	var sides []func() (*process, error)
	for _, tools := range []int{small, 10 * small} {
		var contracts, policies, tests strings.Builder
		tests.WriteString("defaults: {agent: analyst, user: {id: u1, roles: [analyst]}}\ntests:\n")
		for tool := range tools {
			fmt.Fprintf(&contracts, suiteContract, tool)
			fmt.Fprintf(&policies, suiteCedar, tool)
			fmt.Fprintf(&tests, "  - {name: allows %d, tool: tool_%[1]d, args: {rows: 5, table: orders}, expect: allow}\n", tool)
			fmt.Fprintf(&tests, "  - {name: denies %d, tool: tool_%[1]d, args: {rows: 5000, table: salaries}, expect: deny}\n", tool)
		}
		dir, err := b.folder(fmt.Sprint("coverage-", tools), map[string]string{
			"contracts/all.yaml": contracts.String(), "policies/all.cedar": policies.String(), "tests/all.yaml": tests.String(),
		})
		if err != nil {
			return err
		}
		t := tester{name: "Dogwood", args: []string{b.dogwood, "test", "--coverage"}, passed: fmt.Sprintf(": %d passed, 0 failed", 2*tools)}
		sides = append(sides, func() (*process, error) { return b.runTests(ctx, dir, t) })
	}
	runs, err := interleave(b.rounds(5), sides...)
	if err != nil {
		return err
	}
	work := "`test --coverage` on " + count(10*small) + " tools"
	few, many := each(runs[0], (*process).seconds), each(runs[1], (*process).seconds)
	little, large := each(runs[0], (*process).peakMiB), each(runs[1], (*process).peakMiB)
	b.add(
		row{work: work, ours: many.in(" s"), beside: count(small) + ": " + few.in(" s"), result: many.over(few), unit: "× the time", target: under(12)},
		row{work: work + ", peak memory", ours: large.in(" MiB"), beside: count(small) + ": " + little.in(" MiB"), result: large.over(little), unit: "× the memory", target: under(12)},
	)
	return nil
}

// hugeYAML measures the refusal of a file that is within 8 MiB and far past the limit on nodes.
func hugeYAML(ctx context.Context, b *bench) error {
	dir, err := b.folder("huge-yaml", map[string]string{"contracts/huge.yaml": "name: [" + strings.Repeat("1,", 4_000_000) + "1]\n"})
	if err != nil {
		return err
	}
	runs, err := interleave(b.rounds(3), func() (*process, error) {
		p, err := b.run(ctx, inDir(dir, b.dogwood, "lint"), 1)
		if err != nil {
			return nil, err
		}
		output, err := p.output()
		if err == nil && !strings.Contains(output, "a million YAML nodes") {
			err = mismatch("the file was not refused for its nodes: %.200s", output)
		}
		return p, err
	})
	if err != nil {
		return err
	}
	const work = "refusing a YAML file of 4 million nodes"
	b.add(row{work: work, result: each(runs[0], (*process).seconds), unit: " s", target: under(3)}, memoryRow(work+", peak memory", runs[0], 300))
	return nil
}
