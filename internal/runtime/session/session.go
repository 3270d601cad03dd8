// Package session holds what a conversation has done, and the one function by which
// a call changes it. The gateway, tests, replay, export and proofs all use that function.
package session

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
)

// Session is what one conversation has done. The zero value is a new one.
type Session struct {
	// Epoch is when the state began, and Touched when it last changed, in milliseconds.
	Epoch   int64 `json:"epoch"`
	Touched int64 `json:"touched"`
	// Counter goes up by two with each change. That leaves an odd number for the
	// calls that are decided between two changes and write nothing.
	Counter int64 `json:"counter"`
	// Marks holds a random mark for each of the latest changes; see Stamp.
	Marks string `json:"marks,omitzero"`
	// Held is a time before which the session must not expire, because a running call needs it.
	Held int64 `json:"held,omitzero"`

	Succeeded    []string            `json:"called,omitempty"`
	CalledBy     map[string][]string `json:"called_by,omitempty"`      // in the shared session, the traces that called each tool
	MayHaveActed []string            `json:"may_have_acted,omitempty"` // the write tools with an unknown outcome
	Running      []Running           `json:"running,omitempty"`
	LastCall     string              `json:"last_call,omitzero"`
	Repeats      int64               `json:"repeats,omitzero"`

	// Masks are those that the model has been shown, which it must not write back.
	Masks output.Passages `json:"masks,omitzero"`

	FactTable  table `json:"fact_table,omitzero"`
	TotalTable table `json:"total_table,omitzero"`
}

// NoteMasks adds the masks of an answer, and reports whether any was new.
func (s *Session) NoteMasks(shown output.Passages) (added bool) {
	if added = !s.Masks.Includes(shown); added {
		s.Masks = s.Masks.With(shown)
	}
	return added
}

// formatLine begins a stored session. A gateway that reads only version 1 fails on it,
// and so refuses the call, where it would otherwise see no facts.
const formatLine = "2\n"

var sessionFields = jsonvalue.FieldsOf[Session]()

// Decode reads a stored session; nil gives a new one.
func Decode(stored []byte, pages Pages, now time.Time) (*Session, error) {
	s := &Session{}
	var err error
	if fields, current := bytes.CutPrefix(stored, []byte(formatLine)); current {
		err = sessionFields.Unmarshal(fields, s)
	} else if stored != nil {
		err = s.decodeVersion1(stored, now)
	}
	s.FactTable.pages, s.TotalTable.pages = pages, pages
	s.endOverdue(now)
	return s, err
}

// Stored is a session as the store must hold it.
type Stored struct {
	Session []byte
	Added   map[int64]Page // to be kept for twice as long as the session
	Removed []int64
}

// Encode writes a session that the store will keep for ttl from now; 0 is for ever.
func (s *Session) Encode(now time.Time, ttl time.Duration) (stored Stored) {
	for _, t := range []*table{&s.FactTable, &s.TotalTable} {
		for i := range t.Sealed {
			sealed := &t.Sealed[i]
			if sealed.ID != 0 && (ttl == 0 || sealed.Until >= now.Add(ttl).UnixMilli()) {
				continue
			}
			if stored.Added == nil {
				stored.Added = map[int64]Page{}
			}
			page := t.page(i)
			t.merged = append(t.merged, sealed.ID)
			sealed.ID, sealed.Until = 1+rand.Int64N(1<<53-1), now.Add(2*ttl).UnixMilli()
			stored.Added[sealed.ID] = page
		}
		stored.Removed = append(stored.Removed, slices.DeleteFunc(t.merged, func(id int64) bool { return id == 0 })...)
		if t.changed && t.open != nil {
			t.Open = Marshal(t.open)
		}
		t.merged, t.changed = nil, false
	}
	stored.Session = append([]byte(formatLine), Marshal(s)...)
	return stored
}

// Marshal writes one of the engine's own types for the store.
func Marshal(value any) []byte {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("session: encode %T: %v", value, err))
	}
	return data
}
