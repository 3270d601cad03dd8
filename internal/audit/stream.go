package audit

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// selection is a stream's plan for reading the rows of some sessions, or of all sessions if sessions is nil.
type selection struct {
	*Source
	sessions map[Session]bool
	ids      table.IDs
	// rows holds the rows to read in each row group.
	rows map[table.Group][]int64
	// open holds the intents that have no outcome and have not been yielded yet. They are yielded as UNKNOWN.
	open map[string]*trace.Record
}

func (s *Source) stream(ctx context.Context, sessions map[Session]bool) Records {
	return func(yield func(*trace.Record, error) bool) {
		if sessions != nil && len(sessions) == 0 {
			return
		}
		picked := &selection{Source: s, sessions: sessions, rows: map[table.Group][]int64{}}
		err := picked.plan(ctx)
		if err == nil {
			err = picked.interleave(ctx, func(r *trace.Record) bool { return yield(r, nil) })
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

func (sel *selection) plan(ctx context.Context) error {
	all, err := sel.within(ctx, Window{})
	if err != nil {
		return err
	}
	if sel.sessions != nil {
		var ids []string
		for session := range sel.sessions {
			ids = append(ids, session.ID)
		}
		sel.ids = table.NewIDs(ids...)
		if err := sel.eachPart(ctx, sealedOnly(all), sel.findRows); err != nil {
			return err
		}
	}
	sel.open, err = sel.intentsWithoutOutcome(ctx, slices.DeleteFunc(slices.Clone(all), sel.skips), all, sel.keeps)
	return err
}

func (sel *selection) findRows(p *part) error {
	for _, g := range sel.tables[p].Groups {
		rows, err := g.FindSessions(sel.ids)
		if err != nil {
			return err
		}
		sel.locked(func() { sel.rows[g] = rows })
	}
	return nil
}

func (sel *selection) pick(g table.Group) ([]int64, error) {
	if sel.sessions == nil {
		return g.All()
	}
	return sel.rows[g], nil
}

func (sel *selection) skips(p *part) bool {
	return sel.sessions != nil && !p.journal &&
		!slices.ContainsFunc(sel.tables[p].Groups, func(g table.Group) bool { return len(sel.rows[g]) > 0 })
}

func (sel *selection) keeps(r *trace.Record) bool {
	return sel.sessions == nil || sel.sessions[SessionOf(r)]
}

var errStopped = errors.New("the reader has stopped")

// readPart yields a part's selected records until yield returns false.
func (sel *selection) readPart(ctx context.Context, p *part, yield func(*trace.Record) bool) error {
	return sel.read(ctx, p, sel.pick, func(row table.Row) error {
		if sel.sessions != nil && !sel.ids.Has(row.Keys().Session) {
			return nil
		}
		e, err := row.Decode()
		if err != nil || !sel.keeps(&e.Record) || e.Intent && sel.open[e.CallID] == nil {
			return err
		}
		if e.Intent {
			delete(sel.open, e.CallID)
		}
		if !yield(&e.Record) {
			return errStopped
		}
		return nil
	})
}

// intentsWithoutOutcome returns, by call id, the intents that are in the parts some, pass keep, and have no outcome in any of the
// parts all. Most intents are replaced by their outcome before the journal is sealed, so this reads little more than footers.
func (s *Source) intentsWithoutOutcome(ctx context.Context, some, all []*part, keep func(*trace.Record) bool) (map[string]*trace.Record, error) {
	open := map[string]*trace.Record{}
	err := s.eachPart(ctx, some, func(p *part) error {
		return s.read(ctx, p, table.Group.Intents, func(row table.Row) error {
			if _, intent, err := row.Inspect(); !intent {
				return err
			}
			e, err := row.Decode()
			if err == nil && keep(&e.Record) {
				s.locked(func() { open[e.CallID] = &e.Record })
			}
			return err
		})
	})
	if err != nil || len(open) == 0 {
		return open, err
	}
	ids := table.NewIDs(slices.Collect(maps.Keys(open))...)
	find := func(g table.Group) ([]int64, error) { return g.Find(table.CallID, ids) }
	return open, s.eachPart(ctx, all, func(p *part) error {
		return s.read(ctx, p, find, func(row table.Row) error {
			call, intent, err := row.Inspect()
			if !intent && ids.Has(call) {
				s.locked(func() { delete(open, string(call)) })
			}
			return err
		})
	})
}
