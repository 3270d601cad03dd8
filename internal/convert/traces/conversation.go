package traces

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// conversation pairs calls with their results, and writes them in the order in
// which they were made.
type conversation struct {
	file    *traceFile
	number  int // in the file, from 1
	id      string
	queue   []*call // not yet written
	waiting unanswered
	batch   batch
	turn    []*call // the calls since the last result, for results that have no id
	heard   bool    // whether the last event was a result
	written int
}

func (c *conversation) add(e event) {
	if e.isAnswer {
		c.answer(e.call)
	} else {
		c.ask(e.call)
	}
	c.heard = e.isAnswer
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
		c.waiting.push(&made)
	}
}

func (c *conversation) answer(answer call) {
	made := c.answeredBy(answer)
	if made == nil {
		c.file.note(&c.file.orphans)
		return
	}
	made.status, made.result = answer.status, answer.result
}

// answeredBy finds the call that waits for the answer's id. Answers without ids
// come in the order of their turn's calls.
func (c *conversation) answeredBy(answer call) *call {
	if made := c.waiting.pop(answer.id); made != nil {
		return made
	}
	for _, made := range c.turn {
		if made.status == "" && (answer.id == "" || made.id == "") && (answer.name == "" || answer.name == made.name) {
			c.waiting.drop(made)
			return made
		}
	}
	return nil
}

// answered counts the calls at the head of the queue that have their results.
func (c *conversation) answered() int {
	if n := slices.IndexFunc(c.queue, func(made *call) bool { return made.status == "" }); n >= 0 {
		return n
	}
	return len(c.queue)
}

func (c *conversation) write(n int) error {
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
	c.turn = slices.DeleteFunc(c.turn, func(made *call) bool { return made.status != "" })
	return nil
}
