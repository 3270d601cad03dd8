package runtime

import (
	"encoding/base64"
	"errors"
	"math/rand/v2"
)

// A session carries a random mark for each of its latest changes. A call whose
// commit got no answer can then tell whether it was made, even after other
// calls have written, and at no cost of a key or a round trip.
const (
	markLength = 4
	keptMarks  = 64
)

// stamp names one change of a session.
type stamp struct {
	epoch, counter int64
	mark           string
}

var errStampsGone = errors.New("a commit got no answer, and the session has changed too often since to tell whether it was made")

// stampChange counts a change.
func (s *Session) stampChange() stamp {
	random := rand.Uint32()
	mark := base64.RawURLEncoding.EncodeToString([]byte{byte(random), byte(random >> 8), byte(random >> 16)})
	s.Counter += 2
	s.Marks = s.Marks[max(0, len(s.Marks)-(keptMarks-1)*markLength):] + mark
	return stamp{s.Epoch, s.Counter, mark}
}

// bears reports whether a change is one of those that the session has had.
func (s *Session) bears(change stamp) (bool, error) {
	if s.Epoch != change.epoch || s.Counter < change.counter {
		return false, nil
	}
	end := int64(len(s.Marks)) - (s.Counter-change.counter)/2*markLength
	if end < markLength {
		return false, errStampsGone
	}
	return s.Marks[end-markLength:end] == change.mark, nil
}
