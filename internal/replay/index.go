package replay

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"runtime"
	"slices"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// entry locates one record, in its file and in time. Replay keeps only the entries in memory, not the files. A
// million entries take 80 MB.
type entry struct {
	// session starts as a hash of the file, tenant, user and session id. bySession replaces
	// it with a session number.
	session      [2]uint64
	user, tenant uint32 // hashes; a collision only puts two groups in one lane
	sessionOrder
	// order is when the call was decided, in 4096ths of a millisecond.
	order  int64
	offset int64
	line   int32
	length int32
	file   int32

	wanted     bool // the call is to be reported
	decided    bool // the call is to be decided again, because it is reported or can affect a reported call
	background bool // no call of its session is to be decided again
	last       bool // it is the last record of its session
	hasRequest bool
	readsFacts bool // its tool may read some fact
	keepFacts  bool // a later call of its session may read some fact
}

// sessionOrder is the sort key of a record within its session.
type sessionOrder struct {
	epoch, seq int64
	timestamp  trace.Millis
}

// header holds the fields of a record that the index needs.
type header struct {
	Kind      string       `json:"kind"`
	ToolName  string       `json:"tool_name"`
	TraceID   string       `json:"trace_id"`
	SessionID string       `json:"session_id"`
	CallID    string       `json:"call_id"`
	RequestID string       `json:"request_id"`
	UserID    string       `json:"user_id"`
	TenantID  string       `json:"tenant_id"`
	Timestamp trace.Millis `json:"timestamp"`
	Seq       int64        `json:"seq"`
	Epoch     int64        `json:"session_epoch"`
}

var (
	seeds   = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	headers = jsonvalue.FieldsOf[header]()
)

// index reads a file once, on every core, and returns its entries in batches.
func (p *pass) index(ctx context.Context, file int) ([][]entry, error) {
	const batchBytes = 256 << 10
	buffers := sync.Pool{New: func() any { return new([batchBytes]byte) }}
	var batches [][]entry
	var group errgroup.Group
	defer func() { _ = group.Wait() }() // The workers return no error.
	group.SetLimit(runtime.GOMAXPROCS(0))
	var batch []entry
	var data []byte
	flush := func() {
		entries, whole := batch, data
		batches, batch, data = append(batches, entries), nil, nil
		group.Go(func() error {
			var h header
			for i, rest := 0, whole; i < len(entries); i++ {
				headers.Skim(rest[:entries[i].length], &h) // A bad line is reported when it is replayed.
				entries[i].fill(&h, p)
				rest = rest[entries[i].length:]
			}
			if cap(whole) == batchBytes {
				buffers.Put((*[batchBytes]byte)(whole[:batchBytes]))
			}
			return nil
		})
	}
	in := p.inputs[file]
	for line, err := range lines(in.name, in.reader(), p.lineLimit) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if line.blank() {
			continue
		}
		if len(data)+len(line.text) > cap(data) {
			flush()
			data = slices.Grow(buffers.Get().(*[batchBytes]byte)[:0], len(line.text))
		}
		batch = append(batch, entry{file: int32(file), offset: line.offset, line: int32(line.number), length: int32(len(line.text))})
		data = append(data, line.text...)
	}
	flush()
	return batches, nil
}

func (e *entry) fill(h *header, o *pass) {
	e.readsFacts = h.Kind != trace.KindModel && !o.ignoresFacts[h.ToolName]
	session := cmp.Or(h.SessionID, h.TraceID)
	key := [3]string{h.TenantID, h.UserID, session}
	e.session = [2]uint64{maphash.Comparable(seeds[0], key), maphash.Comparable(seeds[1], key) + uint64(e.file)}
	e.tenant = uint32(maphash.String(seeds[0], h.TenantID))
	e.user = e.tenant + uint32(maphash.String(seeds[1], h.UserID))
	e.sessionOrder, e.hasRequest = sessionOrder{epoch: h.Epoch, seq: h.Seq, timestamp: h.Timestamp}, h.RequestID != ""
	e.order = int64(h.Timestamp)<<12 | withinMillisecond(h.CallID, h.Timestamp)
	at := h.Timestamp.Time()
	e.wanted = (o.TraceID == "" || h.TraceID == o.TraceID) && (o.SessionID == "" || session == o.SessionID) &&
		!at.Before(o.Since) && (o.Until.IsZero() || at.Before(o.Until))
	e.decided = e.wanted || o.namesID() && !at.Before(o.Since) && !at.Before(o.decideSince)
}

// withinMillisecond breaks ties between calls of different gateways that have the same timestamp. A gateway's call
// id is a version 7 UUID, which holds the call's time of arrival to a fraction of a millisecond.
func withinMillisecond(callID string, at trace.Millis) int64 {
	id, err := uuid.Parse(callID)
	if arrived := int64(binary.BigEndian.Uint64(id[:])); err == nil && id.Version() == 7 && arrived>>16 == int64(at) {
		return arrived & 0xFFF
	}
	return 0
}
