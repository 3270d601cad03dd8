package audit

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// selection is the rows of some sessions, or of all if sessions is nil.
type selection struct {
	source   *Source
	sessions map[Session]bool
	ids      idSet
	// rows holds, for each row group of a part that has any, the rows to read.
	rows map[*part][][]int64
	// open holds the intents that are still to be given as UNKNOWN.
	open map[string]*entry
}

func (s *Source) stream(ctx context.Context, sessions map[Session]bool) Records {
	return func(yield func(*trace.Record, error) bool) {
		if sessions != nil && len(sessions) == 0 {
			return
		}
		picked := &selection{source: s, sessions: sessions, rows: map[*part][][]int64{}}
		err := picked.plan(ctx)
		if err == nil {
			err = picked.interleave(ctx, func(r *trace.Record) bool { return yield(r, nil) })
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (sel *selection) plan(ctx context.Context) error {
	s := sel.source
	all, err := s.within(ctx, Window{})
	if err != nil {
		return err
	}
	if sel.sessions != nil {
		sel.ids = newIDSet(func(yield func(string) bool) {
			for session := range sel.sessions {
				if !yield(session.ID) {
					return
				}
			}
		})
		if err := s.eachPart(ctx, sealedOnly(all), sel.findRows); err != nil {
			return err
		}
	}
	if sel.open, err = s.unsettled(ctx, slices.DeleteFunc(slices.Clone(all), sel.skips), sel.keeps); err != nil {
		return err
	}
	return s.settle(ctx, all, sel.open)
}

func (sel *selection) findRows(p *part) error {
	groups := sel.source.tables[p].groups
	rows, found := make([][]int64, len(groups)), false
	for i, g := range groups {
		var err error
		if rows[i], err = g.findSessions(sel.ids); err != nil {
			return err
		}
		found = found || len(rows[i]) > 0
	}
	if found {
		sel.source.mu.Lock()
		defer sel.source.mu.Unlock()
		sel.rows[p] = rows
	}
	return nil
}

func (sel *selection) skips(p *part) bool {
	return sel.sessions != nil && !p.journal && sel.rows[p] == nil
}

func (sel *selection) keeps(e *entry) bool {
	return sel.sessions == nil || sel.sessions[SessionOf(&e.Record)]
}

var errStopped = errors.New("the reader has stopped")

// readPart gives a part's selected records until yield refuses one.
func (sel *selection) readPart(ctx context.Context, p *part, yield func(*trace.Record) bool) error {
	give := func(row payload) error {
		if sel.sessions != nil && !sel.ids.has(row.keys().session) {
			return nil
		}
		e, err := row.decode()
		if err != nil || !sel.keeps(e) || e.intent && sel.open[e.CallID] == nil {
			return err
		}
		if e.intent {
			delete(sel.open, e.CallID)
		}
		if !yield(&e.Record) {
			return errStopped
		}
		return nil
	}
	if p.journal {
		return sel.source.readJournal(p, func(row payload, _ bool) error { return cmp.Or(ctx.Err(), give(row)) })
	}
	for i, g := range sel.source.tables[p].groups {
		var rows []int64
		if sel.sessions != nil {
			if rows = sel.rows[p][i]; len(rows) == 0 {
				continue
			}
		}
		if err := g.read(ctx, rows, give); err != nil {
			return p.fault(err)
		}
	}
	return nil
}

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
		if t := sel.source.tables[c.parts[0]]; t != nil && len(t.groups) > 0 {
			c.at, _ = t.span()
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
