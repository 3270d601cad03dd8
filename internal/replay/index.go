package replay

import (
	"cmp"
	"context"
	"hash/maphash"
	"runtime"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// entry says where one record is, in its file and in its session. A million of
// them take 64 MB, which is all that replay holds of a file.
type entry struct {
	session [2]uint64 // a hash of tenant, user and session id
	place
	offset int64
	line   int
	length int32
	wanted bool // it belongs to the trace that was asked for
}

// place orders a session's records.
type place struct {
	epoch, seq int64
	timestamp  trace.Millis
}

// header is the part of a record that places it.
type header struct {
	TraceID   string       `json:"trace_id"`
	SessionID string       `json:"session_id"`
	UserID    string       `json:"user_id"`
	TenantID  string       `json:"tenant_id"`
	Timestamp trace.Millis `json:"timestamp"`
	Seq       int64        `json:"seq"`
	Epoch     int64        `json:"session_epoch"`
}

var (
	seeds   = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	headers = jsonvalue.FieldsOf[header]()
	// The line is read strictly when it is replayed.
	skimming = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
)

// index reads a file once, on every core, and returns each session's entries in
// the order in which its calls were decided.
func index(ctx context.Context, name string, t *text, limit int, traceID string) ([][]entry, error) {
	const batchBytes = 256 << 10
	buffers := sync.Pool{New: func() any { return new([batchBytes]byte) }}
	var batches [][]entry
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var batch []entry
	var data []byte
	flush := func() {
		entries, whole := batch, data
		batches, batch, data = append(batches, entries), nil, nil
		group.Go(func() error {
			for i, rest := 0, whole; i < len(entries); i++ {
				entries[i].fill(rest[:entries[i].length], traceID)
				rest = rest[entries[i].length:]
			}
			if cap(whole) == batchBytes {
				buffers.Put((*[batchBytes]byte)(whole[:batchBytes]))
			}
			return nil
		})
	}
	for line, err := range lines(name, t.reader(), limit) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			_ = group.Wait()
			return nil, err
		}
		if line.blank() {
			continue
		}
		if len(data)+len(line.text) > cap(data) {
			flush()
			data = slices.Grow(buffers.Get().(*[batchBytes]byte)[:0], len(line.text))
		}
		batch, data = append(batch, entry{offset: line.offset, line: line.number, length: int32(len(line.text))}), append(data, line.text...)
	}
	flush()
	_ = group.Wait() // The workers return no error.
	return bySession(slices.Concat(batches...)), nil
}

func (e *entry) fill(text []byte, traceID string) {
	var h header
	_ = headers.Unmarshal(text, &h, skimming) // A bad line is reported when it is replayed.
	key := [3]string{h.TenantID, h.UserID, cmp.Or(h.SessionID, h.TraceID)}
	e.session = [2]uint64{maphash.Comparable(seeds[0], key), maphash.Comparable(seeds[1], key)}
	e.place = place{epoch: h.Epoch, seq: h.Seq, timestamp: h.Timestamp}
	e.wanted = traceID == "" || h.TraceID == traceID
}

// bySession groups entries in place, and leaves out the sessions with none that is wanted.
func bySession(entries []entry) [][]entry {
	first := map[[2]uint64]uint64{}
	for i := range entries {
		e := &entries[i]
		if _, seen := first[e.session]; !seen {
			first[e.session] = uint64(i)
		}
		e.session = [2]uint64{first[e.session]} // Sessions then sort by their first lines.
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.session[0], b.session[0]), cmp.Compare(a.line, b.line))
	})
	var sessions [][]entry
	for len(entries) > 0 {
		length := 1
		for length < len(entries) && entries[length].session == entries[0].session {
			length++
		}
		if session := entries[:length]; slices.ContainsFunc(session, func(e entry) bool { return e.wanted }) {
			sessions = append(sessions, inOrder(session))
		}
		entries = entries[length:]
	}
	return sessions
}

// inOrder sorts a session by its counter, since a call is written when it ends
// and not when it is decided. A record without one follows the line before it.
func inOrder(session []entry) []entry {
	if !slices.ContainsFunc(session, func(e entry) bool { return e.seq != 0 }) {
		return session
	}
	for i := 1; i < len(session); i++ {
		if session[i].seq == 0 {
			session[i].place = session[i-1].place
		}
	}
	slices.SortStableFunc(session, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.epoch, b.epoch), cmp.Compare(a.seq, b.seq), cmp.Compare(a.timestamp, b.timestamp))
	})
	return session
}
