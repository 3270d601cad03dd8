package main

import (
	"context"
	"fmt"
)

// cassettes times dogwood regress --offline on the examples, as a whole process.
func cassettes(ctx context.Context, b *bench) error {
	var questions int
	runs, err := interleave(b.rounds(11), func() (*process, error) {
		// The recorded model gets some questions wrong, which is exit 1.
		p, err := b.run(ctx, inDir(b.root, b.dogwood, "-C", "examples", "regress", "--offline", "--format", "json"), 0, 1)
		if err != nil {
			return nil, err
		}
		var report struct {
			Summary map[string]int `json:"summary"`
		}
		err = p.decode(&report)
		if questions = report.Summary["passed"] + report.Summary["failed"]; err == nil && (questions == 0 || report.Summary["stale"] > 0) {
			err = mismatch("regress replayed %d cassettes, and found %d stale", questions, report.Summary["stale"])
		}
		return p, err
	})
	if err != nil {
		return err
	}
	b.add(row{
		work:   fmt.Sprintf("`regress --offline` of %d cassettes", questions),
		result: each(runs[0], (*process).milliseconds), unit: " ms", target: under(1000),
	})
	return nil
}
