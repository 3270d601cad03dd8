package audit

import (
	"context"
	"iter"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Session identifies a session. A session id is unique only within its tenant and user.
type Session = table.Session

// SessionOf returns a record's session.
func SessionOf(r *trace.Record) Session {
	return Session{Tenant: r.TenantID, User: r.UserID, ID: r.Session()}
}

// Records is a stream of records, one for each call or model step. The receiver may keep them.
// Each gateway's records come in the order in which it wrote them, and different gateways are interleaved by time.
// Within a session, Seq gives the exact order. An error ends the stream.
type Records = iter.Seq2[*trace.Record, error]

// Trace gives all the records of each session that a trace touches, and none for
// an unknown id.
func (s *Source) Trace(ctx context.Context, id string) Records {
	return s.sessionsWith(ctx, Window{}, func(k table.Keys) bool { return string(k.Trace) == id }, withID(table.TraceID, id))
}

// Call is Trace for the id of a call.
func (s *Source) Call(ctx context.Context, id string) Records {
	return s.sessionsWith(ctx, Window{}, func(k table.Keys) bool { return string(k.Call) == id }, withID(table.CallID, id))
}

func withID(column int, id string) picker {
	return func(g table.Group) ([]int64, error) { return g.Find(column, table.NewIDs(id)) }
}

// Session gives all the records of the sessions with this id, for any tenant and user.
func (s *Source) Session(ctx context.Context, id string) Records {
	return s.sessionsWith(ctx, Window{}, func(k table.Keys) bool { return string(k.Session) == id }, withID(table.SessionID, id))
}

// Within gives all the records of each session that has at least one record in the window.
func (s *Source) Within(ctx context.Context, w Window) Records {
	if w.Since.IsZero() && w.Until.IsZero() {
		return s.stream(ctx, nil)
	}
	since, until := w.Millis()
	return s.sessionsWith(ctx, w,
		func(k table.Keys) bool { return k.At >= since && k.At < until },
		func(g table.Group) ([]int64, error) { return g.Within(since, until) })
}

// OfUsers is Within for the records of some users, in any tenant.
func (s *Source) OfUsers(ctx context.Context, w Window, users []string) Records {
	return s.ofCallers(ctx, w, table.UserID, table.NewIDs(users...), func(k table.Keys) []byte { return k.User })
}

// OfTenants is Within for the records of some tenants.
func (s *Source) OfTenants(ctx context.Context, w Window, tenants []string) Records {
	return s.ofCallers(ctx, w, table.TenantID, table.NewIDs(tenants...), func(k table.Keys) []byte { return k.Tenant })
}

func (s *Source) ofCallers(ctx context.Context, w Window, column int, ids table.IDs, idOf func(table.Keys) []byte) Records {
	since, until := w.Millis()
	return s.sessionsWith(ctx, w,
		func(k table.Keys) bool { return k.At >= since && k.At < until && ids.Has(idOf(k)) },
		func(g table.Group) ([]int64, error) {
			rows, err := g.Within(since, until)
			if err != nil {
				return nil, err
			}
			return g.Narrow(rows, column, ids)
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

// sessionsWith streams every session that has a matching row. match tests
// a row of a journal, and find searches a row group of a sealed file.
func (s *Source) sessionsWith(ctx context.Context, w Window, match func(table.Keys) bool, find picker) Records {
	return func(yield func(*trace.Record, error) bool) {
		set := map[Session]bool{}
		add := func(sessions ...Session) {
			s.locked(func() {
				for _, session := range sessions {
					set[session] = true
				}
			})
		}
		search := func(p *part) error {
			if p.journal {
				return s.read(ctx, p, nil, func(row table.Row) error {
					if !match(row.Keys()) {
						return nil
					}
					e, err := row.Decode()
					if err == nil {
						add(SessionOf(&e.Record))
					}
					return err
				})
			}
			for _, g := range s.tables[p].Groups {
				rows, err := find(g)
				if err != nil {
					return err
				}
				sessions, err := g.Sessions(rows)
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
