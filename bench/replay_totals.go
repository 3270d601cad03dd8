package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

const totalsContract = `name: refund
version: 1
description: Pays back some of an order.
permission: write
confirm: false
input_schema: {type: object, properties: {order_id: {type: string}, amount: {type: integer}}, required: [order_id, amount]}
`

// Each user refunds this much, again and again within one day.
const refundAmount = 10

// replayTotals replays one trace under two caps: of each user's total, and of a single call.
func replayTotals(ctx context.Context, b *bench) error {
	users, callsEach := b.size(10_000, 100), 100
	dir, err := b.folder("replay-totals", map[string]string{
		"with/contracts/refund.yaml":    totalsContract + "totals: {refunded: {add: args.amount, scope: user, window: 24h}}\n",
		"with/policies/cap.cedar":       capOn("context.totals.refunded", (callsEach-1)*refundAmount),
		"without/contracts/refund.yaml": totalsContract,
		"without/policies/cap.cedar":    capOn("context.amount", (callsEach-1)*refundAmount),
	})
	if err != nil {
		return err
	}
	defer b.discard(dir)
	file := filepath.Join(dir, "calls.jsonl")
	if err := writeRefunds(file, users, callsEach); err != nil {
		return err
	}
	side := func(workspace string, refusals int) func() (*process, error) {
		return func() (*process, error) {
			p, err := b.run(ctx, inDir(filepath.Join(dir, workspace), b.dogwood, "replay", "--format", "json", file), min(refusals, 1))
			var report replayReport
			if err == nil {
				err = p.decode(&report)
			}
			if err == nil && (report.Summary.Calls != users*callsEach || len(report.Changes) != refusals) {
				err = mismatch("replay refused %d of %d calls, not %d of %d", len(report.Changes), report.Summary.Calls, refusals, users*callsEach)
			}
			return p, err
		}
	}
	runs, err := interleave(b.rounds(3), side("with", users), side("without", 0))
	if err != nil {
		return err
	}
	work := fmt.Sprintf("`replay` of %s calls of %s users, with a total for each", count(users*callsEach), count(users))
	with, without := each(runs[0], (*process).seconds), each(runs[1], (*process).seconds)
	b.add(
		row{work: work, ours: with.in(" s"), beside: "without the total: " + without.in(" s"), result: with.over(without), unit: "× the time", target: atMost(1.3)},
		memoryRow(work+": peak memory", runs[0], 1024),
	)
	return nil
}

func capOn(value string, most int) string {
	return fmt.Sprintf("permit (principal, action, resource);\nforbid (principal, action, resource) when { %s > %d };\n", value, most)
}

// writeRefunds writes what a gateway records of users who take turns, in sessions of five calls.
func writeRefunds(path string, users, callsEach int) error {
	return source.WriteWhole(path, func(file io.Writer) error {
		out, start := bufio.NewWriterSize(file, 1<<20), time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)
		for n := range users * callsEach {
			user, turn := n%users, n/users
			record := trace.Record{
				V: trace.Version, Kind: trace.KindCall, TraceID: fmt.Sprintf("%032x", n), SessionID: fmt.Sprintf("%024x%08x", user, turn/5),
				CallID: fmt.Sprintf("%036d", n), Timestamp: trace.At(start.Add(time.Duration(n) * 50 * time.Millisecond)),
				AgentID: "support", UserID: fmt.Sprint("u", user), TenantID: "acme", ToolName: "refund", ToolVersion: "1.0.0",
				Parameters: fmt.Appendf(nil, `{"order_id":"A%d","amount":%d}`, n, refundAmount), Stage: "output", Ending: trace.Succeeded,
				PolicyDecision: trace.Permit, Code: "OK", NeedsConfirmation: new(false), ExecutionStatus: trace.Success, ExecutionDurationMS: 12.5,
				Result: fmt.Appendf(nil, `{"order_id":"A%d","status":"refunded"}`, n), ResultSummary: "object{order_id, status}",
				Seq: int64(2*(turn%5) + 1), SeqDone: int64(2*(turn%5) + 2), Totals: fmt.Appendf(nil, `{"refunded":%d}`, (turn+1)*refundAmount),
			}
			line, err := record.Marshal()
			if err != nil {
				return err
			}
			_, _ = out.Write(append(line, '\n')) // Flush reports it.
		}
		return out.Flush()
	})
}
