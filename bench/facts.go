package main

import (
	"context"
	"fmt"
	"strings"
)

const factsContract = `name: pay
version: 1
description: Pay an order once.
permission: write
confirm: false
input_schema: {type: object, properties: {id: {type: string}}, required: [id]}
rules: [{check: "!(args.id in facts.paid)"}]
remember: [{fact: paid, key: args.id, value: result}]
`

// factsGrowth measures one session whose every call reads and stores a keyed fact, and one ten times as long.
func factsGrowth(ctx context.Context, b *bench) error {
	small := b.size(1000, 100)
	var tests, replays []func() (*process, error)
	for _, calls := range []int{small, 10 * small} {
		var steps, lines strings.Builder
		for i := range calls {
			fmt.Fprintf(&steps, "      - {tool: pay, args: {id: o%d}, result: {status: paid, amount: %[1]d}, expect: allow}\n", i)
			fmt.Fprintf(&lines, `{"session_id":"s","agent_id":"a","tool_name":"pay","parameters":{"id":"o%d"},"result":{"status":"paid","amount":%[1]d}}`+"\n", i)
		}
		dir, err := b.folder(fmt.Sprint("facts-", calls), map[string]string{
			"contracts/pay.yaml": factsContract, "policies/all.cedar": "permit (principal, action, resource);\n",
			"tests/all.yaml": "tests:\n  - name: one session\n    agent: a\n    steps:\n" + steps.String(), "traces/all.jsonl": lines.String(),
		})
		if err != nil {
			return err
		}
		run := func(command, passed string) func() (*process, error) {
			return func() (*process, error) {
				return b.runTests(ctx, dir, tester{name: "Dogwood", args: []string{b.dogwood, command}, passed: passed})
			}
		}
		tests, replays = append(tests, run("test", "1 passed, 0 failed")), append(replays, run("replay", fmt.Sprint(calls, " unchanged")))
	}
	runs, err := interleave(b.rounds(5), append(tests, replays...)...)
	if err != nil {
		return err
	}
	found, err := b.goBench(ctx, "runtime", "OneSession", b.rounds(3), "-test.benchtime=1x")
	if err != nil {
		return err
	}
	onFile, err := found.get("ns/op", "OneSession/1000", "OneSession/10000")
	if err != nil {
		return err
	}
	grows := func(work string, calls int, few, many series) row {
		return row{
			work: work + " of " + count(10*calls) + " calls with keyed facts", ours: many.in(" s"), beside: count(calls) + ": " + few.in(" s"),
			result: many.over(few), unit: "× the time", target: under(12),
		}
	}
	b.add(
		grows("the engine on the state file, one session", 1000, onFile[0].times(1e-9), onFile[1].times(1e-9)),
		grows("`test`, one session", small, each(runs[0], (*process).seconds), each(runs[1], (*process).seconds)),
		grows("`replay`, one session", small, each(runs[2], (*process).seconds), each(runs[3], (*process).seconds)),
	)
	return nil
}
