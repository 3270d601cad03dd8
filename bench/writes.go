package main

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
)

// writesBesideBaseline shows what it costs to flush each write's reservation, which the baseline did not.
func writesBesideBaseline(ctx context.Context, b *bench) error {
	if b.baseline == "" {
		return missing("-baseline, a dogwood built from commit 4c26c03")
	}
	ours := b.dogwood
	defer func() { b.dogwood = ours }()
	baseline, err := filepath.Abs(b.baseline)
	if err != nil {
		return err
	}
	tool, stop, err := serveInProcess(http.HandlerFunc(serveOrder))
	if err != nil {
		return err
	}
	defer stop()
	for _, kind := range []struct {
		l    load
		goal target
	}{
		{load{users: connections, calls: b.size(5000, 500), warmUp: 5}, atLeast(0.8)},
		{load{users: 1, calls: b.size(1000, 100), warmUp: 5}, target{}}, // A single caller has no other calls to share a flush with.
	} {
		with := func(binary string) func() (round, error) {
			return func() (round, error) {
				b.dogwood = binary
				return b.throughDogwood(ctx, httpUpstream(tool), asWrite+unthrottled, kind.l, writeClient)
			}
		}
		runs, err := interleave(b.rounds(5), with(ours), with(baseline))
		if err != nil {
			return err
		}
		b.add(throughputRow(fmt.Sprintf("`/v1/invoke` writes, %d at a time, with the state flushed", kind.l.users),
			each(runs[0], round.perSecond), "the baseline", each(runs[1], round.perSecond), kind.goal))
	}
	return nil
}
