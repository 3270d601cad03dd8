package audit

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Session identifies a session: an id means nothing outside its tenant and user.
type Session struct{ Tenant, User, ID string }

// SessionOf returns a record's session.
func SessionOf(r *trace.Record) Session { return Session{r.TenantID, r.UserID, r.Session()} }

// Records is a stream of records, one for each call or model step, which the
// receiver may keep. Each gateway's come in the order it wrote them, and gateways
// are interleaved by time; within a session, Seq gives the exact order. An error
// ends the stream.
type Records = iter.Seq2[*trace.Record, error]

// Trace gives all the records of each session that a trace touches, and none for
// an unknown id.
func (s *Source) Trace(ctx context.Context, id string) Records {
	ids := newIDSet(slices.Values([]string{id}))
	return s.sessionsWith(ctx, Window{},
		func(k keys) bool { return string(k.trace) == id },
		func(g group) ([]int64, error) { return g.find(traceLeaf, ids) })
}

// Call is Trace for the id of a call.
func (s *Source) Call(ctx context.Context, id string) Records {
	ids := newIDSet(slices.Values([]string{id}))
	return s.sessionsWith(ctx, Window{},
		func(k keys) bool { return string(k.call) == id },
		func(g group) ([]int64, error) { return g.find(callLeaf, ids) })
}

// Since gives all the records of each session that has one at or after a moment.
// The zero time gives the whole log.
func (s *Source) Since(ctx context.Context, moment time.Time) Records {
	if moment.IsZero() {
		return s.stream(ctx, nil)
	}
	since := trace.At(moment)
	return s.sessionsWith(ctx, Window{Since: moment},
		func(k keys) bool { return k.at >= since },
		func(g group) (rows []int64, err error) {
			if _, newest := g.span(); newest < since {
				return nil, nil
			}
			err = g.scan(timeLeaf, func(row int64, v parquet.Value) {
				if !v.IsNull() && trace.Millis(v.Int64()) >= since {
					rows = append(rows, row)
				}
			})
			return rows, err
		})
}

// Sessions gives all the records of some sessions.
func (s *Source) Sessions(ctx context.Context, sessions []Session) Records {
	set := make(map[Session]bool, len(sessions))
	for _, session := range sessions {
		set[session] = true
	}
	return s.stream(ctx, set)
}

// sessionsWith streams the sessions of some rows, which match picks in a journal
// and find in a row group.
func (s *Source) sessionsWith(ctx context.Context, w Window, match func(keys) bool, find func(group) ([]int64, error)) Records {
	return func(yield func(*trace.Record, error) bool) {
		set := map[Session]bool{}
		add := func(sessions ...Session) {
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, session := range sessions {
				set[session] = true
			}
		}
		search := func(p *part) error {
			if p.journal {
				return s.readJournal(p, func(row payload, _ bool) error {
					if !match(row.keys()) {
						return nil
					}
					e, err := row.decode()
					if err == nil {
						add(SessionOf(&e.Record))
					}
					return err
				})
			}
			for _, g := range s.tables[p].groups {
				rows, err := find(g)
				if err != nil {
					return err
				}
				sessions, err := g.sessions(rows)
				if err != nil {
					return err
				}
				add(sessions...)
			}
			return nil
		}
		parts, err := s.within(ctx, w)
		if err == nil {
			err = s.eachPart(ctx, parts, search)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		s.stream(ctx, set)(yield)
	}
}

// idSet holds ids both for range checks and for membership.
type idSet struct {
	sorted  []string
	members map[string]bool
}

func newIDSet(ids iter.Seq[string]) idSet {
	set := idSet{members: map[string]bool{}}
	for id := range ids {
		set.members[id] = true
	}
	set.sorted = slices.Sorted(maps.Keys(set.members))
	return set
}

func (s idSet) has(id []byte) bool { return s.members[string(id)] }

// find returns the numbers of the rows that have one of the ids in a column.
func (g group) find(id int, ids idSet) (rows []int64, err error) {
	if may, err := g.mayHold(id, ids.sorted); !may {
		return nil, err
	}
	err = g.scan(id, func(row int64, v parquet.Value) {
		if !v.IsNull() && ids.has(v.ByteArray()) {
			rows = append(rows, row)
		}
	})
	return rows, err
}

// findSessions returns rows that include all those whose session has one of the ids.
func (g group) findSessions(ids idSet) ([]int64, error) {
	rows, err := g.find(sessionLeaf, ids)
	if err != nil || g.nulls(sessionLeaf) == 0 {
		return rows, err
	}
	if ids.has(nil) { // a session without any id is in no filter
		rows = rows[:0]
		for row := range g.NumRows() {
			rows = append(rows, row)
		}
		return rows, nil
	}
	byTrace, err := g.find(traceLeaf, ids)
	rows = append(rows, byTrace...)
	slices.Sort(rows)
	return slices.Compact(rows), err
}

// sessions returns the session of each of the rows.
func (g group) sessions(rows []int64) ([]Session, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	sessions := make([]Session, len(rows))
	fill := func(id int, field func(*Session) *string) error {
		i := 0
		return g.scan(id, func(row int64, v parquet.Value) {
			if i < len(rows) && rows[i] == row {
				if to := field(&sessions[i]); *to == "" && !v.IsNull() {
					*to = string(v.ByteArray())
				}
				i++
			}
		})
	}
	err := fill(leafNamed("tenant_id"), func(s *Session) *string { return &s.Tenant })
	if err == nil {
		err = fill(leafNamed("user_id"), func(s *Session) *string { return &s.User })
	}
	if err == nil {
		err = fill(sessionLeaf, func(s *Session) *string { return &s.ID })
	}
	if err == nil && g.nulls(sessionLeaf) > 0 {
		err = fill(traceLeaf, func(s *Session) *string { return &s.ID })
	}
	return sessions, err
}
