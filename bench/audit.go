package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// auditLog measures how long a call waits for its audit record, and how long it takes to read a log.
func auditLog(ctx context.Context, b *bench) error {
	found, err := b.goBench(ctx, "audit/query", "^BenchmarkRecord$/journal|^BenchmarkRecord$/json-lines", b.rounds(3))
	if err != nil {
		return err
	}
	times, err := found.get("ns/op", "Record/journal", "Record/json-lines")
	if err != nil {
		return err
	}
	b.add(row{
		work: "the wait for an audit record", ours: elapsed(times[0]), beside: "appending a line of JSON: " + elapsed(times[1]),
		result: times[0].over(times[1]), unit: "× the time",
	})
	_, err = b.readLog(ctx, b.size(1_000_000, 10_000))
	return err
}

// largeAuditLog shows how reading grows with the log.
func largeAuditLog(ctx context.Context, b *bench) error {
	records := b.size(10_000_000, 100_000)
	small, err := b.readLog(ctx, records/10)
	if err != nil {
		return err
	}
	large, err := b.readLog(ctx, records)
	if err != nil {
		return err
	}
	growth := func(work string, large, small series) row {
		return row{
			work: fmt.Sprintf("%s records: %s", count(records), work), ours: elapsed(large), beside: "a tenth of them: " + elapsed(small),
			result: large.over(small), unit: "× the time",
		}
	}
	b.add(growth("`replay TRACE_ID`", large.replay, small.replay), growth("a group-by", large.groupBy, small.groupBy))
	return nil
}

// logTimes are in nanoseconds.
type logTimes struct{ replay, groupBy series }

// readLog has BenchmarkLog write a log, or reuse one from an earlier round. It times a replay of one trace and a
// group-by over it.
func (b *bench) readLog(ctx context.Context, records int) (logTimes, error) {
	logs := filepath.Join(b.dir, "logs")
	found, err := b.goBench(ctx, "audit/query", "^BenchmarkLog$/./group-by|^BenchmarkLog$/./trace", b.rounds(5),
		fmt.Sprint("-audit.records=", records), "-audit.keep="+logs)
	if err != nil {
		return logTimes{}, err
	}
	name := fmt.Sprintf("Log/%d/", records)
	times, err := found.get("ns/op", name+"group-by/dogwood", name+"group-by/plain-duckdb", name+"trace/plain-duckdb")
	if err != nil {
		return logTimes{}, err
	}
	size, err := found.get("bytes/record", name+"trace/dogwood")
	if err != nil {
		return logTimes{}, err
	}
	replays, err := b.replayTrace(ctx, filepath.Join(logs, strconv.Itoa(records)))
	if err != nil {
		return logTimes{}, err
	}
	log, took := count(records)+" records: ", each(replays, (*process).milliseconds)
	b.add(
		row{work: log + "`replay TRACE_ID`", beside: "plain DuckDB, only finding its session: " + elapsed(times[2]), result: took, unit: " ms", target: under(500)},
		row{
			work: log + "a group-by", ours: elapsed(times[0]), beside: "plain DuckDB: " + elapsed(times[1]),
			result: times[0].over(times[1]), unit: "× the time", target: atMost(1.5),
		},
		row{work: log + "size", result: size[0].highest(), unit: " bytes a record", target: under(150)},
	)
	return logTimes{replay: took.times(1e6), groupBy: times[0]}, nil
}

// replayTrace times dogwood replay on one trace. The command must decide as many calls as DuckDB finds in the trace,
// and find no change.
func (b *bench) replayTrace(ctx context.Context, log string) ([]*process, error) {
	id, err := os.ReadFile(log + ".trace")
	if err != nil {
		return nil, err
	}
	dir, err := b.folder("support", supportWorkspace)
	if err != nil {
		return nil, err
	}
	calls, err := b.countRecords(ctx, dir, "--from", log, fmt.Sprintf("SELECT count(*) AS n FROM audit WHERE trace_id = '%s' AND kind = 'call'", id))
	if err != nil {
		return nil, err
	}
	runs, err := interleave(b.rounds(5), func() (*process, error) {
		p, err := b.run(ctx, inDir(dir, b.dogwood, "replay", string(id), "--from", log, "--as-recorded", "--format", "json"), 0)
		if err != nil {
			return nil, err
		}
		var report replayReport
		if err = p.decode(&report); err == nil && report.Summary.Calls != calls {
			err = mismatch("replay decided %d calls of a trace that has %d", report.Summary.Calls, calls)
		}
		return p, err
	})
	if err != nil {
		return nil, err
	}
	return runs[0], nil
}

// countRecords runs audit query with a query whose one value is named n.
func (b *bench) countRecords(ctx context.Context, dir string, args ...string) (int, error) {
	query, err := b.run(ctx, inDir(dir, append([]string{b.dogwood, "audit", "query", "--format", "json"}, args...)...), 0)
	if err != nil {
		return 0, err
	}
	var rows [1]map[string]int
	err = query.decode(&rows)
	return rows[0]["n"], err
}

// supportWorkspace gives the same decisions as those in the traffic that audittest generates.
var supportWorkspace = map[string]string{
	"contracts/all.yaml": `name: query_order
version: 3.0.0
description: Looks up an order.
permission: read
input_schema: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
---
name: query_order
version: 4.0.0
description: Looks up an order.
permission: read
input_schema: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
---
name: refund_order
version: 2.1.0
description: Refunds an order.
permission: write
confirm: "false"
owner: args.user_id
input_schema:
  type: object
  properties: {order_id: {type: string}, user_id: {type: string}, amount: {type: number}}
  required: [order_id, user_id, amount]
`,
	"policies/all.cedar": `@id("support-reads") permit (principal, action, resource == Tool::"query_order");
@id("support-refunds") permit (principal, action, resource == Tool::"refund_order");
@id("refund-cap") forbid (principal, action, resource == Tool::"refund_order") when { context.amount.greaterThan(decimal("500.0")) };
`,
}
