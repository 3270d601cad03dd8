package table

import (
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Session identifies a session. A session id is unique only within its tenant and user.
type Session struct{ Tenant, User, ID string }

// IDs is a set of ids to look up.
type IDs struct {
	sorted  []string
	members map[string]bool
}

// NewIDs makes a set.
func NewIDs(ids ...string) IDs {
	members := make(map[string]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return IDs{slices.Sorted(maps.Keys(members)), members}
}

// Has reports whether an id is in the set.
func (ids IDs) Has(id []byte) bool { return ids.members[string(id)] }

// where returns the numbers of the rows whose value in a column is present and wanted.
func (g Group) where(column int, wanted func(parquet.Value) bool) (rows []int64, err error) {
	if g.nulls(column) == g.NumRows() {
		return nil, nil
	}
	err = g.scan(column, func(row int64, v parquet.Value) {
		if !v.IsNull() && wanted(v) {
			rows = append(rows, row)
		}
	})
	return rows, err
}

// Find picks the rows that have one of the ids in a column.
func (g Group) Find(column int, ids IDs) ([]int64, error) {
	if may, err := g.mayHold(column, ids.sorted); !may {
		return nil, err
	}
	return g.where(column, func(v parquet.Value) bool { return ids.Has(v.ByteArray()) })
}

// Intents picks the rows that are intents.
func (g Group) Intents() ([]int64, error) { return g.where(intentLeaf, parquet.Value.Boolean) }

// Within picks the rows from since up to, but not including, until.
func (g Group) Within(since, until trace.Millis) ([]int64, error) {
	if oldest, newest := g.span(); newest < since || oldest >= until {
		return nil, nil
	}
	return g.where(timeLeaf, func(v parquet.Value) bool { return v.Int64() >= int64(since) && v.Int64() < int64(until) })
}

// Narrow keeps those of the rows that have one of the ids in a column. An absent id is the empty one.
func (g Group) Narrow(rows []int64, column int, ids IDs) (kept []int64, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	err = g.scan(column, func(row int64, v parquet.Value) {
		if len(rows) > 0 && rows[0] == row {
			if rows = rows[1:]; ids.Has(v.ByteArray()) {
				kept = append(kept, row)
			}
		}
	})
	return kept, err
}

// FindSessions picks at least the rows whose session has one of the ids.
func (g Group) FindSessions(ids IDs) ([]int64, error) {
	rows, err := g.Find(SessionID, ids)
	if err != nil || g.nulls(SessionID) == 0 {
		return rows, err
	}
	if ids.Has(nil) { // A row without any id cannot be found through the bloom filters.
		return g.All()
	}
	byTrace, err := g.Find(TraceID, ids)
	rows = append(rows, byTrace...)
	slices.Sort(rows)
	return slices.Compact(rows), err
}

// Sessions returns the session of each of the rows, and reads no other columns.
func (g Group) Sessions(rows []int64) (sessions []Session, err error) {
	sessions = make([]Session, len(rows))
	fill := func(column int, field func(*Session) *string) {
		if i := 0; err == nil && len(rows) > 0 {
			err = g.scan(column, func(row int64, v parquet.Value) {
				if i < len(rows) && rows[i] == row {
					if to := field(&sessions[i]); *to == "" && !v.IsNull() {
						*to = string(v.ByteArray())
					}
					i++
				}
			})
		}
	}
	fill(TenantID, func(s *Session) *string { return &s.Tenant })
	fill(UserID, func(s *Session) *string { return &s.User })
	fill(SessionID, func(s *Session) *string { return &s.ID })
	if g.nulls(SessionID) > 0 {
		fill(TraceID, func(s *Session) *string { return &s.ID })
	}
	return sessions, err
}
