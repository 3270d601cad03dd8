package audit

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// cursor reads one chain. It opens the chain only when the stream reaches the chain's first
// timestamp, so the chains of gateways that never ran at the same time are never open together.
type cursor struct {
	parts []*part
	at    trace.Millis // the time of head, or a lower bound on it before the cursor has started
	head  *trace.Record
	next  func() (*trace.Record, bool)
}

func (sel *selection) interleave(ctx context.Context, yield func(*trace.Record) bool) (err error) {
	var waiting, running []*cursor
	done, total := 0, 0
	for _, h := range sel.chains {
		if c := (&cursor{parts: slices.DeleteFunc(slices.Clone(h.parts), sel.skips), at: math.MinInt64}); len(c.parts) > 0 {
			if t := sel.tables[c.parts[0]]; t != nil && len(t.Groups) > 0 {
				c.at, _ = t.Span()
			}
			waiting, total = append(waiting, c), total+len(c.parts)
		}
	}
	earlier := func(a, b *cursor) int { return cmp.Compare(a.at, b.at) }
	slices.SortStableFunc(waiting, earlier)
	for err == nil && len(running)+len(waiting) > 0 {
		var c *cursor
		if len(running) > 0 {
			c = slices.MinFunc(running, func(a, b *cursor) int { return cmp.Or(earlier(a, b), cmp.Compare(a.head.Seq, b.head.Seq)) })
		}
		if c == nil || len(waiting) > 0 && waiting[0].at <= c.at {
			c, waiting, running = waiting[0], waiting[1:], append(running, waiting[0])
			next, stop := iter.Pull(func(yield func(*trace.Record) bool) {
				for _, p := range c.parts {
					if failure := sel.readPart(ctx, p, yield); failure != nil {
						err = cmp.Or(err, failure)
						return
					}
					done++
					sel.progress(done, total)
				}
			})
			defer stop()
			c.next = next
		} else if !yield(c.head) {
			return errStopped
		}
		if c.head, _ = c.next(); c.head != nil {
			c.at = c.head.Timestamp
		} else {
			running = slices.DeleteFunc(running, func(other *cursor) bool { return other == c })
		}
	}
	return err
}
