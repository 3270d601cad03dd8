package audit

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// cursor reads one chain. It starts only when its turn comes, so the chains of
// gateways that never ran together are never open together.
type cursor struct {
	parts []*part
	at    trace.Millis // of head; before the start, at most that
	head  *trace.Record
	next  func() (*trace.Record, bool)
	stop  func()
	err   error
}

func (sel *selection) cursors() (cursors []*cursor, total int) {
	for _, h := range sel.source.chains {
		c := &cursor{parts: slices.DeleteFunc(slices.Clone(h.parts), sel.skips), at: math.MinInt64, stop: func() {}}
		if len(c.parts) == 0 {
			continue
		}
		if t := sel.source.tables[c.parts[0]]; t != nil && len(t.Groups) > 0 {
			c.at, _ = t.Span()
		}
		cursors, total = append(cursors, c), total+len(c.parts)
	}
	return cursors, total
}

func (sel *selection) interleave(ctx context.Context, yield func(*trace.Record) bool) error {
	waiting, total := sel.cursors()
	slices.SortStableFunc(waiting, func(a, b *cursor) int { return cmp.Compare(a.at, b.at) })
	var running []*cursor
	defer func() {
		for _, c := range running {
			c.stop()
		}
	}()
	done := 0
	start := func(c *cursor) {
		c.next, c.stop = iter.Pull(func(yield func(*trace.Record) bool) {
			for _, p := range c.parts {
				if c.err = sel.readPart(ctx, p, yield); c.err != nil {
					return
				}
				if done++; sel.source.progress != nil {
					sel.source.progress(done, total)
				}
			}
		})
		running = append(running, c)
	}
	for len(running)+len(waiting) > 0 {
		var c *cursor
		if len(running) > 0 {
			c = slices.MinFunc(running, func(a, b *cursor) int {
				return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.head.Seq, b.head.Seq))
			})
		}
		if c == nil || len(waiting) > 0 && waiting[0].at <= c.at {
			c, waiting = waiting[0], waiting[1:]
			start(c)
		} else if !yield(c.head) {
			return nil
		}
		var more bool
		if c.head, more = c.next(); more {
			c.at = c.head.Timestamp
		} else if c.err != nil {
			return c.err
		} else {
			running = slices.DeleteFunc(running, func(other *cursor) bool { return other == c })
		}
	}
	return nil
}
