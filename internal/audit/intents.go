package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// unsettled returns, by call id, the intents among the parts that keep picks and
// that no outcome replaces. Most intents never leave their journal, so this
// reads little more than footers.
func (s *Source) unsettled(ctx context.Context, parts []*part, keep func(*entry) bool) (map[string]*entry, error) {
	open := map[string]*entry{}
	note := func(row payload) error {
		e, err := row.decode()
		if err == nil && keep(e) {
			s.mu.Lock()
			defer s.mu.Unlock()
			open[e.CallID] = e
		}
		return err
	}
	holding := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool {
		return !p.journal && !slices.ContainsFunc(s.tables[p].groups, group.hasIntents)
	})
	err := s.eachPart(ctx, holding, func(p *part) error {
		if p.journal {
			return s.readJournal(p, func(row payload, intent bool) error {
				if !intent {
					return nil
				}
				return note(row)
			})
		}
		for _, g := range s.tables[p].groups {
			rows, err := g.intents()
			if err == nil && len(rows) > 0 {
				err = g.read(ctx, rows, note)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return open, err
}

// settle removes from open the calls that have an outcome in the parts.
func (s *Source) settle(ctx context.Context, parts []*part, open map[string]*entry) error {
	if len(open) == 0 {
		return nil
	}
	ids := newIDSet(maps.Keys(open))
	found := func(call []byte) {
		if ids.has(call) {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(open, string(call))
		}
	}
	return s.eachPart(ctx, parts, func(p *part) error {
		if p.journal {
			return s.readJournal(p, func(row payload, intent bool) error {
				if !intent {
					found(row.keys().call)
				}
				return nil
			})
		}
		for _, g := range s.tables[p].groups {
			if err := g.outcomes(ids, found); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g group) hasIntents() bool { return g.nulls(intentLeaf) < g.NumRows() }

// intents returns the numbers of the rows that are intents.
func (g group) intents() (rows []int64, err error) {
	if !g.hasIntents() {
		return nil, nil
	}
	err = g.scan(intentLeaf, func(row int64, v parquet.Value) {
		if !v.IsNull() {
			rows = append(rows, row)
		}
	})
	return rows, err
}

// outcomes gives the call ids of the rows that are not intents, unless the group
// certainly has none of the ids.
func (g group) outcomes(ids idSet, each func(call []byte)) error {
	if may, err := g.mayHold(callLeaf, ids.sorted); !may {
		return err
	}
	intents, err := g.intents()
	if err != nil {
		return err
	}
	return g.scan(callLeaf, func(row int64, v parquet.Value) {
		if len(intents) > 0 && intents[0] == row {
			intents = intents[1:]
		} else {
			each(v.ByteArray())
		}
	})
}
