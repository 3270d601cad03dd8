package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// unsettled returns, by call id, the intents in some parts that keep picks and that
// no outcome in all the parts replaces. Most intents never leave their journal, so
// this reads little more than footers.
func (s *Source) unsettled(ctx context.Context, some, all []*part, keep func(*trace.Record) bool) (map[string]*trace.Record, error) {
	open := map[string]*trace.Record{}
	err := s.eachPart(ctx, some, func(p *part) error {
		return s.read(ctx, p, table.Group.Intents, func(row table.Row) error {
			if _, intent, err := row.Inspect(); !intent {
				return err
			}
			e, err := row.Decode()
			if err == nil && keep(&e.Record) {
				s.mu.Lock()
				defer s.mu.Unlock()
				open[e.CallID] = &e.Record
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
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(open, string(call))
			}
			return err
		})
	})
}
