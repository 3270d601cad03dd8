package traces

import (
	"cmp"
	"time"
)

// sessionKeys say which conversation a message belongs to.
var sessionKeys = []string{"session_id", "sessionId", "conversation_id", "conversationId", "thread_id", "threadId"}

// transcript is a list or a file of messages. It is one conversation, unless
// its messages name several sessions.
type transcript struct {
	file          *traceFile
	conversations []*conversation
	bySession     map[string]*conversation
	current       *conversation
	held          int // bytes added since the last write
}

// of returns a session's conversation. A message that names no session goes
// with the one before it.
func (t *transcript) of(session string) *conversation {
	if known := t.bySession[session]; known != nil {
		t.current = known
	} else if t.current == nil || session != "" && len(t.bySession) > 0 {
		t.file.conversations++
		t.current = &conversation{file: t.file, number: t.file.conversations, waiting: unanswered{}, batch: batch{}}
		t.conversations = append(t.conversations, t.current)
	}
	if session != "" {
		if t.bySession == nil {
			t.bySession = map[string]*conversation{}
		}
		t.bySession[session], t.current.session = t.current, session
	}
	return t.current
}

// heldPerCall is about what a call takes in memory, beside its arguments and result.
const heldPerCall = 200

func (t *transcript) add(c *conversation, events []event, fingerprint string) error {
	for _, e := range events {
		c.add(e, fingerprint)
		t.held += len(e.arguments) + len(e.result) + heldPerCall
	}
	return t.flushIfLarge()
}

// adopt takes over a call that was read in another transcript.
func (t *transcript) adopt(c *conversation, made *heldCall) {
	if !c.taken {
		c.taken, t.conversations = true, append(t.conversations, c)
	}
	made.conversation, c.queue = c, append(c.queue, made)
	t.held += len(made.arguments) + len(made.result) + heldPerCall
}

// flushIfLarge writes the answered calls once the transcript holds 8 MiB. Otherwise a conversation is written at its
// end, so that its id can be a hash of all its calls.
func (t *transcript) flushIfLarge() error {
	const mostHeld = 8 << 20
	if t.held < mostHeld {
		return nil
	}
	return t.write((*conversation).answered)
}

// date gives the transcript's time to the calls that have none.
func (t *transcript) date(at time.Time) {
	for _, c := range t.conversations {
		for _, made := range c.queue {
			made.at = cmp.Or(made.at, at)
		}
	}
}

func (t *transcript) end() error {
	return t.write(func(c *conversation) int { return len(c.queue) })
}

func (t *transcript) write(count func(*conversation) int) error {
	t.held = 0
	for _, c := range t.conversations {
		if err := c.write(count(c)); err != nil {
			return err
		}
	}
	return nil
}
