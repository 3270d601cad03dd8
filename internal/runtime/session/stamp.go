package session

import (
	"cmp"
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"time"
)

// A session carries a random mark for each of its latest changes. If a commit gets no answer, the call can
// look for its mark to learn whether the commit was made, even after other calls have written. This needs
// no extra key or round trip.
const (
	markLength = 4
	keptMarks  = 64
)

// Stamp names one change of a session.
type Stamp struct {
	Epoch, Counter int64
	mark           string
}

// ErrStampsGone means that WasCommitted cannot tell.
var ErrStampsGone = errors.New("a commit got no answer, and the session has changed too often since to tell whether it was made")

// StampChange counts a change to the session, and returns the stamp that identifies it.
func (s *Session) StampChange(now time.Time) Stamp {
	s.Touched = now.UnixMilli()
	s.Epoch = cmp.Or(s.Epoch, s.Touched)
	random := rand.Uint32()
	mark := base64.RawURLEncoding.EncodeToString([]byte{byte(random), byte(random >> 8), byte(random >> 16)})
	s.Counter += 2
	s.Marks = s.Marks[max(0, len(s.Marks)-(keptMarks-1)*markLength):] + mark
	return Stamp{s.Epoch, s.Counter, mark}
}

// WasCommitted reports whether a change is one of those that the session has had.
func (s *Session) WasCommitted(change Stamp) (bool, error) {
	if s.Epoch != change.Epoch || s.Counter < change.Counter {
		return false, nil
	}
	end := int64(len(s.Marks)) - (s.Counter-change.Counter)/2*markLength
	if end < markLength {
		return false, ErrStampsGone
	}
	return s.Marks[end-markLength:end] == change.mark, nil
}
