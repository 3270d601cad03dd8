package convert

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// conversation pairs calls with their results, and writes them in the order in
// which they were made.
type conversation struct {
	file    *traceFile
	number  int // in the file, from 1; 0 until it has a message
	id      string
	queue   []*call            // not yet written
	waiting map[string][]*call // unanswered, by the provider's id
	turn    []*call            // the calls since the last result, for results that have no id
	heard   bool               // whether the last event was a result
	held    int                // bytes added since the last write
	written int
}

func (c *conversation) add(events []event) error {
	if c.number == 0 {
		c.file.conversations++
		c.number, c.waiting = c.file.conversations, map[string][]*call{}
	}
	for _, e := range events {
		if e.isAnswer {
			c.answer(e.call)
		} else {
			c.ask(e.call)
		}
		c.heard = e.isAnswer
		const overhead = 200
		c.held += len(e.arguments) + len(e.result) + overhead
	}
	// Nearly every conversation is written at its end, so that all of it goes into its id.
	const mostHeld = 8 << 20
	if c.held < mostHeld {
		return nil
	}
	answered := slices.IndexFunc(c.queue, func(made *call) bool { return made.status == "" })
	if answered < 0 {
		answered = len(c.queue)
	}
	return c.write(answered)
}

func (c *conversation) ask(made call) {
	if made.name == "" {
		c.file.note(&c.file.nameless)
		return
	}
	if c.heard {
		c.turn = nil
	}
	c.queue = append(c.queue, &made)
	if made.status == "" {
		c.turn = append(c.turn, &made)
		c.waiting[made.id] = append(c.waiting[made.id], &made)
	}
}

func (c *conversation) answer(answer call) {
	made := c.answeredBy(answer)
	if made == nil {
		c.file.note(&c.file.orphans)
		return
	}
	made.status, made.result = answer.status, answer.result
	waiting := c.waiting[made.id]
	for len(waiting) > 0 && waiting[len(waiting)-1].status != "" {
		waiting = waiting[:len(waiting)-1]
	}
	if c.waiting[made.id] = waiting; len(waiting) == 0 {
		delete(c.waiting, made.id)
	}
}

// answeredBy finds the latest unanswered call with the answer's id. Answers
// without ids come in the order of their turn's calls.
func (c *conversation) answeredBy(answer call) *call {
	if waiting := c.waiting[answer.id]; answer.id != "" && len(waiting) > 0 {
		return waiting[len(waiting)-1]
	}
	for _, made := range c.turn {
		if made.status == "" && (answer.id == "" || made.id == "") && (answer.name == "" || answer.name == made.name) {
			return made
		}
	}
	return nil
}

// date gives the conversation's time to the calls that have none.
func (c *conversation) date(at time.Time) {
	for _, made := range c.queue {
		made.at = firstTime(made.at, at)
	}
}

func (c *conversation) end() error { return c.write(len(c.queue)) }

func (c *conversation) write(n int) error {
	c.held = 0
	if n == 0 {
		return nil
	}
	if c.id == "" {
		digest := sha256.New()
		for _, made := range c.queue {
			_, _ = fmt.Fprintf(digest, "%s\x00%s\x00%s\x00%s\x00", made.id, made.name, []byte(made.arguments), []byte(made.result))
		}
		c.id = fmt.Sprintf("%s-%d-%x", c.file.label, c.number, digest.Sum(nil)[:5])
		c.file.importer.summary.Traces++
	}
	for _, made := range c.queue[:n] {
		c.written++
		ids := trace.Record{TraceID: c.id, SessionID: c.id, CallID: fmt.Sprintf("%s-%d", c.id, c.written)}
		if err := c.file.importer.write(c.file.name, ids, made); err != nil {
			return err
		}
	}
	c.queue = slices.Delete(c.queue, 0, n)
	return nil
}
