package upstream

import (
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

func TestAMessageThatNamesNoCallGoesToNoOtherUser(t *testing.T) {
	s := &session{running: map[string]*running{}, abandoned: map[string]time.Time{}}
	begin := func(user string) *running {
		return s.begin(&Exchange{Connection: user}, &runtime.Invocation{Caller: decide.Caller{User: user}})
	}
	question, logLine := &message{ID: []byte("1")}, &message{}
	goesTo := func(m *message) string {
		for _, call := range s.relatedCalls(m, nil) {
			return call.Connection
		}
		return "nobody"
	}
	equal(t, goesTo(question), "nobody")
	first, second := begin("ann"), begin("ann")
	equal(t, goesTo(question)+goesTo(logLine), "annann")
	s.end(first, true)
	other := begin("bob")
	equal(t, goesTo(question), "nobody")
	equal(t, s.relatedCalls(question, &request{call: other})[0], other)
	s.end(other, true)
	equal(t, goesTo(question)+goesTo(logLine), "annnobody") // The line may be about Bob's call.
	s.end(second, false)
	begin("bob")
	equal(t, goesTo(question), "nobody") // The server may still be working on Ann's.
}
